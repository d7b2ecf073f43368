// Kernels that flip, rotate or reflect a tensor along its axes.
#include <ranges>

#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {
namespace {

// The layout of the same block, read backwards along an axis on which it has `size`.
Layout Flipped(Layout layout, int axis, Dim size) {
  layout.offset += (size - 1) * layout.strides[axis];
  layout.strides[axis] = -layout.strides[axis];
  return layout;
}

// The layout of what lies `count` steps further along an axis.
Layout Advanced(Layout layout, int axis, Dim count) {
  layout.offset += count * layout.strides[axis];
  return layout;
}

Dims WithSize(Dims block, int axis, Dim size) {
  block[axis] = size;
  return block;
}

absl::Status ReverseAlong(KernelContext& c, const AxisSet& axes) {
  const Tensor& x = c.input(0);
  Layout layout = BlockOf(x.shape().dims());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axes[axis]) layout = Flipped(std::move(layout), axis, x.dim(axis));
  }
  return SetOutput(c, 0, ReadBlock(c, x.shape().dims(), x, layout, x.shape()));
}

absl::Status ReverseFlagged(KernelContext& c) {
  AxisSet axes;
  for (int axis = 0; axis < c.input(0).rank(); ++axis)
    axes[axis] = Elements<bool>(c.input(1))[axis];
  return ReverseAlong(c, axes);
}

absl::Status ReverseListed(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(ToDims(c.input(1)), c.input(0).rank()));
  return ReverseAlong(c, axes);
}

class ReverseSequenceKernel final : public Kernel {
 public:
  explicit ReverseSequenceKernel(const Attrs& attrs)
      : time_axis_(attrs.get<int64_t>("seq_dim")), batch_axis_(attrs.get<int64_t>("batch_dim")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const int time, NormalizeAxis(time_axis_, x.rank()));
    SLUICE_ASSIGN_OR_RETURN(const int batch, NormalizeAxis(batch_axis_, x.rank()));
    SLUICE_ASSIGN_OR_RETURN(const Indices lengths, Indices::FromInput(c, 1, x.dim(time) + 1));
    SLUICE_ASSIGN_OR_RETURN(Tensor reversed, x.Clone());
    const Dims sequence = WithSize(x.shape().dims(), batch, 1);
    for (int64_t i = 0; i < lengths.size(); ++i) {
      const Layout place = Advanced(BlockOf(x.shape().dims()), batch, i);
      CopyBlock(c, WithSize(sequence, time, lengths[i]), x, Flipped(place, time, lengths[i]),
                reversed, place);
    }
    return SetOutput(c, 0, std::move(reversed));
  }

 private:
  int64_t time_axis_;
  int64_t batch_axis_;
};

absl::Status RollInput(KernelContext& c) {
  Tensor x = c.TakeInput(0);
  const Dims dims = x.shape().dims();
  const Layout whole = BlockOf(dims);
  const Integers shifts(c.input(1));
  const Integers axes(c.input(2));
  for (int64_t i = 0; i < axes.size() && x.size() > 0; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], x.rank()));
    const Dim wrapped = ((shifts[i] % dims[axis]) + dims[axis]) % dims[axis];
    const Dim rest = dims[axis] - wrapped;
    SLUICE_ASSIGN_OR_RETURN(Tensor rolled, Tensor::Allocate(x.dtype(), x.shape()));
    CopyBlock(c, WithSize(dims, axis, rest), x, whole, rolled, Advanced(whole, axis, wrapped));
    CopyBlock(c, WithSize(dims, axis, wrapped), x, Advanced(whole, axis, rest), rolled, whole);
    x = std::move(rolled);
  }
  return SetOutput(c, 0, std::move(x));
}

// A block of a padded tensor that is the mirror image of another.
struct Reflection {
  Dims block;
  Layout original;
  Layout image;
};

// How a tensor lies within its padded form.
struct MirrorPlan {
  MirrorPlan(const Shape& core, const Shape& padded, const Tensor& paddings, bool repeats_edge)
      : inside(BlockOf(padded.dims())) {
    const Integers amounts(paddings);
    const auto before = [&](int64_t axis) { return amounts[2 * axis]; };
    for (int axis = 0; axis < core.rank(); ++axis) inside = Advanced(inside, axis, before(axis));

    // What has been filled grows along one axis after another.
    const Dim gap = repeats_edge ? 0 : 1;
    Dims filled = core.dims();
    Layout corner = inside;
    for (int axis = 0; axis < core.rank(); ++axis) {
      const auto add = [&](Dim width, Dim from, Dim to) {
        reflections.push_back({WithSize(filled, axis, width), Advanced(corner, axis, from),
                               Flipped(Advanced(corner, axis, to), axis, width)});
      };
      const Dim after = padded.dim(axis) - core.dim(axis) - before(axis);
      add(before(axis), gap, -before(axis));
      add(after, core.dim(axis) - gap - after, core.dim(axis));
      corner = Advanced(corner, axis, -before(axis));
      filled[axis] = padded.dim(axis);
    }
  }

  Layout inside;
  std::vector<Reflection> reflections;  // Each may reflect the images that come before it.
};

bool RepeatsEdge(const Attrs& attrs) { return attrs.get<std::string>("mode") == "SYMMETRIC"; }

class MirrorPadKernel final : public Kernel {
 public:
  explicit MirrorPadKernel(const Attrs& attrs) : repeats_edge_(RepeatsEdge(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(Tensor* const padded, c.AllocateOutput(0));
    const MirrorPlan plan(x.shape(), padded->shape(), c.input(1), repeats_edge_);
    CopyBlock(c, x.shape().dims(), x, BlockOf(x.shape().dims()), *padded, plan.inside);
    for (const auto& [block, original, image] : plan.reflections) {
      CopyBlock(c, block, *padded, original, *padded, image);
    }
    return absl::OkStatus();
  }

 private:
  bool repeats_edge_;
};

class MirrorPadGradKernel final : public Kernel {
 public:
  explicit MirrorPadGradKernel(const Attrs& attrs)
      : repeats_edge_(RepeatsEdge(attrs)),
        add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor sums, c.input(0).Clone());
    const Shape& core = c.output_shape(0);
    const MirrorPlan plan(core, sums.shape(), c.input(1), repeats_edge_);
    for (const auto& [block, original, image] : std::views::reverse(plan.reflections)) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor images, ReadBlock(c, block, sums, image, Shape(block)));
      SLUICE_ASSIGN_OR_RETURN(Tensor both, ReadBlock(c, block, sums, original, Shape(block)));
      add_.run(both.data(), 1, images.data(), 1, both.mutable_data(), both.size());
      CopyBlock(c, block, both, BlockOf(block), sums, original);
    }
    return SetOutput(c, 0, ReadBlock(c, core.dims(), sums, plan.inside, core));
  }

 private:
  bool repeats_edge_;
  BinaryLoop add_;
};

}  // namespace

void RegisterReverseKernels(KernelRegistry& kernels) {
  kernels.Add("Reverse", ReverseFlagged);
  kernels.Add("ReverseV2", ReverseListed);
  kernels.Add<ReverseSequenceKernel>("ReverseSequence");
  kernels.Add("Roll", RollInput);
  kernels.Add<MirrorPadKernel>("MirrorPad");
  kernels.Add<MirrorPadGradKernel>("MirrorPadGrad");
}

}  // namespace sluice::internal
