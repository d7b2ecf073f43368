#include "ops/training/gradient_path.h"

#include <absl/container/flat_hash_set.h>

#include "core/graph/annotations.h"
#include "core/typed/typed_graph.h"
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/backpropagate.h"

namespace sluice {
namespace internal {

bool PassesEachInputOn(const Operation& operation) {
  return operation.op() == "IdentityN" && !HasCustomGradient(operation.attrs());
}

Operation FindBarrier(const Output& x, const Output& y) {
  absl::flat_hash_set<std::string> reached = {x.name()};
  Operation by_shape;
  for (const Operation& operation : AncestorsOf({y})) {
    const OpDef* op = y.graph().ops().Find(operation.op());
    for (int i = 0; op != nullptr && i < operation.num_inputs(); ++i) {
      if (!reached.contains(operation.input(i).name())) continue;
      const std::vector<Output> outputs =
          PassesEachInputOn(operation) ? std::vector{operation.output(i)} : operation.outputs();
      if (op->is_shape_only) {
        by_shape = operation;
      } else if (operation.op() != "IdentityN" && !HasCustomGradient(operation.attrs()) &&
                 (StopsGradients(*op) || std::ranges::none_of(outputs, HasGradients))) {
        return operation;
      } else {
        for (const Output& output : outputs) reached.insert(output.name());
      }
    }
  }
  return by_shape;
}

bool StopsGradients(const OpDef& op) {
  const auto* function = op.gradient.target<decltype(&NoGradient)>();
  return function != nullptr && *function == &NoGradient;
}

}  // namespace internal

std::string WhyNoGradient(const Output& x, const Output& y) {
  if (!internal::HasGradients(x)) {
    return absl::StrFormat("is %s, but only floating-point tensors have gradients",
                           internal::ValueType(x));
  }
  const Operation barrier = internal::FindBarrier(x, y);
  if (barrier.is_valid()) {
    return absl::StrFormat("has no path to the loss %s that a gradient can take: %s passes none",
                           internal::Quoted(y.name()),
                           internal::DescribeNode(barrier.name(), barrier.op()));
  }
  return absl::StrFormat("has no path to the loss %s", internal::Quoted(y.name()));
}

}  // namespace sluice
