// Pooling in windows of random sizes: Graham, "Fractional Max-Pooling" (2014).
#include <cmath>
#include <numeric>

#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/philox.h"

namespace sluice::internal {
namespace {

enum class FractionalPool : uint8_t { kMax, kMean };

// The windows of two sizes come in a random order.
void DrawShuffledEdges(int64_t size, const SharedStream& source, absl::Span<int64_t> edges) {
  const absl::Span<int64_t> widths = edges.subspan(1);
  const int64_t count = std::ssize(widths);
  for (int64_t i = 0; i < count; ++i) widths[i] = (size / count) + (i < size % count ? 1 : 0);
  source.Reserve(DivideRoundingUp(count, 4)).Shuffle(widths);
  edges[0] = 0;
  std::partial_sum(edges.begin(), edges.end(), edges.begin());
}

// The edges are evenly spaced from a random start, and rounded up.
void DrawEvenEdges(int64_t size, const SharedStream& source, absl::Span<int64_t> edges) {
  const int64_t count = std::ssize(edges) - 1;
  const double ratio = static_cast<double>(size) / static_cast<double>(count);
  const double narrow = std::floor(ratio);
  // So that neither the first window nor the last is too wide or too narrow.
  const double latest =
      std::min(((narrow + 2) / ratio) - 1,
               ((static_cast<double>(size) + 1 - narrow) / ratio) - static_cast<double>(count - 1));
  const double start = source.Reserve(1).NextDouble() * latest;
  for (int64_t i = 1; i < count; ++i) {
    edges[i] = static_cast<int64_t>(std::ceil(ratio * (static_cast<double>(i) + start))) - 1;
  }
  edges[0] = 0;
  edges[count] = size;
}

class FractionalWindows {
 public:
  // `rows` and `columns` have the edges.
  static absl::StatusOr<FractionalWindows> Create(const Shape& input, const Tensor& rows,
                                                  const Tensor& columns, bool overlap) {
    FractionalWindows windows(input);
    for (const int axis : {1, 2}) {
      const absl::Span<const int64_t> edges = (axis == 1 ? rows : columns).values<int64_t>();
      const int64_t size = input.dim(axis);
      for (size_t i = 0; i + 1 < edges.size(); ++i) {
        const Extent extent = {edges[i],
                               std::min(std::min(edges[i + 1], size) + (overlap ? 1 : 0), size)};
        if (extent.begin < 0 || extent.begin >= extent.end) {
          return InvalidArgument("%s_pooling_sequence has %d and then %d, which is no window in %d",
                                 axis == 1 ? "row" : "col", edges[i], edges[i + 1], size);
        }
        windows.extents_[axis - 1].push_back(extent);
      }
    }
    return windows;
  }

  // Lists where the input has the elements that are pooled into the one at `offset`.
  void List(int64_t offset, std::vector<int64_t>& offsets) const {
    const auto& [down, across] = extents_;
    const int64_t channels = input_.dim(3);
    const int64_t line = offset / channels / std::ssize(across);
    const Extent& ys = down[line % std::ssize(down)];
    const Extent& xs = across[offset / channels % std::ssize(across)];
    offsets.clear();
    for (int64_t y = ys.begin; y < ys.end; ++y) {
      const int64_t row = (line / std::ssize(down) * input_.dim(1)) + y;
      for (int64_t x = xs.begin; x < xs.end; ++x) {
        offsets.push_back((((row * input_.dim(2)) + x) * channels) + (offset % channels));
      }
    }
  }

 private:
  struct Extent {
    int64_t begin;
    int64_t end;
  };

  explicit FractionalWindows(Shape input) : input_(std::move(input)) {}

