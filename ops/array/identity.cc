// Ops that compute nothing: they pass a tensor on, order other nodes, or stop a run.

#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status AssertShape(ShapeContext& c) {
  return Compatible(ElementCount(c.input(0)), 1) ? absl::OkStatus() : RequireScalar(c, 0);
}

Gradients CheckNumericsGradient(const GradientContext& c) {
  const std::string message = "the gradient of: " + c.attr<std::string>("message");
  return {AddOp("CheckNumerics", {c.upstream()}, {{"message", message}}).output()};
}

}  // namespace

void RegisterIdentityOps(OpRegistry& ops) {
  ops.Add({
      .name = "Identity",
      .summary = "Its input.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: any"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
  });
  ops.Add({
      .name = "RefIdentity",
      .summary = "Its input, still as a reference.",
      .inputs = {"input: Ref(T)"},
      .outputs = {"output: Ref(T)"},
      .attrs = {"T: type"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
  });
  ops.Add({
      .name = "StopGradient",
      .summary = "Its input, which gradients take for a constant.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: any"},
      .shape = UnchangedShape,
      .gradient = NoGradient,
  });
  ops.Add({
      .name = "CheckNumerics",
      .summary = "Its input, or an error if that holds a NaN or an infinity.",
      .inputs = {"tensor: T"},
      .outputs = {"output: T"},
      .attrs = {"T: floating", "message: string"},
      .shape = UnchangedShape,
      .gradient = CheckNumericsGradient,
  });
  ops.Add({.name = "NoOp", .summary = "Waits for its control inputs."});
  ops.Add({
      .name = "Assert",
      .summary = "An error that shows the data, unless the condition holds.",
      .inputs = {"condition: bool", "data: T"},
      .attrs = {"T: list(any) >= 1", "summarize: int = 3"},
      .shape = AssertShape,
      .is_stateful = true,
  });
}

}  // namespace internal

Output Identity(const GraphBuilder& graph, const Output& x) {
  return graph.AddOp("Identity", {x}).output();
}

Output StopGradient(const Output& x) { return AddOp("StopGradient", {x}).output(); }

Operation Group(const GraphBuilder& graph, absl::Span<const Operation> operations) {
  const auto after = graph.ControlDependencies(operations);
  return graph.Named(graph.NameOr("group_deps")).AddOp("NoOp", {});
}

}  // namespace sluice
