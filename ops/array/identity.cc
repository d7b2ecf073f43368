// Ops that compute nothing: they pass a tensor on, order other nodes, or stop a run.

#include "core/graph/annotations.h"
#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status AssertShape(ShapeContext& c) {
  return Compatible(ElementCount(c.input(0)), 1) ? absl::OkStatus() : RequireScalar(c, 0);
}

Gradients IdentityGradient(const GradientContext& c) {
  const auto* limit = c.attrs().get_if<float>(annotation::kGradientLimit);
  const auto* scale = c.attrs().get_if<float>(annotation::kGradientScale);
  if (limit == nullptr && scale == nullptr) return PassThroughGradient(c);
  Output dy = c.upstream();
  if (limit != nullptr) dy = Apply("ClipByValue", {dy, double{-*limit}, double{*limit}});
  return {scale != nullptr ? dy * double{*scale} : dy};
}

Gradients CheckNumericsGradient(const GradientContext& c) {
  const std::string message = "the gradient of: " + c.attr<std::string>("message");
  return {AddOp("CheckNumerics", {c.upstream()}, {{"message", message}}).output()};
}

Gradients RefuseGradient(const GradientContext& c) {
  c.graph().Fail(InvalidArgument("node '%s' (PreventGradient) allows no gradient: %s",
                                 c.output().operation().name(), c.attr<std::string>("message")));
  return {};
}

absl::Status EnsuredShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape,
                          InputLike(c, 0, c.attr<PartialShape>("shape"), "as the attr says"));
  return c.set_output(0, shape);
}

// A change of width adds a last axis, or takes one away.
absl::Status BitcastShape(ShapeContext& c) {
  const auto from = static_cast<Dim>(DTypeSize(c.attr<DType>("T")));
  const auto to = static_cast<Dim>(DTypeSize(c.attr<DType>("type")));
  if (from == to) return UnchangedShape(c);
  if (from > to) return c.set_output(0, JoinShapes(c.input(0), {from / to}));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(1)));
  if (!Compatible(input.dim(-1), to / from)) {
    return InvalidArgument("input has shape %s, but a %s takes %d elements along the last axis",
                           input, c.attr<DType>("type"), to / from);
  }
  return c.set_output(0, DropLastAxes(input, 1));
}

}  // namespace

void RegisterIdentityOps(OpRegistry& ops) {
  ops.Add({.name = "Identity",
           .summary = "Its input.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: any"},
           .shape = UnchangedShape,
           .gradient = IdentityGradient,
           .cost = NoCost},
          {.is_identity = true});
  ops.Add({
      .name = "RefIdentity",
      .summary = "Its input, still as a reference.",
      .inputs = {"input: Ref(T)"},
      .outputs = {"output: Ref(T)"},
      .attrs = {"T: type"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
      .cost = NoCost,
  });
  ops.Add({.name = "StopGradient",
           .summary = "Its input, which gradients take for a constant.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: any"},
           .shape = UnchangedShape,
           .gradient = NoGradient,
           .cost = NoCost},
          {.is_identity = true});
  ops.Add({.name = "PreventGradient",
           .summary = "Its input. To take a gradient through it is an error.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "message: string = ''"},
           .shape = UnchangedShape,
           .gradient = RefuseGradient,
           .cost = NoCost},
          {.is_identity = true});
  for (const char* name : {"Snapshot", "DeepCopy"}) {
    ops.Add({
        .name = name,
        .summary = "A copy of its input, which no update of a variable changes.",
        .inputs = {"input: T"},
        .outputs = {"output: T"},
        .attrs = {"T: type"},
        .shape = UnchangedShape,
        .gradient = PassThroughGradient,
        .cost = MovingCost,
    });
  }
  ops.Add({.name = "EnsureShape",
           .summary = "Its input, or an error if that has another shape.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "shape: shape"},
           .shape = EnsuredShape,
           .gradient = PassThroughGradient,
           .cost = NoCost},
          {.is_check = true});
  ops.Add({
      .name = "Bitcast",
      .summary = "The bytes of its input, read as another dtype.",
      .inputs = {"input: T"},
      .outputs = {"output: type"},
      .attrs = {"T: {numeric, complex}", "type: {numeric, complex}"},
      .shape = BitcastShape,
      .cost = MovingCost,
  });
  ops.Add({.name = "CheckNumerics",
           .summary = "Its input, or an error if that holds a NaN or an infinity.",
           .inputs = {"tensor: T"},
           .outputs = {"output: T"},
           .attrs = {"T: floating", "message: string"},
           .shape = UnchangedShape,
           .gradient = CheckNumericsGradient},
          {.is_check = true});
  ops.Add({.name = "NoOp", .summary = "Waits for its control inputs."}, {.is_identity = true});
  ops.Add({.name = "Assert",
           .summary = "An error that shows the data, unless the condition holds.",
           .inputs = {"condition: bool", "data: T"},
           .attrs = {"T: list(any) >= 1", "summarize: int = 3"},
           .shape = AssertShape,
           .is_stateful = true,
           .on_host = {"condition"}},
          {.is_check = true});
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
