// Conditionals and loops. Gradients pass through both.
//
// A branch, a loop's condition and its body are callbacks, each of which is called once, to add
// its nodes. These rules hold for all of them:
// - They may use any tensor from outside. Their own tensors get out only as results.
// - Variables and placeholders that they make belong to the graph, and exist once.
// - They can read any variable, but change only a ResourceVariable. Such a change is made whenever
//   the callback's nodes run, even if no result needs it.
#pragma once

#include <functional>
#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

// The results of one branch; the other does not run. `condition` is a scalar bool. Both branches
// must give results, equal in number and dtypes.
std::vector<Output> If(const Output& condition, const std::function<std::vector<Output>()>& if_true,
                       const std::function<std::vector<Output>()>& if_false);
Output If(const Output& condition, const std::function<Output()>& if_true,
          const std::function<Output()>& if_false);

struct WhileOptions {
  // The shape that each value has in all iterations, with kUnknownDim where it changes. By default
  // it is the shape of the initial value.
  std::vector<PartialShape> shapes = {};
};

// Starts with `initial`, and replaces the values by what `body` makes of them for as long as
// `condition` gives true. Returns the last ones. The gradient repeats each iteration, so it refuses
// a body that draws random numbers or changes a variable.
std::vector<Output> While(
    absl::Span<const Output> initial,
    const std::function<Output(const std::vector<Output>&)>& condition,
    const std::function<std::vector<Output>(const std::vector<Output>&)>& body,
    const WhileOptions& options = {});

}  // namespace sluice
