// Batch normalisation: each channel is centred and scaled, by the batch's statistics or given ones.

#include <numeric>

#include "ops/nn/image_rules.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

int SpatialRank(const Attrs& attrs) {
  return static_cast<int>(attrs.get<std::string>("data_format", "NHWC").size()) - 2;
}

// Checks that inputs [first, last) have an element for each channel, and returns their shape.
absl::StatusOr<PartialShape> PerChannelInputs(const ShapeContext& c, int first, int last,
                                              Dim channels) {
  PartialShape shape = {channels};
  for (int i = first; i < last; ++i) {
    SLUICE_ASSIGN_OR_RETURN(shape, InputLike(c, i, shape, "an element for each channel"));
  }
  return shape;
}

absl::Status BatchNormShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims x, ImagesInput(c, 0, SpatialRank(c.attrs())));
  const bool reads_statistics =
      !c.attr<bool>("is_training") || c.attrs().get("exponential_avg_factor", 1.0F) != 1;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape vector,
                          PerChannelInputs(c, 1, reads_statistics ? 5 : 3, x.channels));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, vector));
  if (c.num_outputs() > 5) SLUICE_RETURN_IF_ERROR(c.set_output(5, {}));
  return c.set_output(0, ImagesShape(c, x));
}

absl::Status BatchNormGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims dy, ImagesInput(c, 0, SpatialRank(c.attrs())));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x,
                          InputLike(c, 1, ImagesShape(c, dy), "like y_backprop"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape vector, PerChannelInputs(c, 2, 5, dy.channels));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {0}));
  for (const int index : {1, 2}) SLUICE_RETURN_IF_ERROR(c.set_output(index, vector));
  return c.set_output(0, x);
}

// As in TensorFlow, gradients flow from y alone, and none reach the moving statistics.
Gradients BatchNormGradient(const std::string& grad_op, const GradientContext& c) {
  std::vector<Operand> inputs = {c.upstream(), c.input(0), c.input(1)};
  for (int i = 3; i < c.num_outputs(); ++i) inputs.emplace_back(c.output(i));
  const Operation grad =
      AddOp(grad_op, inputs, AttrsNamed(c, {"epsilon", "data_format", "is_training"}));
  return {grad.output(0), grad.output(1), grad.output(2)};
}

// Goes between a batch of images and a vector over its channels.
class Channels {
 public:
  explicit Channels(const Attrs& attrs)
      : other_axes_(SpatialRank(attrs) + 1), lined_up_(SpatialRank(attrs) + 2, 1) {
    const int axis = HasChannelsFirst(attrs) ? 1 : SpatialRank(attrs) + 1;
    std::iota(other_axes_.begin(), other_axes_.begin() + axis, 0);
    std::iota(other_axes_.begin() + axis, other_axes_.end(), axis + 1);
    lined_up_[axis] = -1;
  }

  Output LineUp(const Output& vector) const { return Reshape(vector, lined_up_); }
  Output Total(const Output& x) const { return Sum(x, other_axes_); }
  Output Average(const Output& x) const { return Mean(x, other_axes_, {.keep_dims = true}); }

 private:
  Dims other_axes_;
  Dims lined_up_;
};

// With z = (x - mean) * r and r = 1 / sqrt(variance + epsilon), the op gives
//   dx = scale * r * P(dy), dscale = sum(dy * z), doffset = sum(dy).
// In training, P takes out the parts along 1 and z, and is its own transpose. Otherwise the
// statistics do not depend on x, and P changes nothing.
Gradients BatchNormGradGradient(const GradientContext& c) {
  const Channels channels(c.attrs());
  const bool is_training = c.attr<bool>("is_training");
  const DType wide = c.input(2).dtype();
  const Output dy = Cast(c.input(0), wide);
  const Output x = Cast(c.input(1), wide);
  const Output scale = channels.LineUp(c.input(2));
  const Output centred = x - (is_training ? channels.Average(x) : channels.LineUp(c.input(3)));
  const Output variance =
      is_training ? channels.Average(Square(centred)) : channels.LineUp(c.input(4));
  const Output r = Rsqrt(variance + double{c.attr<float>("epsilon")});
  const Output z = centred * r;
  const auto project = [&](const Output& v) {
    return is_training ? v - channels.Average(v) - (z * channels.Average(v * z)) : v;
  };

  const Output of_dx = Cast(c.upstream(0), wide);
  const Output of_dscale = channels.LineUp(c.upstream(1));
  const Output of_gain = of_dx * project(dy);  // The gain is scale * r.
  const Output of_dy =
      (scale * r * project(of_dx)) + (of_dscale * z) + channels.LineUp(c.upstream(2));
  Output of_x = r * project(of_dscale * dy);
  if (is_training) {
    const Output through_z =
        project((of_dx * channels.Average(dy * z)) + (dy * channels.Average(of_dx * z)));
    of_x = of_x - (scale * Square(r) * (through_z + (z * channels.Average(of_gain))));
  }
  const DType narrow = c.input(0).dtype();
  return {Cast(of_dy, narrow), Cast(of_x, narrow), channels.Total(r * of_gain)};
}

