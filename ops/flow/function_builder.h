// Building a function for a graph's library, as one builds a graph.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/types/span.h>

#include "core/builder/builder_state.h"
#include "core/wire/function.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

// Changes the copy of a node that goes into a function.
using NodeEdit = std::function<void(Node&)>;

class FunctionBuilder {
 public:
  // It can call the functions of `outer`, which gets its errors and, in the end, the function.
  explicit FunctionBuilder(const GraphBuilder& outer);

  const GraphBuilder& graph() const { return graph_; }

  // Adds an argument for each of `examples`, of its dtype. Without `shapes`, it has any shape.
  std::vector<Output> AddArguments(absl::Span<const Output> examples,
                                   absl::Span<const PartialShape> shapes = {});
  Output AddArgument(Attrs of_placeholder);

  std::vector<Output> Call(const FunctionAttr& function, absl::Span<const Output> arguments,
                           const std::vector<DType>& result_types) const;
  // Spells out the calls so far, so that gradients can pass through them. Outputs from before must
  // then be replaced by what Refreshed gives.
  void SpellOutCalls();
  std::vector<Output> Refreshed(absl::Span<const Output> outputs) const;

  // A function of all the arguments so far.
  FunctionAttr Define(const std::string& name, absl::Span<const Output> results) const;
  // A function of some of them, so that one graph can give several.
  FunctionAttr Define(const std::string& name, absl::Span<const Output> arguments,
                      absl::Span<const Output> results, const NodeEdit& edit = {}) const;

 private:
  GraphBuilder outer_;
  GraphBuilder graph_;
  std::vector<Output> arguments_;
};

// While it lives, new nodes get no name scope, device or control input from the scopes in force.
class OutsideScopes {
 public:
  explicit OutsideScopes(GraphBuilder graph);
  OutsideScopes(const OutsideScopes&) = delete;
  OutsideScopes& operator=(const OutsideScopes&) = delete;
  ~OutsideScopes();

 private:
  GraphBuilder graph_;
  BuilderState::Context saved_;
};

// Copies of the nodes that `results` need, as far back as the `arguments`. Each is edited before
// its inputs are followed, and an edit may add nodes to the graph.
std::vector<Node> NodesFor(const Graph& graph, absl::Span<const TensorName> results,
                           absl::Span<const std::string> arguments = {}, const NodeEdit& edit = {});

// Puts it into the graph's library, under `name` or, if that is taken, with a suffix.
FunctionAttr AddFunction(const GraphBuilder& graph, const std::string& name,
                         const FunctionBody& body);

// Those of a placeholder of any shape that stands for `example`.
Attrs PlaceholderAttrsLike(const Output& example);

// What is known of a shape that is either `a` or `b`.
PartialShape EitherShape(const PartialShape& a, const PartialShape& b);

std::vector<DType> DTypesOf(absl::Span<const Output> outputs);
std::vector<TensorName> NamesOf(absl::Span<const Output> outputs);
std::vector<Output> Joined(std::initializer_list<std::vector<Output>> parts);

}  // namespace sluice::internal
