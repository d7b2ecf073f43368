#include "ops/training/custom_gradient.h"

#include "core/builder/builder_state.h"
#include "core/graph/annotations.h"
#include "core/wire/function.h"
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/training/backpropagate.h"

namespace sluice::internal {
namespace {

// Whether the gradient function of `op` finds in `operation` all that it may look for.
bool CanPassFor(const Operation& operation, const OpDef& op) {
  const auto is_given = [&](const AttrDef& attr) {
    return operation.attrs().Find(attr.name) != nullptr;
  };
  if (!std::ranges::all_of(op.attrs, is_given)) return false;
  const absl::StatusOr<TypedNode> typed =
      TypedNode::Bind({.name = operation.name(), .op = op.name, .attrs = operation.attrs()}, op);
  return typed.ok() && typed->num_inputs() == operation.num_inputs() &&
         typed->num_outputs() == operation.num_outputs();
}

// A saved function takes an upstream gradient even for an output that can have none.
Output UpstreamArgument(const GradientContext& c, int index) {
  Output output = c.output(index);
  if (output.dtype() == DType::kResource) return output;
  return HasGradients(output) ? c.upstream(index) : ZerosLike(output);
}

absl::StatusOr<std::vector<Output>> ArgumentsOfGradient(const GradientContext& c) {
  std::vector<Output> arguments;
  int upstream = 0;
  for (const auto& name : c.attr<std::vector<std::string>>(annotation::kGradientArguments)) {
    if (!name.empty()) {
      arguments.push_back(c.graph().FindOutput(name));
    } else if (upstream < c.num_outputs()) {
      arguments.push_back(UpstreamArgument(c, upstream++));
    } else {
      return InvalidArgument("it takes more gradients than the node has outputs");
    }
  }
  return arguments;
}

absl::StatusOr<Gradients> CallGradientFunction(const FunctionAttr& function,
                                               const GradientContext& c) {
  const GraphBuilder graph = c.graph();
  SLUICE_ASSIGN_OR_RETURN(const FunctionBody body,
                          Instantiate(function, BuilderState::Of(graph).functions(), graph.ops()));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Output> arguments, ArgumentsOfGradient(c));
  const auto targets = c.attr<std::vector<int64_t>>(annotation::kGradientTargets);
  const auto is_input = [&](int64_t target) { return target >= 0 && target < c.num_inputs(); };
  if (!std::ranges::equal(arguments, body.argument_types, {}, &Output::dtype) ||
      targets.size() != body.result_types.size() || !std::ranges::all_of(targets, is_input)) {
    return InvalidArgument("the arguments or results of function %s do not fit the node",
                           Quoted(function.name));
  }
  const Operation call = graph.AddOp("StatefulPartitionedCall",
                                     std::vector<Operand>(arguments.begin(), arguments.end()),
                                     {{"f", function}, {"Tout", body.result_types}});
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < call.num_outputs(); ++i) {
    Gradient& gradient = gradients[targets[i]];
    if (!gradient.exists()) {
      gradient.values = call.output(i);
    } else if (!gradient.is_sparse()) {
      gradient.indices = call.output(i);
    }
  }
  return gradients;
}

}  // namespace

absl::StatusOr<Gradients> CustomGradient(const Operation& operation, const GradientContext& c) {
  const auto name = c.attr<std::string>(annotation::kGradientOpType);
  const std::string context = "its custom gradient " + Quoted(name);
  // A saved function was traced for the shapes of one node, so an op's own gradient comes first.
  if (const OpDef* op = c.graph().ops().Find(name);
      op != nullptr && op->gradient && CanPassFor(operation, *op)) {
    return op->gradient(c);
  }
  if (const auto* fault = c.attrs().get_if<std::string>(annotation::kGradientFault)) {
    return Unimplemented("%s cannot be used: %s", context, *fault);
  }
  if (const auto* function = c.attrs().get_if<FunctionAttr>(annotation::kGradientFunction)) {
    return WithContext(context, CallGradientFunction(*function, c));
  }
  return NotFound(
      "%s is not in the file, and is not that of an op with the same inputs and attrs. Export a "
      "SavedModel with experimental_custom_gradients=True.",
      context);
}

}  // namespace sluice::internal
