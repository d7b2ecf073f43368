// The greatest or the mean element under a sliding window.

#include "ops/nn/image_rules.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// Where a pool gets its window from, and of what rank that is.
struct PoolForm {
  int spatial_rank = 2;
  bool has_window_inputs = false;  // Whether ksize and strides are the last inputs, not attrs.
};

absl::StatusOr<PartialShape> PooledShape(PoolForm form, ShapeContext& c, const ImageDims& input) {
  WindowSettings settings(c.attrs());
  if (form.has_window_inputs) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape sizes, SizesInput(c, c.num_inputs() - 2, 4));
    SLUICE_ASSIGN_OR_RETURN(const PartialShape strides, SizesInput(c, c.num_inputs() - 1, 4));
    if (!sizes.known() || !strides.known()) return PartialShape::OfRank(4);
    settings.sizes.entries = sizes.dims();
    settings.strides.entries = strides.dims();
  }
  SLUICE_ASSIGN_OR_RETURN(const Pooling pooling, ResolvePooling(settings, input));
  return ImagesShape(c, pooling.output);
}

absl::Status PoolShape(PoolForm form, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0, form.spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape pooled, PooledShape(form, c, input));
  return SetAllOutputs(c, pooled);
}

// Input 0 is what was pooled. Of inputs 1 and 2, one may be like it, and then the output is like
// the pool's result; the others are like that result.
absl::Status MaxPoolGradShape(PoolForm form, std::optional<int> like_input, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims images, ImagesInput(c, 0, form.spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape pooled, PooledShape(form, c, images));
  const PartialShape input = ImagesShape(c, images);
  for (const int index : {1, 2}) {
    SLUICE_RETURN_IF_ERROR(index == like_input
                               ? InputLike(c, index, input, "like " + c.input_name(0))
                               : InputLike(c, index, pooled, "like the result of the pool"));
  }
  return c.set_output(0, like_input ? pooled : input);
}

absl::Status AvgPoolGradShape(PoolForm form, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, SizesInput(c, 0, form.spatial_rank + 2));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape pooled,
      PooledShape(form, c, ImageDims::From(input.dims(), HasChannelsFirst(c.attrs()))));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, pooled, "like the result of the pool"));
  return c.set_output(0, input);
}

// Adds `op` with the window of the node that is being differentiated.
Output WithSameWindow(const std::string& op, PoolForm form, const GradientContext& c,
                      std::vector<Operand> inputs) {
  if (form.has_window_inputs) {
    inputs.insert(inputs.end(), {c.input(c.num_inputs() - 2), c.input(c.num_inputs() - 1)});
  }
  return AddOp(op, inputs,
               AttrsNamed(c, {"ksize", "strides", "padding", "explicit_paddings", "data_format",
                              "include_batch_in_index"}))
      .output();
}

std::vector<std::string> PoolAttrs(PoolForm form, std::vector<std::string> own) {
  if (!form.has_window_inputs) own.insert(own.end(), {"ksize: list(int)", "strides: list(int)"});
  own.emplace_back(form.spatial_rank == 2 ? "data_format: {NHWC, NCHW} = NHWC"
                                          : "data_format: {NDHWC, NCDHW} = NDHWC");
  return own;
}

constexpr const char* kMaxPoolTypes = "T: {signed, uint8, uint16, uint32} = float";
constexpr const char* kImplicitPadding = "padding: {SAME, VALID}";

// Which element of a window wins does not change with a small step. So `grad`, which sends
// gradients to the winners, and `grad_grad`, which reads them there, are each other's gradients.
void AddMaxPoolOps(OpRegistry& ops, const std::string& pool, const std::string& grad,
                   const std::string& grad_grad, PoolForm form,
                   const std::vector<std::string>& own_attrs) {
  const auto with_window = [&](std::vector<std::string> inputs) {
    if (form.has_window_inputs) inputs.insert(inputs.end(), {"ksize: int32", "strides: int32"});
    return inputs;
  };
  const auto by_way_of = [form](const std::string& op) {
    return [=](const GradientContext& c) -> Gradients {
      return {{}, {}, WithSameWindow(op, form, c, {c.input(0), c.input(1), c.upstream()})};
    };
  };
  const std::vector<std::string> attrs = PoolAttrs(form, own_attrs);
  std::vector<std::string> window;
  if (form.has_window_inputs) window = {"ksize", "strides"};
  ops.Add({
      .name = pool,
      .summary = "The greatest element under a sliding window.",
      .inputs = with_window({"input: T"}),
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(PoolShape, form),
      .gradient = [=](const GradientContext& c) -> Gradients {
        return {WithSameWindow(grad, form, c, {c.input(0), c.output(), c.upstream()})};
      },
      .on_host = window,
      .cost = form.has_window_inputs ? CostFunction() : PoolCost,
  });
  OpSpec to_winners = {
      .name = grad,
      .summary = "Sends each gradient to the first greatest element of its window.",
      .inputs = with_window({"orig_input: T", "orig_output: T", "grad: T"}),
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(MaxPoolGradShape, form, std::nullopt),
      .gradient = by_way_of(grad_grad),
      .on_host = window,
  };
  if (form.spatial_rank == 3) {
    to_winners.inputs = {"orig_input: TInput", "orig_output: TInput", "grad: T"};
    to_winners.attrs.emplace_back("TInput: floating = float");
  }
  ops.Add(std::move(to_winners));
  ops.Add({
      .name = grad_grad,
      .summary = "Reads grad at the first greatest element of each window.",
      .inputs = with_window({"orig_input: T", "orig_output: T", "grad: T"}),
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(MaxPoolGradShape, form, 2),
      .gradient = by_way_of(grad),
      .on_host = window,
  });
}

