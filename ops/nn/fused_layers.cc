// The ops that graph passes make of whole layers. They have no gradients, since passes run after
// those are taken.
#include <algorithm>

#include "core/geometry/broadcast.h"
#include "ops/nn/image_rules.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status AttentionShape(ShapeContext& c) {
  const auto head_axes = c.attr<std::vector<int64_t>>("head_axes");
  if (head_axes.size() != 4 || std::ranges::min(head_axes) < 1 || std::ranges::max(head_axes) > 2 ||
      c.attr<int64_t>("num_biases") > 1 || c.attr<int64_t>("num_masks") > 1) {
    return InvalidArgument("it takes four head axes of 1 or 2, and at most one bias and one mask");
  }
  // Both to and from [batch, heads, tokens, depth].
  const auto reordered = [&](const PartialShape& shape, int index) {
    const auto head = static_cast<int>(head_axes[index]);
    return PartialShape{shape.dim(0), shape.dim(head), shape.dim(3 - head), shape.dim(3)};
  };
  SLUICE_ASSIGN_OR_RETURN(PartialShape query, c.input(0, Rank::Exactly(4)));
  query = reordered(query, 0);
  const Dim batch = query.dim(0);
  const Dim heads = query.dim(1);
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape key,
      InputLike(c, 1, reordered({batch, heads, kUnknownDim, query.dim(3)}, 1), "like the query"));
  const Dim keys = reordered(key, 1).dim(2);
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape value,
      InputLike(c, 2, reordered({batch, heads, keys, kUnknownDim}, 2), "like the key"));
  if (query.dim(3) == 0) return InvalidArgument("its queries are empty");
  const PartialShape scores = {batch, heads, query.dim(2), keys};
  for (int i = 3; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape both, BroadcastShapes(scores, c.input(i)));
    if (!Merge(both, scores)) {
      return InvalidArgument("%s has shape %s, but the scores %s", c.input_name(i), c.input(i),
                             scores);
    }
  }
  return c.set_output(0, reordered({batch, heads, query.dim(2), value.dim(3)}, 3));
}

// Checks the filter at `index`, the bias after it and the scale, and gives their channels.
absl::StatusOr<Dim> StageChannels(const ShapeContext& c, int index, const PartialShape& wanted,
                                  int channel_axis, const std::string& prefix) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter,
                          InputLike(c, index, wanted, "to fit its input"));
  const Dim channels = filter.dim(channel_axis);
  SLUICE_RETURN_IF_ERROR(InputLike(c, index + 1, {channels}, "an element for each channel"));
  const auto scale = c.attrs().get<std::vector<float>>(prefix + "scale");
  if (scale.empty() || Compatible(channels, std::ssize(scale))) return channels;
  return InvalidArgument("%sscale must have an element for each channel", prefix);
}

absl::Status SeparableShape(ShapeContext& c) {
  const auto expansion_weights = c.attr<int64_t>("num_expansion_weights");
  if ((expansion_weights != 0 && expansion_weights != 2) || c.attr<int64_t>("num_addends") > 1) {
    return InvalidArgument("it takes at most one filter and bias to expand, and one addend");
  }
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0));
  Dim channels = input.channels;
  if (expansion_weights > 0) {
    SLUICE_ASSIGN_OR_RETURN(channels,
                            StageChannels(c, 5, {1, 1, channels, kUnknownDim}, 3, "expansion_"));
  }
  SLUICE_ASSIGN_OR_RETURN(
      channels, StageChannels(c, 1, {kUnknownDim, kUnknownDim, channels, 1}, 2, "depthwise_"));
  SLUICE_ASSIGN_OR_RETURN(channels, StageChannels(c, 3, {1, 1, channels, kUnknownDim}, 3, ""));
  SLUICE_ASSIGN_OR_RETURN(
      const Window window,
      ResolveWindow(WindowSettings(c.attrs()), input, {c.input(1).dim(0), c.input(1).dim(1)}));
  if (c.input(1).known() && !IsUsualSquare(window)) {
    return InvalidArgument("its window must be 3 x 3 or 5 x 5, with strides of 1 or of 2");
  }
  const PartialShape output = ImagesShape(c, {input.batch, OutputSizes(window), channels});
  if (c.attr<int64_t>("num_addends") > 0) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, c.num_inputs() - 1, output, "like the result"));
  }
  return c.set_output(0, output);
}

}  // namespace

void RegisterFusedLayerOps(OpRegistry& ops) {
  ops.Add({
      .name = "_Attention",
      .summary =
          "softmax(query key * scale + bias, or masked_score where the mask is false) value. "
          "These and the result have their heads along head_axes, and their tokens beside.",
      .inputs = {"query: float", "key: float", "value: float", "bias: num_biases * float",
                 "mask: num_masks * bool"},
      .outputs = {"output: float"},
      .attrs = {"head_axes: list(int)", "scale: float = 1", "num_biases: int >= 0 = 0",
                "num_masks: int >= 0 = 0", "masked_score: float = 0",
                "zeroes_masked: bool = false"},
      .shape = AttentionShape,
  });

  OpSpec separable = {
      .name = "_SeparableConv2D",
      .summary =
          "A depthwise convolution and then a pointwise one, perhaps after another. Each has "
          "a scale, a bias and an activation.",
      .inputs = {"input: float", "depthwise_filter: float", "depthwise_bias: float",
                 "filter: float", "bias: float", "expansion_weights: num_expansion_weights * float",
                 "addend: num_addends * float"},
      .outputs = {"output: float"},
      .attrs = {"num_expansion_weights: int >= 0 = 0", "num_addends: int >= 0 = 0",
                "strides: list(int)", "padding: {SAME, VALID, EXPLICIT}",
                "explicit_paddings: list(int) = []", "dilations: list(int) = [1, 1, 1, 1]"},
      .shape = SeparableShape,
  };
  for (const std::string prefix : {"expansion_", "depthwise_", ""}) {
    separable.attrs.push_back(prefix + "scale: list(float) = []");
    separable.attrs.push_back(prefix + "activation: {Identity, Relu, Relu6} = Identity");
  }
  ops.Add(std::move(separable));
}

}  // namespace sluice::internal
