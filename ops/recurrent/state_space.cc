// The convolution and the scan of a selective state-space model, such as Mamba.

#include "ops/op_kit.h"
#include "ops/recurrent/registration.h"

namespace sluice::internal {
namespace {

absl::Status SsmConvShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(3)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter,
                          InputLike(c, 1, {x.dim(1), kUnknownDim}, "a row for each channel of x"));
  Dim tokens = kUnknownDim;
  if (x.dim(2) != kUnknownDim && filter.dim(1) != kUnknownDim) {
    tokens = x.dim(2) - filter.dim(1) + 1;
    if (filter.dim(1) == 0 || tokens < 0) {
      return InvalidArgument("filter has %d taps, which do not fit x's %d steps", filter.dim(1),
                             x.dim(2));
    }
  }
  return c.set_output(0, {x.dim(0), tokens, filter.dim(0)});
}

// As a depthwise convolution of images that are one pixel high.
Gradients SsmConvGradient(const GradientContext& c) {
  const Output images = ExpandDims(Transpose(c.input(0), {0, 2, 1}), 1);
  const Output filter = ExpandDims(ExpandDims(Transpose(c.input(1), {1, 0}), 0), 3);
  const Output dy = ExpandDims(c.upstream(), 1);
  const Attrs attrs = {{"strides", std::vector<int64_t>{1, 1, 1, 1}}, {"padding", "VALID"}};
  const Output by_images =
      Apply("DepthwiseConv2dNativeBackpropInput", {ShapeOf(images), filter, dy}, attrs);
  const Output by_filter =
      Apply("DepthwiseConv2dNativeBackpropFilter", {images, ShapeOf(filter), dy}, attrs);
  return {Transpose(Squeeze(by_images, {1}), {0, 2, 1}),
          Transpose(Squeeze(by_filter, {0, 3}), {1, 0})};
}

// The shapes of x and of the final state.
absl::StatusOr<std::pair<PartialShape, PartialShape>> CheckScanInputs(const ShapeContext& c) {
  constexpr Dim kAny = kUnknownDim;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape state, c.input(0, Rank::Exactly(4)));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape x,
      InputLike(c, 1, {kAny, kAny, state.dim(1), state.dim(2)}, "to fit state"));
  const Dim heads = x.dim(2);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, DropLastAxes(x, 1), "to fit x"));
  SLUICE_RETURN_IF_ERROR(InputLike(
      c, 3, {heads, Compatible(c.input(3).dim(1), 1) ? kAny : state.dim(3)}, "or one column"));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape b,
      InputLike(c, 4, {x.dim(0), x.dim(1), kAny, state.dim(3)}, "to fit x and state"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 5, b, "like b"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 6, {x.dim(0)}, "a slot for each sequence"));
  if (const Dim groups = b.dim(2);
      groups == 0 || (groups > 0 && heads > 0 && heads % groups != 0)) {
    return InvalidArgument("b has %d groups, which must divide the %d heads", groups, heads);
  }
  return std::pair(x, PartialShape{x.dim(0), heads, x.dim(3), b.dim(3)});
}

absl::Status SsmScanShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto shapes, CheckScanInputs(c));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, shapes.first));
  return c.set_output(1, shapes.second);
}

absl::Status SsmScanGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto shapes, CheckScanInputs(c));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 7, shapes.first, "like x"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 8, shapes.second, "a state for each sequence"));
  for (const int same : {1, 2, 4, 5}) SLUICE_RETURN_IF_ERROR(c.set_output(same, c.input(same)));
  SLUICE_RETURN_IF_ERROR(c.set_output(3, JoinShapes({shapes.first.dim(0)}, c.input(3))));
  return c.set_output(0, shapes.second);
}

Gradients SsmScanGradient(const GradientContext& c) {
  const std::vector<Output> by =
      OutputsOf(AddOp("SsmScanGrad", {c.input(0), c.input(1), c.input(2), c.input(3), c.input(4),
                                      c.input(5), c.input(6), c.upstream(0), c.upstream(1)}),
                6);
  return {Gradient(c.input(6), by[0]), by[1], by[2], Sum(by[3], 0), by[4], by[5]};
}

}  // namespace

void RegisterStateSpaceOps(OpRegistry& ops) {
  ops.Add({
      .name = "SsmConv",
      .summary =
          "Convolves each channel of [sequences, channels, time], and puts the channels last.",
      .inputs = {"x: T", "filter: T"},
      .outputs = {"y: T"},
      .attrs = {"T: floating"},
      .shape = SsmConvShape,
      .gradient = SsmConvGradient,
  });
  std::vector<std::string> inputs = {"state: T", "x: T", "dt: T",     "a: T",
                                     "b: T",     "c: T", "ids: int32"};
  ops.Add({
      .name = "SsmScan",
      .summary = "The selective scan of Mamba and Mamba-2, from the states that ids names.",
      .inputs = inputs,
      .outputs = {"y: T", "final_state: T"},
      .attrs = {"T: floating"},
      .shape = SsmScanShape,
      .gradient = SsmScanGradient,
  });
  inputs.insert(inputs.end(), {"y_grad: T", "final_state_grad: T"});
  ops.Add({
      .name = "SsmScanGrad",
      .summary = "The gradients of SsmScan's inputs; those of state and a are for each sequence.",
      .inputs = inputs,
      .outputs = {"state_grad: T", "x_grad: T", "dt_grad: T", "a_grad: T", "b_grad: T",
                  "c_grad: T"},
      .attrs = {"T: floating"},
      .shape = SsmScanGradShape,
  });
}

}  // namespace sluice::internal
