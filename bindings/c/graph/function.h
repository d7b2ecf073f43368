// Functions, and making one of a part of a graph.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "bindings/c/graph/graph.h"
#include "proto/sluice_graph.pb.h"

struct TF_Function {
  sluice::proto::FunctionDef def;
};

namespace sluice::c_api {

struct FunctionSpec {
  std::string name;
  std::vector<TF_Output> inputs;
  std::vector<TF_Output> outputs;
  // By default, all but those of the inputs.
  std::optional<std::vector<const TF_Operation*>> operations = {};
  std::vector<const TF_Operation*> control_outputs = {};
  // By default, after their nodes.
  std::vector<std::string> output_names = {};
  std::vector<std::string> control_output_names = {};
};

absl::StatusOr<proto::FunctionDef> MakeFunction(const TF_Graph& graph, const FunctionSpec& spec);

}  // namespace sluice::c_api
