// Ops that turn floats into integers within a range, and back, as TensorFlow's 8-bit weights are.

#include "ops/op_kit.h"
#include "ops/quantized/registration.h"

namespace sluice::internal {
namespace {

// Input `x` is followed by its minimum and its maximum: scalars, or vectors along the attr axis.
// Any further outputs have their shape.
absl::Status RangedShape(int x, ShapeContext& c) {
  const auto axis = c.attrs().get<int64_t>("axis", -1);
  if (axis >= kMaxRank) return InvalidArgument("axis is %d, which no tensor has", axis);
  SLUICE_RETURN_IF_ERROR(c.input(x, Rank::AtLeast(static_cast<int>(axis) + 1)));
  const PartialShape bounds =
      axis < 0 ? PartialShape() : PartialShape{c.input(x).dim(static_cast<int>(axis))};
  if (c.attrs().get("range_given", true)) {
    for (int i = x + 1; i < std::min(x + 3, c.num_inputs()); ++i) {
      SLUICE_RETURN_IF_ERROR(InputLike(c, i, bounds, "a bound for each range"));
    }
  }
  if (c.num_inputs() > x + 3) SLUICE_RETURN_IF_ERROR(RequireScalar(c, x + 3));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, InputLike(c, 0, c.input(x), "like input"));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, bounds));
  return c.set_output(0, shape);
}

absl::Status QuantizeShape(ShapeContext& c) {
  if (c.attr<std::string>("round_mode") == "HALF_TO_EVEN" &&
      c.attr<std::string>("mode") != "SCALED") {
    return InvalidArgument("round_mode is HALF_TO_EVEN, so mode must be SCALED");
  }
  return RangedShape(0, c);
}

// Input `x` and its bounds follow any gradients.
Gradients WithinRangeGradient(int x, const GradientContext& c) {
  const Operation clipped = AddOp("QuantizeAndDequantizeV4Grad",
                                  {c.upstream(), c.input(x), c.input(x + 1), c.input(x + 2)},
                                  {{"axis", c.attr<int64_t>("axis")}});
  if (x > 0) return {clipped.output(0)};
  return {clipped.output(0), clipped.output(1), clipped.output(2)};
}

// Each version changes the one before. Gradients pass straight through the rounding.
void AddRoundTripOps(OpRegistry& ops) {
  const std::string axis = "axis: int >= -1 = -1";
  const std::string narrow = "narrow_range: bool = false";
  const std::string is_signed = "signed_input: bool = true";
  OpSpec spec = {
      .name = "QuantizeAndDequantize",
      .summary = "Rounds to the levels of an integer of num_bits, in a given range or its own.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: floating", is_signed, "num_bits: int = 8", "range_given: bool = false",
                "input_min: float = 0", "input_max: float = 0"},
      .shape = UnchangedShape,
      .gradient = PassThroughGradient,
  };
  ops.Add(spec);

  spec.name = "QuantizeAndDequantizeV2";
  spec.inputs = {"input: T", "input_min: T", "input_max: T"};
  spec.attrs.resize(4);
  spec.attrs.insert(spec.attrs.end(),
                    {"round_mode: {HALF_TO_EVEN, HALF_UP} = HALF_TO_EVEN", narrow, axis});
  spec.shape = std::bind_front(RangedShape, 0);
  ops.Add(spec);

  OpSpec clipping = spec;
  clipping.name = "QuantizeAndDequantizeV4";
  clipping.gradient = std::bind_front(WithinRangeGradient, 0);
  ops.Add(std::move(clipping));

  spec.name = "QuantizeAndDequantizeV3";
  spec.inputs.emplace_back("num_bits: int32");
  spec.attrs = {"T: floating", is_signed, "range_given: bool = true", narrow, axis};
  ops.Add(std::move(spec));

  ops.Add({
      .name = "QuantizeAndDequantizeV4Grad",
      .summary = "Each gradient whose input lies within the range. The bounds get zeros.",
      .inputs = {"gradients: T", "input: T", "input_min: T", "input_max: T"},
      .outputs = {"input_backprop: T", "input_min_backprop: T", "input_max_backprop: T"},
      .attrs = {"T: floating", axis},
      .shape = std::bind_front(RangedShape, 1),
      .gradient = std::bind_front(WithinRangeGradient, 1),
  });
}

}  // namespace

void RegisterQuantizeOps(OpRegistry& ops) {
  const auto with_ranges = [](std::vector<std::string> attrs) {
    attrs.insert(attrs.end(),
                 {"T: quantized", "mode: {MIN_COMBINED, MIN_FIRST, SCALED} = MIN_COMBINED",
                  "narrow_range: bool = false", "axis: int >= -1 = -1"});
    return attrs;
  };
  ops.Add({
      .name = "QuantizeV2",
      .summary = "Maps a range of floats onto the integers of a dtype, and gives the range used.",
      .inputs = {"input: float", "min_range: float", "max_range: float"},
      .outputs = {"output: T", "output_min: float", "output_max: float"},
      .attrs = with_ranges({"round_mode: {HALF_AWAY_FROM_ZERO, HALF_TO_EVEN} = HALF_AWAY_FROM_ZERO",
                            "ensure_minimum_range: float = 0.01"}),
      .shape = QuantizeShape,
  });
  ops.Add({
      .name = "Dequantize",
      .summary = "The floats that the integers of QuantizeV2 stand for.",
      .inputs = {"input: T", "min_range: float", "max_range: float"},
      .outputs = {"output: dtype"},
      .attrs = with_ranges({"dtype: {float, bfloat16} = float"}),
      .shape = std::bind_front(RangedShape, 0),
  });
  AddRoundTripOps(ops);
}

}  // namespace sluice::internal
