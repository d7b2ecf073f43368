// Graph: a model as a file describes it. Nothing in it has been checked but that names are unique;
// a session checks the part that a run needs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/attrs.h"

namespace sluice {
namespace internal {
class Function;
class GraphAccess;
struct ModelInfo;
using FunctionLibrary = std::map<std::string, std::shared_ptr<const Function>>;
}  // namespace internal

// Names one output of a node.
struct TensorName {
  // Reads "node:1", or "node" for output 0.
  static TensorName Parse(absl::string_view text);
  std::string ToString() const;
  friend bool operator==(const TensorName&, const TensorName&) = default;

  std::string node;
  int index = 0;
};

struct Node {
  std::string name;
  std::string op;
  std::vector<TensorName> inputs = {};
  std::vector<std::string> control_inputs = {};  // Nodes that must finish first.
  std::string device = {};                       // A request such as "/cpu:1", or empty.
  Attrs attrs = {};
};

// A way into a model that its author has named. Both maps go from a key to the name of a tensor.
struct Signature {
  std::map<std::string, std::string> inputs;
  std::map<std::string, std::string> outputs;
};

class Graph {
 public:
  // Fails if the name is empty or taken. Inputs may name nodes that are added later.
  absl::Status AddNode(Node node);

  const std::vector<Node>& nodes() const { return nodes_; }
  std::optional<int> IndexOf(absl::string_view name) const;
  const Node* Find(absl::string_view name) const;

  // By name. Only a SavedModel or a MetaGraphDef has any.
  const std::map<std::string, Signature>& signatures() const;
  absl::StatusOr<Signature> FindSignature(const std::string& name) const;

  // Where the graph came from, such as its file. Errors start with it.
  const std::string& source() const { return source_; }
  void set_source(std::string source) { source_ = std::move(source); }

 private:
  friend class internal::GraphAccess;

  // The key of the node with this name, or a free one if there is no such node.
  uint32_t KeyOf(absl::string_view name) const;
  absl::Status AddToIndex(const Node& node, int index);

  std::vector<Node> nodes_;
  // A key is the hash of a node's name, or the next number that was free. Keeping the names again
  // would take five times the memory.
  absl::flat_hash_map<uint32_t, int> index_by_key_;
  std::string source_;
  internal::FunctionLibrary functions_;
  std::shared_ptr<const internal::ModelInfo> model_;  // Null for a plain GraphDef.

  // The parts of the file that Sluice does not interpret, serialised, so that saving keeps them.
  std::optional<std::string> graph_remainder_;
  absl::flat_hash_map<std::string, std::string> node_remainders_;
};

}  // namespace sluice
