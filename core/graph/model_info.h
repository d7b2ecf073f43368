// What a SavedModel or a MetaGraphDef says about its graph.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sluice/graph.h"

namespace sluice::internal {

struct ModelInfo {
  // The nodes by which TensorFlow saves and restores the variables. They alone say which tensor of
  // a checkpoint belongs to which variable. Empty if there are none.
  struct Saver {
    std::string filename_tensor;
    std::string save_tensor;
    std::string restore_node;
  };

  std::map<std::string, Signature> signatures;
  Saver saver;

  std::filesystem::path file;  // Of a SavedModel, whose variables and assets lie beside it.

  // What a new session does first: it restores, and then runs a node that is fed the assets' paths.
  std::filesystem::path checkpoint;
  std::string init_node;
  std::map<std::string, std::filesystem::path> assets;  // By tensor.

  // By the name of a queue's node, the nodes that fill it.
  std::map<std::string, std::vector<std::string>> queue_runners;

  std::string meta_graph;  // Serialised without its graph, so that saving loses nothing.
};

}  // namespace sluice::internal
