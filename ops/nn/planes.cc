// Ops that slide a window over each plane of [batch, channels, ...].

#include "core/geometry/plane_window.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Window> WindowOverInput(const ShapeContext& c, int least_axes) {
  const int axes = static_cast<int>(c.attr<std::vector<int64_t>>("ksize").size());
  if (axes < least_axes || axes > 2) {
    return InvalidArgument("ksize has %d entries, but must be [height, width]%s", axes,
                           least_axes == 1 ? " or [width]" : "");
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(axes + 2)));
  return PlaneWindow(c.attrs(), x);
}

absl::Status Pool2DShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Window window, WindowOverInput(c, 2));
  const PartialShape& x = c.input(0);
  return c.set_output(0, PartialShape(JoinDims({{x.dim(0), x.dim(1)}, OutputSizes(window)})));
}

absl::Status Im2ColShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Window window, WindowOverInput(c, 1));
  Dim patch = c.input(0).dim(1);
  for (const WindowAxis& axis : window) patch = MultiplyDims(patch, axis.window_size);
  return c.set_output(0,
                      PartialShape(JoinDims({{c.input(0).dim(0)}, OutputSizes(window), {patch}})));
}

// Where in a tensor each element of its patches comes from, or -1 for padding.
Output SourcesOfPatches(const GradientContext& c, const Output& positions) {
  Attrs attrs = {{"out_type", DType::kDouble}, {"dilations", std::vector<int64_t>{1, 1}}};
  for (const char* name : {"ksize", "strides", "pads", "dilations"}) {
    if (const AttrValue* list = c.attrs().Find(name)) attrs.Set(name, *list);
  }
  return Cast(Apply("Im2Col", {Cast(positions + 1, DType::kDouble)}, attrs), DType::kInt32) - 1;
}

Gradients Im2ColGradient(const GradientContext& c) {
  return {GradientOfMove(c.input(0), Cast(c.upstream(), c.input(0).dtype()),
                         [&](const Output& positions) { return SourcesOfPatches(c, positions); })};
}

Gradients Pool2DGradient(const GradientContext& c) {
  const Output x = c.input(0);
  const auto ksize = c.attr<std::vector<int64_t>>("ksize");
  const int64_t area = ksize[0] * ksize[1];
  const std::vector<Output> sizes = Unpack(ShapeOf(x), 4);
  const Output planes =
      Reshape(Range(c.graph(), 0, SizeOf(x)), Pack({sizes[0] * sizes[1], 1, sizes[2], sizes[3]}));
  Output sources = Reshape(SourcesOfPatches(c, planes), {-1, area});
  Output shares = Reshape(c.upstream(), {-1});
  if (c.attr<std::string>("mode") == "avg") {
    shares = Tile(ExpandDims(shares / area, 1), {1, area});
  } else {
    const Output padding =
        Cast(Fill(c.graph(), {1}, -std::numeric_limits<double>::infinity()), x.dtype());
    const Output winners = ArgMax(Gather(Concat({padding, Reshape(x, {-1})}, 0), sources + 1));
    sources = Apply("GatherV2", {sources, winners, 1}, {{"batch_dims", 1}});
  }
  return {Reshape(UnsortedSegmentSum(shares, sources, SizeOf(x)), ShapeOf(x))};
}

}  // namespace

void RegisterPlaneOps(OpRegistry& ops) {
  ops.Add({
      .name = "Pool2D",
      .summary = "Pools NCHW images. An average counts the padding, and a maximum skips it.",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: floating", "mode: {avg, max}", "ksize: list(int)", "strides: list(int)",
                "pads: list(int)"},
      .shape = Pool2DShape,
      .gradient = Pool2DGradient,
      .cost = PoolCost,
  });
  ops.Add({
      .name = "Im2Col",
      .summary = "The windows of NCHW or NCW images, each along the last axis, channel slowest.",
      .inputs = {"x: T"},
      .outputs = {"y: out_type"},
      .attrs = {"T: floating", "out_type: floating = float", "ksize: list(int)",
                "strides: list(int)", "pads: list(int)", "dilations: list(int)"},
      .shape = Im2ColShape,
      .gradient = Im2ColGradient,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
