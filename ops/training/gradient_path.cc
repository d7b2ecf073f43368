#include "ops/training/gradient_path.h"

#include <iostream>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/builder/builder_state.h"
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/backpropagate.h"

namespace sluice::internal {
namespace {

// The first node between `x` and `y` that lets no gradient through. Not valid if there is none.
Operation FindBarrier(const Output& x, const Output& y) {
  absl::flat_hash_set<std::string> reached = {x.name()};
  Operation by_shape;
  for (const Operation& operation : AncestorsOf({y})) {
    const OpDef* op = y.graph().ops().Find(operation.op());
    for (int i = 0; op != nullptr && i < operation.num_inputs(); ++i) {
      if (!reached.contains(operation.input(i).name())) continue;
      const std::vector<Output> outputs =
          operation.op() == "IdentityN" ? std::vector{operation.output(i)} : operation.outputs();
      if (ReadsOnlyShape(operation.op())) {
        by_shape = operation;
      } else if (operation.op() != "IdentityN" &&
                 (StopsGradients(*op) || std::ranges::none_of(outputs, HasGradients))) {
        return operation;
      } else {
        for (const Output& output : outputs) reached.insert(output.name());
      }
    }
  }
  return by_shape;
}

}  // namespace

bool StopsGradients(const OpDef& op) {
  const auto* function = op.gradient.target<decltype(&NoGradient)>();
  return function != nullptr && *function == &NoGradient;
}

bool ReadsOnlyShape(absl::string_view op) {
  return op == "Shape" || op == "ShapeN" || op == "Size" || op == "Rank" || op == "VariableShape";
}

bool UpdatesVariables(absl::string_view op) {
  absl::ConsumePrefix(&op, "Resource");
  absl::ConsumePrefix(&op, "Sparse");
  return absl::StartsWith(op, "Assign") || absl::StartsWith(op, "Apply") ||
         (absl::StartsWith(op, "Scatter") && op != "ScatterNd") || op == "CountUpTo" ||
         op == "StridedSliceAssign";
}

std::string WhyNoGradient(const Output& x, const Output& y) {
  if (!HasGradients(x)) {
    return absl::StrFormat("is %s, but only floating-point tensors have gradients", ValueType(x));
  }
  const Operation barrier = FindBarrier(x, y);
  if (barrier.is_valid()) {
    return absl::StrFormat("has no path to the loss %s that a gradient can take: %s passes none",
                           Quoted(y.name()), DescribeNode(barrier.name(), barrier.op()));
  }
  return absl::StrFormat("has no path to the loss %s", Quoted(y.name()));
}

void WarnOfUntrainedVariables(const Output& loss, absl::Span<const Output> trained) {
  const GraphBuilder graph = loss.graph();
  if (!graph.status().ok()) return;
  const std::vector<Node>& nodes = BuilderState::Of(graph).graph().nodes();
  absl::flat_hash_map<std::string, int> updates;  // The initialiser is one.
  for (const Output& variable : trained) updates[variable.operation().name()] = 2;
  for (const Node& node : nodes) {
    if (!UpdatesVariables(node.op) || node.name.starts_with("save")) continue;
    for (const TensorName& input : node.inputs) ++updates[input.node];
  }
  std::vector<std::string> names;
  for (const Node& node : nodes) {
    const bool is_variable = node.op == "VariableV2" || node.op == "VarHandleOp";
    if (!is_variable || !IsFloating(node.attrs.get<DType>("dtype")) || updates[node.name] > 1) {
      continue;
    }
    if (FindBarrier(graph.FindOutput(TensorName{node.name}.ToString()), loss).op() !=
        "StopGradient") {
      names.push_back(Quoted(node.name));
    }
  }
  if (names.empty()) return;
  std::cerr << absl::StrFormat(
      "warning: no gradient has a path from the loss %s to %s, which will not be trained: %s. If "
      "that is meant, give Minimize the variables to train.\n",
      Quoted(loss.name()), CountOf(std::ssize(names), "variable"), ListOf(names, "and", 5));
}

}  // namespace sluice::internal
