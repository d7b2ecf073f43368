// Making a function of the nodes that a callback has added to a graph.
//
// The callback builds in the graph itself, so it can use any tensor there, with all that is known
// of its shape. Its nodes are then taken out, and the tensors that they used become arguments.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/status/status.h>
#include <absl/types/span.h>

#include "core/wire/function.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

// What the functions of one If or While use from outside, each once.
class Captures {
 public:
  void AddTensor(const Output& tensor);
  void AddControlInput(const Operation& operation);

  const std::vector<Output>& tensors() const { return tensors_; }
  const std::vector<Operation>& control_inputs() const { return control_inputs_; }

 private:
  std::vector<Output> tensors_;
  std::vector<Operation> control_inputs_;
  absl::flat_hash_set<std::string> seen_;  // As a GraphDef spells inputs.
};

class Enclosure {
 public:
  // It gets the nodes that are added from now until Close.
  explicit Enclosure(GraphBuilder graph);

  // Of the dtype of `example`.
  Output AddArgument(const Output& example, const PartialShape& shape);
  Output AddArgument(Attrs of_placeholder);

  // Takes the nodes out of the graph, but for variables, placeholders and initialisers. An error
  // goes to the graph, and Body must then not be called.
  void Close(absl::Span<const Output> results, Captures& captures);

  enum class Returns : uint8_t { kResults, kResultsAndCaptures };
  // Its arguments are those that were added, and then the captured tensors.
  FunctionBody Body(const Captures& captures, Returns returns = Returns::kResults) const;

 private:
  absl::Status TakeNodes(Captures& captures);
  // By position, the nodes that must exist once, however often the function runs, and their inputs.
  absl::flat_hash_set<int> FindNodesThatStay() const;
  bool IsArgument(const std::string& node) const;
  std::vector<std::string> FindSideEffects() const;

  GraphBuilder graph_;
  int first_node_;
  size_t first_initializer_;
  std::vector<Output> arguments_;
  std::vector<Output> results_;
  std::vector<Node> nodes_;
  absl::flat_hash_set<std::string> own_names_;  // Of the nodes and the arguments.
};

}  // namespace sluice::internal
