// Ops that are linear in pieces, with settings that say where the pieces lie.

#include <array>

#include "core/graph/annotations.h"
#include "core/tensor/element_types.h"
#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status ClipShape(ShapeContext& c) {
  for (const int bound : {1, 2}) {
    if (c.input(bound).rank() == 0) continue;
    SLUICE_RETURN_IF_ERROR(InputLike(c, bound, c.input(0), "like t, or be a scalar"));
  }
  return UnchangedShape(c);
}

// Deals each element of `dy` to whichever of t, the minimum and the maximum the result came from.
std::array<Output, 3> DealToSources(const std::array<Output, 3>& sources, const Output& dy) {
  const Output is_below = Less(sources[0], sources[1]);
  const Output is_above = Less(sources[2], sources[0]);
  return {Select(LogicalOr(is_below, is_above), 0, dy), Select(is_below, dy, 0),
          Select(is_above, dy, 0)};
}

std::array<Output, 3> DealPartByPart(const GradientContext& c) {
  const DType dtype = c.input(0).dtype();
  const auto deal = [&](const char* op) {
    const Attrs real = {{"Tout", dtype == DType::kComplex64 ? DType::kFloat : DType::kDouble}};
    const auto part = [&](const Output& z) { return Apply(op, {z}, real); };
    return DealToSources({part(c.input(0)), part(c.input(1)), part(c.input(2))},
                         part(c.upstream()));
  };
  std::array<Output, 3> shares = deal("Real");
  std::ranges::transform(shares, deal("Imag"), shares.begin(),
                         [&](const Output& x, const Output& y) {
                           return Apply("Complex", {x, y}, {{"Tout", dtype}});
                         });
  return shares;
}

Gradients ClipGradient(const GradientContext& c) {
  if (c.attr<bool>(annotation::kPassesGradient)) return PassThroughGradient(c);
  const std::array<Output, 3> shares =
      IsComplex(c.input(0).dtype())
          ? DealPartByPart(c)
          : DealToSources({c.input(0), c.input(1), c.input(2)}, c.upstream());
  return {shares[0], Unbroadcast(c, 1, [&] { return shares[1]; }),
          Unbroadcast(c, 2, [&] { return shares[2]; })};
}

// Both LeakyRelu and its Grad are linear in their first input, at a slope that the last one picks.
Gradients LeakyReluGradient(const GradientContext& c) {
  return {Apply("LeakyReluGrad", {c.upstream(), c.input(c.num_inputs() - 1)},
                {{"alpha", c.attr<float>("alpha")}})};
}

enum class QuantRange : uint8_t { kFromAttrs, kScalar, kPerChannel };

absl::Status FakeQuantShape(QuantRange range, ShapeContext& c) {
  if (const auto bits = c.attr<int64_t>("num_bits"); bits < 2 || bits > 16) {
    return InvalidArgument("num_bits is %d, but must be from 2 to 16", bits);
  }
  const int x = c.num_inputs() - (range == QuantRange::kFromAttrs ? 1 : 3);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 0, c.input(x), "like the inputs"));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, c.input(x)));
  if (range == QuantRange::kFromAttrs) {
    if (c.attr<float>("min") < c.attr<float>("max")) return absl::OkStatus();
    return InvalidArgument("min is %g, but must be less than max, %g", c.attr<float>("min"),
                           c.attr<float>("max"));
  }
  PartialShape bounds;
  if (range == QuantRange::kPerChannel) {
    SLUICE_RETURN_IF_ERROR(c.input(x, Rank::AtLeast(1)));
    bounds = {c.input(x).dim(-1)};
  }
  for (const int bound : {1, 2}) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, x + bound, bounds, "a bound for each range"));
    if (bound < c.num_outputs()) SLUICE_RETURN_IF_ERROR(c.set_output(bound, bounds));
  }
  return absl::OkStatus();
}

// The gradient passes straight through the rounding, as if it were not there.
void AddFakeQuant(OpRegistry& ops, const std::string& name, QuantRange range) {
  OpSpec spec = {
      .name = name,
      .summary = "Rounds to the levels that an integer of num_bits has between min and max.",
      .inputs = {"inputs: float"},
      .outputs = {"outputs: float"},
      .attrs = {"num_bits: int = 8", "narrow_range: bool = false"},
      .shape = [range](ShapeContext& c) { return FakeQuantShape(range, c); },
      .is_elementwise = range == QuantRange::kFromAttrs,
  };
  if (range == QuantRange::kFromAttrs) {
    spec.attrs.insert(spec.attrs.end(), {"min: float = -6", "max: float = 6"});
  } else {
    spec.inputs.insert(spec.inputs.end(), {"min: float", "max: float"});
  }

  OpSpec backward = spec;
  backward.name += "Gradient";
  backward.summary = "Deals each gradient to its input, or to the bound that clipped it.";
  backward.inputs = {"gradients: float"};
  std::ranges::copy(spec.inputs, std::back_inserter(backward.inputs));
  backward.outputs = {"backprops_wrt_input: float", "backprop_wrt_min: float",
                      "backprop_wrt_max: float"};
  backward.outputs.resize(spec.inputs.size());

  spec.gradient = [backward_op = backward.name](const GradientContext& c) {
    std::vector<Operand> operands = {c.upstream()};
    for (int i = 0; i < c.num_inputs(); ++i) operands.emplace_back(c.input(i));
    const std::vector<Output> gradients = AddOp(backward_op, operands, DeclaredAttrs(c)).outputs();
    return Gradients(gradients.begin(), gradients.end());
  };
  ops.Add(std::move(spec));
  ops.Add(std::move(backward));
}

}  // namespace

void RegisterClipOps(OpRegistry& ops) {
  ops.Add({
      .name = "ClipByValue",
      .summary = "Each element, or the bound that it lies beyond. Complex ones go part by part.",
      .inputs = {"t: T", "clip_value_min: T", "clip_value_max: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {numeric, complex}"},
      .shape = ClipShape,
      .gradient = ClipGradient,
      .is_elementwise = true,
  });
  ops.Add({
      .name = "LeakyRelu",
      .summary = "For each element x, x if it is positive, and alpha * x if not.",
      .inputs = {"features: T"},
      .outputs = {"activations: T"},
      .attrs = {"T: floating = float", "alpha: float = 0.2"},
      .shape = UnchangedShape,
      .gradient = LeakyReluGradient,
      .is_elementwise = true,
  });
  ops.Add({
      .name = "LeakyReluGrad",
      .summary = "Each gradient, times alpha unless its feature is positive.",
      .inputs = {"gradients: T", "features: T"},
      .outputs = {"backprops: T"},
      .attrs = {"T: floating = float", "alpha: float = 0.2"},
      .shape = SameShape,
      .gradient = LeakyReluGradient,
      .is_elementwise = true,
  });
  AddFakeQuant(ops, "FakeQuantWithMinMaxArgs", QuantRange::kFromAttrs);
  AddFakeQuant(ops, "FakeQuantWithMinMaxVars", QuantRange::kScalar);
  AddFakeQuant(ops, "FakeQuantWithMinMaxVarsPerChannel", QuantRange::kPerChannel);
}

}  // namespace sluice::internal