  Shape input_;
  std::array<std::vector<Extent>, 2> extents_;
};

int64_t OffsetOfGreatest(const std::vector<int64_t>& offsets, const Tensor& values) {
  return std::ranges::max(offsets, {}, [&](int64_t at) { return Elements<double>(values)[at]; });
}

class FractionalPoolKernel final : public RandomKernel {
 public:
  FractionalPoolKernel(FractionalPool pool, const Attrs& attrs)
      : RandomKernel(attrs),
        pool_(pool),
        draw_edges_(attrs.get<bool>("pseudo_random") ? DrawEvenEdges : DrawShuffledEdges),
        overlap_(attrs.get<bool>("overlapping")),
        step_(attrs.get<bool>("deterministic") ? 0 : absl::MakeUint128(1, 0)) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor input, c.input(0).Cast(DType::kDouble));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const rows, c.AllocateOutput(1));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const columns, c.AllocateOutput(2));
    const SharedStream of_call(node_stream().Reserve(step_));
    draw_edges_(input.dim(1), of_call, rows->mutable_values<int64_t>());
    draw_edges_(input.dim(2), of_call, columns->mutable_values<int64_t>());
    SLUICE_ASSIGN_OR_RETURN(const FractionalWindows windows,
                            FractionalWindows::Create(input.shape(), *rows, *columns, overlap_));
    SLUICE_ASSIGN_OR_RETURN(Tensor pooled, Tensor::Allocate(DType::kDouble, c.output_shape(0)));
    auto* const out = MutableElements<double>(pooled);
    c.ParallelFor(pooled.size(), /*cost_per_item=*/64, [&](int64_t begin, int64_t end) {
      std::vector<int64_t> offsets;
      for (int64_t i = begin; i < end; ++i) {
        windows.List(i, offsets);
        if (pool_ == FractionalPool::kMax) offsets = {OffsetOfGreatest(offsets, input)};
        double sum = 0;
        for (const int64_t at : offsets) sum += Elements<double>(input)[at];
        out[i] = sum / static_cast<double>(offsets.size());
      }
    });
    return SetOutput(c, 0, pooled.Cast(OutputType(c, 0)));
  }

 private:
  FractionalPool pool_;
  void (*draw_edges_)(int64_t size, const SharedStream& source, absl::Span<int64_t> edges);
  bool overlap_;
  absl::uint128 step_;  // From the stream of one call to that of the next.
};

template <FractionalPool kPool>
absl::Status SpreadOverWindows(KernelContext& c) {
  const int gradient = c.num_inputs() - 3;
  SLUICE_ASSIGN_OR_RETURN(const Tensor input, c.input(0).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(const Tensor upstream, c.input(gradient).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(Tensor sums, Tensor::Zeros(DType::kDouble, c.output_shape(0)));
  SLUICE_ASSIGN_OR_RETURN(
      const FractionalWindows windows,
      FractionalWindows::Create(sums.shape(), c.input(gradient + 1), c.input(gradient + 2),
                                AttrOf<bool>(c, "overlapping")));
  auto* const out = MutableElements<double>(sums);
  std::vector<int64_t> offsets;
  for (int64_t i = 0; i < upstream.size(); ++i) {
    windows.List(i, offsets);
    if (kPool == FractionalPool::kMax) offsets = {OffsetOfGreatest(offsets, input)};
    const double share = Elements<double>(upstream)[i] / static_cast<double>(offsets.size());
    for (const int64_t at : offsets) out[at] += share;
  }
  return SetOutput(c, 0, sums.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterFractionalPoolKernels(KernelRegistry& kernels) {
  kernels.Add("FractionalMaxPool", {}, FactoryOf<FractionalPoolKernel>(FractionalPool::kMax));
  kernels.Add("FractionalAvgPool", {}, FactoryOf<FractionalPoolKernel>(FractionalPool::kMean));
  kernels.Add("FractionalMaxPoolGrad", SpreadOverWindows<FractionalPool::kMax>);
  kernels.Add("FractionalAvgPoolGrad", SpreadOverWindows<FractionalPool::kMean>);
}

}  // namespace sluice::internal
