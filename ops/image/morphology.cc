// Greyscale dilation, and pooling by a ratio that is not whole.

#include <cmath>

#include "ops/image/registration.h"
#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// A backprop op has the shape of input `like`.
absl::Status DilationShape(std::optional<int> like, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape filter,
      InputLike(c, 1, {kUnknownDim, kUnknownDim, input.channels}, "with the channels of input"));
  SLUICE_ASSIGN_OR_RETURN(const Window window, ResolveWindow(WindowSettings(c.attrs()), input,
                                                             {filter.dim(0), filter.dim(1)}));
  const PartialShape output = ImagesShape(c, {input.batch, OutputSizes(window), filter.dim(2)});
  if (!like) return c.set_output(0, output);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, output, "like the result of the dilation"));
  return c.set_output(0, c.input(*like));
}

Gradients DilationGradient(const GradientContext& c) {
  const std::vector<Operand> inputs = {c.input(0), c.input(1), c.upstream()};
  return {Apply("Dilation2DBackpropInput", inputs, DeclaredAttrs(c)),
          Apply("Dilation2DBackpropFilter", inputs, DeclaredAttrs(c))};
}

void AddDilationOps(OpRegistry& ops) {
  OpSpec spec = {
      .name = "Dilation2D",
      .summary = "The greatest sum of a pixel and the filter over it, in each window and channel.",
      .inputs = {"input: T", "filter: T"},
      .outputs = {"output: T"},
      .attrs = {"T: numeric", "strides: list(int)", "rates: list(int)", "padding: {SAME, VALID}"},
      .shape = std::bind_front(DilationShape, std::nullopt),
      .gradient = DilationGradient,
  };
  ops.Add(spec);
  spec.inputs.emplace_back("out_backprop: T");
  spec.gradient = {};
  for (const int by : {0, 1}) {
    spec.name = by == 0 ? "Dilation2DBackpropInput" : "Dilation2DBackpropFilter";
    spec.summary =
        absl::StrFormat("The gradient of Dilation2D by its %s.", by == 0 ? "input" : "filter");
    spec.outputs = {by == 0 ? "in_backprop: T" : "filter_backprop: T"};
    spec.shape = std::bind_front(DilationShape, by);
    ops.Add(spec);
  }
}

absl::Status FractionalPoolShape(ShapeContext& c) {
  const auto ratios = c.attr<std::vector<float>>("pooling_ratio");
  if (ratios.size() != 4 || ratios[0] != 1 || ratios[3] != 1 ||
      !(ratios[1] >= 1 && ratios[2] >= 1)) {
    return InvalidArgument("pooling_ratio must be 1, two numbers of at least 1, and 1");
  }
  const bool is_seeded = c.attr<int64_t>("seed") != 0 || c.attr<int64_t>("seed2") != 0;
  if (is_seeded && !c.attr<bool>("deterministic")) {
    return InvalidArgument("it has a seed, so deterministic must be true");
  }
  SLUICE_ASSIGN_OR_RETURN(ImageDims images, ImagesInput(c, 0));
  for (const int axis : {1, 2}) {
    Dim& size = images.spatial[axis - 1];
    if (size != kUnknownDim) {
      size = static_cast<Dim>(static_cast<float>(std::min(size, Dim{1} << 62)) / ratios[axis]);
    }
    if (size == 0) {
      return InvalidArgument("value has shape %s, which is too small for a pooling_ratio of %g",
                             c.input(0), ratios[axis]);
    }
    SLUICE_RETURN_IF_ERROR(c.set_output(axis, {AddDims(size, 1)}));
  }
  return c.set_output(0, ImagesShape(c, images));
}

// The last three inputs are the gradient, and the edges of the rows and of the columns.
absl::Status SetFractionalGradShape(ShapeContext& c, const PartialShape& input) {
  const int gradient = c.num_inputs() - 3;
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape pooled,
      InputLike(c, gradient, {input.dim(0), kUnknownDim, kUnknownDim, input.dim(3)},
                "with the batch and channels of the input"));
  for (const int axis : {1, 2}) {
    SLUICE_RETURN_IF_ERROR(
        InputLike(c, gradient + axis, {AddDims(pooled.dim(axis), 1)}, "the edges of the windows"));
  }
  return c.set_output(0, input);
}

absl::Status FractionalMaxGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::Exactly(4)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, c.input(1), "like orig_output"));
  return SetFractionalGradShape(c, input);
}

absl::Status FractionalAvgGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, SizesInput(c, 0, 4));
  return SetFractionalGradShape(c, input);
}

Gradients FractionalPoolGradient(bool takes_maximum, const GradientContext& c) {
  std::vector<Operand> inputs = {c.input(0), c.output(0)};
  if (!takes_maximum) inputs = {Cast(ShapeOf(c.input(0)), DType::kInt64)};
  inputs.insert(inputs.end(), {c.upstream(), c.output(1), c.output(2)});
  return {Apply(c.output().operation().op() + "Grad", inputs, AttrsNamed(c, {"overlapping"}))};
}

void AddFractionalPool(OpRegistry& ops, bool takes_maximum) {
  using Names = std::vector<std::string>;
  const std::string name = takes_maximum ? "FractionalMaxPool" : "FractionalAvgPool";
  const std::string types = "T: {float, double, index}";
  const std::string rows = "row_pooling_sequence: int64";
  const std::string columns = "col_pooling_sequence: int64";
  ops.Add({
      .name = name,
      .summary = absl::StrFormat("The %s in windows of random sizes, and the edges of those.",
                                 takes_maximum ? "maximum" : "mean"),
      .inputs = {"value: T"},
      .outputs = {"output: T", rows, columns},
      .attrs = {types, "pooling_ratio: list(float)", "pseudo_random: bool = false",
                "overlapping: bool = false", "deterministic: bool = false", "seed: int = 0",
                "seed2: int = 0"},
      .shape = FractionalPoolShape,
      .gradient = std::bind_front(FractionalPoolGradient, takes_maximum),
      .is_stateful = true,
  });
  Names inputs = takes_maximum ? Names{"orig_input: T", "orig_output: T"}
                               : Names{"orig_input_tensor_shape: int64"};
  inputs.insert(inputs.end(), {"out_backprop: T", rows, columns});
  ops.Add({
      .name = name + "Grad",
      .summary = "The gradient of " + name + ".",
      .inputs = std::move(inputs),
      .outputs = {"output: T"},
      .attrs = {types, "overlapping: bool = false"},
      .shape = takes_maximum ? FractionalMaxGradShape : FractionalAvgGradShape,
      .on_host = takes_maximum ? Names() : Names{"orig_input_tensor_shape"},
  });
}

}  // namespace

void RegisterMorphologyOps(OpRegistry& ops) {
  AddDilationOps(ops);
  AddFractionalPool(ops, /*takes_maximum=*/true);
  AddFractionalPool(ops, /*takes_maximum=*/false);
}

}  // namespace sluice::internal
