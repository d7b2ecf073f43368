// Building a function for a graph's library, as one builds a graph.
#pragma once

#include <string>
#include <vector>

#include <absl/types/span.h>

#include "core/wire/function.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

class FunctionBuilder {
 public:
  // It can call the functions of `outer`, which gets its errors and, in the end, the function.
  explicit FunctionBuilder(const GraphBuilder& outer);

  // Adds an argument for each of `examples`, of its dtype and of any shape.
  std::vector<Output> AddArguments(absl::Span<const Output> examples);

  std::vector<Output> Call(const FunctionAttr& function, absl::Span<const Output> arguments,
                           const std::vector<DType>& result_types) const;
  // Spells out the calls so far, so that gradients can pass through them. Outputs from before must
  // then be replaced by what Refreshed gives.
  void SpellOutCalls();
  std::vector<Output> Refreshed(absl::Span<const Output> outputs) const;

  FunctionAttr Define(const std::string& name, absl::Span<const Output> results) const;

 private:
  GraphBuilder outer_;
  GraphBuilder graph_;
  std::vector<std::string> arguments_;
  std::vector<DType> argument_types_;
};

// Puts it into the graph's library, under `name` or, if that is taken, with a suffix.
FunctionAttr AddFunction(const GraphBuilder& graph, const std::string& name,
                         const FunctionBody& body);

// Those of a placeholder of any shape that stands for `example`.
Attrs PlaceholderAttrsLike(const Output& example);

std::vector<DType> DTypesOf(absl::Span<const Output> outputs);

}  // namespace sluice::internal
