// Greyscale dilation and its gradients. They compute in int64 or float64.
#include <limits>

#include "core/geometry/window.h"
#include "core/threads/run_limits.h"
#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// The elements of the input and of the filter that have the greatest sum in one window.
template <typename T>
struct Peak {
  T sum;
  int64_t in_input = -1;  // If the window sees only padding.
  int64_t in_filter = -1;
};

template <typename T>
T WrappingSum(T a, T b) {
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  return static_cast<T>(static_cast<Sum>(a) + static_cast<Sum>(b));
}

// For the element at `offset` in the result of the dilation.
template <typename T>
Peak<T> PeakAt(const Tensor& input, const Tensor& filter, const Window& window, int64_t offset,
               T lowest) {
  const WindowAxis& down = window[0];
  const WindowAxis& across = window[1];
  const int64_t channels = input.dim(3);
  const int64_t channel = offset % channels;
  const int64_t line = offset / channels / across.output_size;
  const int64_t top = (line % down.output_size * down.stride) - down.padding_before;
  const int64_t left =
      (offset / channels % across.output_size * across.stride) - across.padding_before;
  Peak<T> peak = {.sum = lowest};
  for (int64_t i = 0; i < down.window_size; ++i) {
    const int64_t y = top + (i * down.dilation);
    if (y < 0 || y >= down.input_size) continue;
    const int64_t row = (line / down.output_size * down.input_size) + y;
    for (int64_t j = 0; j < across.window_size; ++j) {
      const int64_t x = left + (j * across.dilation);
      if (x < 0 || x >= across.input_size) continue;
      const int64_t pixel = (((row * across.input_size) + x) * channels) + channel;
      const int64_t tap = (((i * across.window_size) + j) * channels) + channel;
      const T sum = WrappingSum(Elements<T>(input)[pixel], Elements<T>(filter)[tap]);
      if (sum > peak.sum) peak = {sum, pixel, tap};
    }
  }
  return peak;
}

enum class DilationResult : uint8_t { kOutput, kInputGradient, kFilterGradient };

class DilationKernel final : public Kernel {
 public:
  DilationKernel(DilationResult result, const Attrs& attrs) : result_(result), settings_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const DType dtype = OutputType(c, 0);
    SLUICE_ASSIGN_OR_RETURN(const Tensor result,
                            IsInteger(dtype) ? Dilate<int64_t>(c) : Dilate<double>(c));
    return SetOutput(c, 0, result.Cast(dtype));
  }

 private:
  template <typename T>
  absl::StatusOr<Tensor> Dilate(const KernelContext& c) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor input, c.input(0).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(const Tensor filter, c.input(1).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(kDTypeOf<T>, c.output_shape(0)));
    SLUICE_ASSIGN_OR_RETURN(const Window window,
                            ResolveWindow(settings_, ImageDims::From(input.shape().dims(), false),
                                          {filter.dim(0), filter.dim(1)}));
    T lowest = 0;
    VisitDType(OutputType(c, 0), kNumericTypes, [&]<typename Element>() {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): an int8 is a number.
      lowest = static_cast<T>(static_cast<Wide<Element>>(std::numeric_limits<Element>::lowest()));
    });
    T* const out = MutableElements<T>(result);
    if (result_ == DilationResult::kOutput) {
      const int64_t cost = 4 * filter.dim(0) * filter.dim(1);
      c.ParallelFor(result.size(), cost, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) out[i] = PeakAt(input, filter, window, i, lowest).sum;
      });
      return result;
    }
    SLUICE_ASSIGN_OR_RETURN(const Tensor upstream, c.input(2).Cast(kDTypeOf<T>));
    for (int64_t i = 0; i < upstream.size(); ++i) {
      if (i % 4096 == 0) SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      const Peak<T> peak = PeakAt(input, filter, window, i, lowest);
      const int64_t at = result_ == DilationResult::kInputGradient ? peak.in_input : peak.in_filter;
      if (at >= 0) out[at] = WrappingSum(out[at], Elements<T>(upstream)[i]);
    }
    return result;
  }

  DilationResult result_;
  WindowSettings settings_;
};

}  // namespace

void RegisterDilationKernels(KernelRegistry& kernels) {
  for (const auto& [op, result] : {std::pair{"Dilation2D", DilationResult::kOutput},
                                   {"Dilation2DBackpropInput", DilationResult::kInputGradient},
                                   {"Dilation2DBackpropFilter", DilationResult::kFilterGradient}}) {
    kernels.Add(op, {}, FactoryOf<DilationKernel>(result));
  }
}

}  // namespace sluice::internal
