// Kernels that slide a window over each plane of [batch, channels, ...].
#include <array>
#include <atomic>
#include <cstring>
#include <limits>

#include "core/geometry/plane_window.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"
#include "kernels/window/stencil.h"

namespace sluice::internal {
namespace {

// The stencil loops run along channels, so a few planes at a time become the channels of one image.
template <typename T>
class Pool2DKernel final : public Kernel {
 public:
  explicit Pool2DKernel(const Attrs& attrs)
      : is_maximum_(attrs.get<std::string>("mode") == "max"),
        fold_(FindLoop<StencilLoop>(is_maximum_ ? "Max" : "WeightedSum", kDTypeOf<T>)),
        transpose_(FindLoop<TransposeLoop>("Transpose", kDTypeOf<T>)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
    if (y->size() == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const Window window, PlaneWindow(AttrsOf(c), x.shape()));
    SLUICE_ASSIGN_OR_RETURN(const Stencil stencil, Stencil::Create(1, window));
    const int64_t planes = x.dim(0) * x.dim(1);
    const int64_t area = x.size() / planes;
    const int64_t pooled_area = y->size() / planes;
    std::array<T, kPlanesAtOnce> shares = {};
    shares.fill(1 / static_cast<T>(window[0].window_size * window[1].window_size));
    T* const ys = MutableElements<T>(*y);

    std::atomic<bool> has_memory = true;
    const auto pool_planes = [&](int64_t begin, int64_t end) {
      absl::StatusOr<Tensor> scratch =
          Tensor::Allocate(x.dtype(), {std::min(planes, kPlanesAtOnce), area + pooled_area});
      if (!scratch.ok()) has_memory = false;
      for (int64_t group = begin; scratch.ok() && group < end; ++group) {
        const int64_t first = group * kPlanesAtOnce;
        const int64_t count = std::min(kPlanesAtOnce, planes - first);
        T* const image = MutableElements<T>(*scratch);
        T* const pooled = image + (count * area);
        transpose_.run(Elements<T>(x) + (first * area), area, image, count, count, area);
        Pool(stencil, {count, image, shares.data(), pooled});
        transpose_.run(pooled, count, ys + (first * pooled_area), pooled_area, pooled_area, count);
      }
    };
    c.ParallelFor(DivideRoundingUp(planes, kPlanesAtOnce), kPlanesAtOnce * (area + pooled_area),
                  pool_planes);
    return has_memory ? absl::OkStatus() : absl::ResourceExhaustedError("out of memory");
  }

 private:
  static constexpr int64_t kPlanesAtOnce = 16;

  void Pool(const Stencil& stencil, const StencilOperands& operands) const {
    std::vector<Tap> taps;
    stencil.ForEachRun(0, stencil.num_lines(), [&](PixelRun run) {
      if (is_maximum_ && run.num_taps == 0) {
        std::fill_n(static_cast<T*>(operands.result) + (run.result * operands.channels),
                    run.count * operands.channels, std::numeric_limits<T>::lowest());
        return;
      }
      // All taps have the first weight. A sum that was divided afterwards could overflow.
      taps.assign(run.taps, run.taps + run.num_taps);
      for (Tap& tap : taps) tap.weight = 0;
      run.taps = taps.data();
      fold_.run(operands, run);
    });
  }

  bool is_maximum_;
  StencilLoop fold_;
  TransposeLoop transpose_;
};

// Copies the runs of kLength elements at `starts`, end to end.
template <typename T, int kLength>
void CopyRuns(const T* from, absl::Span<const int64_t> starts, T* to) {
  for (const int64_t start : starts) {
    std::memcpy(to, from + start, kLength * sizeof(T));
    to += kLength;
  }
}

// With zeros around the planes, every patch has the same layout.
template <typename T>
void CopyPatches(const KernelContext& c, const Tensor& padded, const WindowAxis& down,
                 const WindowAxis& across, Tensor& patches) {
  const int64_t width = padded.dim(-1);
  const int64_t image_size = padded.size() / padded.dim(0);
  constexpr std::array kCopiers = {CopyRuns<T, 1>, CopyRuns<T, 2>, CopyRuns<T, 3>, CopyRuns<T, 4>};
  int64_t length = across.dilation == 1 ? kCopiers.size() : 1;
  while (across.window_size % length != 0) --length;
  std::vector<int64_t> starts;
  for (int64_t plane = 0; plane < image_size; plane += image_size / padded.dim(1)) {
    for (int64_t i = 0; i < down.window_size; ++i) {
      for (int64_t j = 0; j < across.window_size; j += length) {
        starts.push_back(plane + (i * down.dilation * width) + (j * across.dilation));
      }
    }
  }
  const int64_t size = patches.dim(-1);
  T* const to = MutableElements<T>(patches);
  c.ParallelFor(patches.size() / size, size, [&](int64_t begin, int64_t end) {
    for (int64_t patch = begin; patch < end; ++patch) {
      const int64_t line = patch / across.output_size;
      const int64_t corner = (line / down.output_size * image_size) +
                             (line % down.output_size * down.stride * width) +
                             (patch % across.output_size * across.stride);
      kCopiers[length - 1](Elements<T>(padded) + corner, starts, to + (patch * size));
    }
  });
}

absl::Status ImageToColumns(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const patches, c.AllocateOutput(0));
  if (patches->size() == 0) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const Window window, PlaneWindow(AttrsOf(c), c.input(0).shape()));
  Dims pads = {0, 0};
  for (const WindowAxis& axis : window) pads.push_back(axis.padding_before);
  SLUICE_ASSIGN_OR_RETURN(Tensor x, Converted(c, c.input(0), patches->dtype()));
  SLUICE_ASSIGN_OR_RETURN(x, PaddedWithZeros(c, x, pads, pads));
  const WindowAxis down = window.size() == 2 ? window.front() : WindowAxis();
  VisitDType(x.dtype(), kFloatTypes, [&]<typename T>() {
    CopyPatches<std::conditional_t<NarrowFloat<T>, uint16_t, T>>(c, x, down, window.back(),
                                                                 *patches);
  });
  return absl::OkStatus();
}

}  // namespace

void RegisterPlaneKernels(KernelRegistry& kernels) {
  kernels.Add("Pool2D", {}, ForAllFloats<Pool2DKernel>());
  kernels.Add("Im2Col", ImageToColumns);
}

}  // namespace sluice::internal