void AddArgmaxPoolOps(OpRegistry& ops) {
  const std::vector<std::string> attrs = {
      kMaxPoolTypes,        "Targmax: index = int64", "ksize: list(int)",
      "strides: list(int)", kImplicitPadding,         "include_batch_in_index: bool = false"};
  const auto by_way_of = [](const char* op) {
    return [op](const GradientContext& c) -> Gradients {
      return {{}, WithSameWindow(op, {}, c, {c.input(0), c.upstream(), c.input(2)})};
    };
  };
  ops.Add({
      .name = "MaxPoolWithArgmax",
      .summary = "The greatest element under a sliding window, and its flat position.",
      .inputs = {"input: T"},
      .outputs = {"output: T", "argmax: Targmax"},
      .attrs = attrs,
      .shape = std::bind_front(PoolShape, PoolForm()),
      .gradient = [](const GradientContext& c) -> Gradients {
        return {WithSameWindow("MaxPoolGradWithArgmax", {}, c,
                               {c.input(0), c.upstream(), c.output(1)})};
      },
      .cost = PoolCost,
  });
  ops.Add({
      .name = "MaxPoolGradWithArgmax",
      .summary = "Sends each gradient to the position that argmax gives.",
      .inputs = {"input: T", "grad: T", "argmax: Targmax"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(MaxPoolGradShape, PoolForm(), std::nullopt),
      .gradient = by_way_of("MaxPoolGradGradWithArgmax"),
  });
  ops.Add({
      .name = "MaxPoolGradGradWithArgmax",
      .summary = "Reads grad at the positions that argmax gives.",
      .inputs = {"input: T", "grad: T", "argmax: Targmax"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(MaxPoolGradShape, PoolForm(), 1),
      .gradient = by_way_of("MaxPoolGradWithArgmax"),
  });
}

void AddAvgPoolOps(OpRegistry& ops, const std::string& pool, PoolForm form) {
  const std::string grad = pool + "Grad";
  const std::vector<std::string> attrs = PoolAttrs(form, {"T: floating", kImplicitPadding});
  ops.Add({
      .name = pool,
      .summary = "The mean under a sliding window. Padding does not count.",
      .inputs = {"value: T"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(PoolShape, form),
      .gradient = [=](const GradientContext& c) -> Gradients {
        return {WithSameWindow(grad, form, c, {ShapeOf(c.input(0)), c.upstream()})};
      },
      .cost = PoolCost,
  });
  ops.Add({
      .name = grad,
      .summary = "Shares each gradient out among the elements of its window.",
      .inputs = {"orig_input_shape: int32", "grad: T"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = std::bind_front(AvgPoolGradShape, form),
      .gradient = [=](const GradientContext& c) -> Gradients {
        return {{}, WithSameWindow(pool, form, c, {c.upstream()})};
      },
      .on_host = {"orig_input_shape"},
  });
}

absl::Status PatchesShape(int spatial_rank, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0, spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const Window window, ResolveWindow(WindowSettings(c.attrs()), input));
  Dim depth = input.channels;
  for (const WindowAxis& axis : window) depth = MultiplyDims(depth, axis.window_size);
  return c.set_output(0, ImagesShape(c, {input.batch, OutputSizes(window), depth}));
}

Gradients PatchesGradient(const GradientContext& c) {
  const Attrs window = AttrsNamed(c, {"ksizes", "strides", "rates", "padding"});
  // Padding comes out as position -1, which is left out of the sums.
  return {GradientOfMove(c.input(0), c.upstream(), [&](const Output& positions) {
    return AddOp(c.output().operation().op(), {positions + 1}, window).output() - 1;
  })};
}

}  // namespace

void RegisterPoolingOps(OpRegistry& ops) {
  AddMaxPoolOps(
      ops, "MaxPool", "MaxPoolGrad", "MaxPoolGradGrad", {},
      {kMaxPoolTypes, "padding: {SAME, VALID, EXPLICIT}", "explicit_paddings: list(int) = []"});
  AddMaxPoolOps(ops, "MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2", {.has_window_inputs = true},
                {kMaxPoolTypes, kImplicitPadding});
  AddMaxPoolOps(ops, "MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad", {.spatial_rank = 3},
                {"T: floating = float", kImplicitPadding});
  AddArgmaxPoolOps(ops);
  AddAvgPoolOps(ops, "AvgPool", {});
  AddAvgPoolOps(ops, "AvgPool3D", {.spatial_rank = 3});
  ops.Add({
      .name = "ExtractImagePatches",
      .summary = "Lays out all that lies under a sliding window along the channel axis.",
      .inputs = {"images: T"},
      .outputs = {"patches: T"},
      .attrs = {"T: {numeric, complex, bool}", "ksizes: list(int)", "strides: list(int)",
                "rates: list(int)", kImplicitPadding},
      .shape = std::bind_front(PatchesShape, /*spatial_rank=*/2),
      .gradient = PatchesGradient,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ExtractVolumePatches",
      .summary = "ExtractImagePatches for volumes.",
      .inputs = {"input: T"},
      .outputs = {"patches: T"},
      .attrs = {"T: numeric", "ksizes: list(int)", "strides: list(int)", kImplicitPadding},
      .shape = std::bind_front(PatchesShape, /*spatial_rank=*/3),
      .gradient = PatchesGradient,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