void AddBatchNormOps(OpRegistry& ops, int version) {
  const std::string suffix = version == 1 ? "" : "V" + std::to_string(version);
  const std::string vector = version == 1 ? ": T" : ": U";
  const auto reserve = [&](int i) { return "reserve_space_" + std::to_string(i) + vector; };
  const int first_spare = version == 3 ? 4 : 3;
  std::vector<std::string> attrs = {"T: floating", "epsilon: float = 0.0001",
                                    "is_training: bool = true",
                                    version == 3 ? "data_format: {NHWC, NCHW, NDHWC, NCDHW} = NHWC"
                                                 : "data_format: {NHWC, NCHW} = NHWC"};
  if (version > 1) attrs.emplace_back("U: floating");
  OpSpec forward = {
      .name = "FusedBatchNorm" + suffix,
      .summary = "Normalises each channel, by the batch's own statistics while training.",
      .inputs = {"x: T", "scale" + vector, "offset" + vector, "mean" + vector, "variance" + vector},
      .outputs = {"y: T", "batch_mean" + vector, "batch_variance" + vector, reserve(1), reserve(2)},
      .attrs = attrs,
      .shape = BatchNormShape,
      .gradient = std::bind_front(BatchNormGradient, "FusedBatchNormGrad" + suffix),
  };
  forward.attrs.emplace_back("exponential_avg_factor: float = 1");
  OpSpec backward = {
      .name = "FusedBatchNormGrad" + suffix,
      .summary = "The gradients of " + forward.name + ", given the mean and variance that it used.",
      .inputs = {"y_backprop: T", "x: T", "scale" + vector, reserve(1), reserve(2)},
      .outputs = {"x_backprop: T", "scale_backprop" + vector, "offset_backprop" + vector,
                  reserve(first_spare), reserve(first_spare + 1)},
      .attrs = attrs,
      .shape = BatchNormGradShape,
      .gradient = BatchNormGradGradient,
  };
  if (version == 3) {
    forward.outputs.push_back(reserve(3));
    backward.inputs.push_back(reserve(3));
  }
  ops.Add(std::move(forward));
  ops.Add(std::move(backward));
}

absl::Status GlobalNormalizationShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims x, ImagesInput(c, 0));
  SLUICE_RETURN_IF_ERROR(PerChannelInputs(c, 1, 5, x.channels));
  return c.set_output(0, ImagesShape(c, x));
}

Gradients GlobalNormalizationGradient(const GradientContext& c) {
  const Channels channels(c.attrs());
  const bool is_scaled = c.attr<bool>("scale_after_normalization");
  const Output dy = c.upstream();
  const Output r = Rsqrt(c.input(2) + double{c.attr<float>("variance_epsilon")});
  const Output gain = is_scaled ? r * c.input(4) : r;
  const Output of_offset = channels.Total(dy);
  const Output of_gain = channels.Total(dy * (c.input(0) - c.input(1)));
  return {dy * gain, -gain * of_offset, of_gain * gain * Square(r) * -0.5, of_offset,
          is_scaled ? Gradient(of_gain * r) : Gradient()};
}

}  // namespace

void RegisterBatchNormOps(OpRegistry& ops) {
  for (const int version : {1, 2, 3}) AddBatchNormOps(ops, version);
  ops.Add({
      .name = "BatchNormWithGlobalNormalization",
      .summary = "Normalises each channel by a given mean and variance, as the oldest graphs do.",
      .inputs = {"t: T", "m: T", "v: T", "beta: T", "gamma: T"},
      .outputs = {"result: T"},
      .attrs = {"T: floating", "variance_epsilon: float", "scale_after_normalization: bool"},
      .shape = GlobalNormalizationShape,
      .gradient = GlobalNormalizationGradient,
  });
}

}  // namespace sluice::internal
