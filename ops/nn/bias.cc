// Adding a bias to each channel.

#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status BiasAddShape(ShapeContext& c) {
  const auto format = c.attrs().get<std::string>("data_format", "NHWC");
  SLUICE_ASSIGN_OR_RETURN(const PartialShape value, c.input(0, Rank::AtLeast(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape bias, c.input(1, Rank::Exactly(1)));
  const Dim channels = value.dim(ChannelAxis(format));
  if (!Compatible(channels, bias.dim(0))) {
    return InvalidArgument(
        "bias has %d elements, but value %s has %d channels in %s. "
        "Give bias one element per channel, or check data_format.",
        bias.dim(0), value, channels, format);
  }
  return c.set_output(0, value);
}

Attrs FormatOf(const GradientContext& c) {
  return {{"data_format", c.attrs().get<std::string>("data_format", "NHWC")}};
}

Gradients BiasAddGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  return {dy, AddOp("BiasAddGrad", {dy}, FormatOf(c)).output()};
}

absl::Status BiasAddGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape dy, c.input(0, Rank::AtLeast(2)));
  return c.set_output(0, {dy.dim(ChannelAxis(c.attr<std::string>("data_format")))});
}

Gradients BiasAddGradGradient(const GradientContext& c) {
  return {AddOp("BiasAdd", {ZerosLike(c.input(0)), c.upstream()}, FormatOf(c)).output()};
}

}  // namespace

void RegisterBiasOps(OpRegistry& ops) {
  const std::vector<std::string> attrs = {"T: numeric", "data_format: {NHWC, NCHW} = NHWC"};
  ops.Add({.name = "BiasAdd",
           .summary = "Adds a vector to a tensor along its channel axis.",
           .inputs = {"value: T", "bias: T"},
           .outputs = {"output: T"},
           .attrs = attrs,
           .shape = BiasAddShape,
           .gradient = BiasAddGradient},
          {.never_aliases = true});
  ops.Add({
      .name = "BiasAddV1",
      .summary = "Adds a vector to a tensor along its last axis.",
      .inputs = {"value: T", "bias: T"},
      .outputs = {"output: T"},
      .attrs = {"T: numeric"},
      .shape = BiasAddShape,
      .gradient = BiasAddGradient,
  });
  ops.Add({
      .name = "BiasAddGrad",
      .summary = "The sum along every axis but the channel axis.",
      .inputs = {"out_backprop: T"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = BiasAddGradShape,
      .gradient = BiasAddGradGradient,
  });
}

}  // namespace internal

Output BiasAdd(const Output& value, const Output& bias) {
  return AddOp("BiasAdd", {value, bias}).output();
}

}  // namespace sluice
