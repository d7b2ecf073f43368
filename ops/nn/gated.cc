// Ops that multiply each element by a gate or by a constant.

#include "core/registry/gates.h"
#include "core/registry/op_def.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status GluShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::AtLeast(1)));
  const Dim width = x.dim(-1) == kUnknownDim ? kUnknownDim : x.dim(-1) / 2;
  return c.set_output(0, JoinShapes(DropLastAxes(x, 1), {width}));
}

// Of the gate, and of what it multiplies.
std::pair<Output, Output> BackpropGate(const GradientContext& c, const Output& gate,
                                       const Output& x) {
  const Operation activation = AddOp(OpOfActivation(c.attrs()), {gate});
  if (!activation.is_valid()) return {};
  const GradientFunction& through = c.graph().ops().Find(activation.op())->gradient;
  return {through({activation, {c.upstream() * x}, {true}}).front().values,
          c.upstream() * activation.output()};
}

Gradients GluSplitGradient(const GradientContext& c) {
  const auto [by_gate, by_x] = BackpropGate(c, c.input(0), c.input(1));
  return {by_gate, by_x};
}

Gradients GluGradient(const GradientContext& c) {
  const Output x = c.input(0);
  const Output width = Gather(ShapeOf(x), RankOf(x) - 1);
  const Output half = FloorDiv(width, 2);
  const std::vector<Output> parts = OutputsOf(
      AddOp("SplitV", {x, Pack({half, half, FloorMod(width, 2)}), -1}, {{"num_split", 3}}), 3);
  const bool is_swapped = c.attr<bool>("swapped");
  auto [first, second] = BackpropGate(c, parts[is_swapped ? 1 : 0], parts[is_swapped ? 0 : 1]);
  if (is_swapped) std::swap(first, second);
  return {Concat({first, second, ZerosLike(parts[2])}, -1)};
}

Gradients ScaleGradient(const GradientContext& c) {
  return {Apply("Scale", {c.upstream()}, {{"scale", c.attr<float>("scale")}})};
}

}  // namespace

void RegisterGatedOps(OpRegistry& ops) {
  ops.Add({
      .name = "Glu",
      .summary = "The activation of the first half of each row times the second, or the reverse.",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: floating", kActivationAttr, "swapped: bool = false"},
      .shape = GluShape,
      .gradient = GluGradient,
  });
  ops.Add({
      .name = "GluSplit",
      .summary = "The activation of gate, times x.",
      .inputs = {"gate: T", "x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: floating", kActivationAttr},
      .shape = SameShape,
      .gradient = GluSplitGradient,
      .is_elementwise = true,
  });
  ops.Add({
      .name = "Scale",
      .summary = "For each element x, x * scale + bias.",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: floating", "scale: float = 1", "bias: float = 0"},
      .shape = UnchangedShape,
      .gradient = ScaleGradient,
      .is_elementwise = true,
  });
}

}  // namespace sluice::internal
