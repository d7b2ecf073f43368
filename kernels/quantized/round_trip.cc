// Rounding floats to what quantizing and dequantizing would leave of them.
#include <cmath>
#include <limits>

#include "kernels/quantized/channels.h"
#include "kernels/quantized/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

template <typename T>
class RoundTripKernel final : public Kernel {
 public:
  explicit RoundTripKernel(const Attrs& attrs)
      : axis_(attrs.get<int64_t>("axis", -1)),
        bits_(attrs.get<int64_t>("num_bits")),
        given_range_(attrs.get<float>("input_min"), attrs.get<float>("input_max")),
        has_range_(attrs.get<bool>("range_given")),
        is_signed_(attrs.get<bool>("signed_input")),
        is_narrow_(attrs.get<bool>("narrow_range")),
        rounds_up_(attrs.get<std::string>("round_mode") == "HALF_UP") {}

  absl::Status Compute(KernelContext& c) const override {
    const int64_t bits = c.num_inputs() > 3 ? ToInteger(c.input(3)) : bits_;
    if (const int most = is_signed_ ? 61 : 62; bits < 1 || bits > most) {
      return InvalidArgument("num_bits is %d, but must be from 1 to %d", bits, most);
    }
    const T count = std::exp2(static_cast<T>(bits));
    const T first = is_signed_ ? (is_narrow_ ? 1 : 0) - (count / 2) : 0;
    const T last = (is_signed_ ? count / 2 : count) - 1;
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    if (output->size() == 0) return absl::OkStatus();
    const T* const x = Elements<T>(c.input(0));
    T* const y = MutableElements<T>(*output);
    const RangeChannels channels(*output, axis_);
    for (int64_t i = 0; i < channels.size(); ++i) {
      const Range range = RangeOf(c, channels, i);
      if (has_range_) SLUICE_RETURN_IF_ERROR(CheckRangeOrder(range.first, range.second));
      const Grid grid = GridFor(range, first, last);
      channels.ForEachIn(i, [&](int64_t at) { y[at] = Rounded(x[at], grid); });
    }
    return absl::OkStatus();
  }

 private:
  using Range = std::pair<T, T>;
  struct Grid {
    Range range;
    T levels_per_unit;
    T step;
  };

  Range RangeOf(const KernelContext& c, const RangeChannels& channels, int64_t i) const {
    if (has_range_ && c.num_inputs() == 1) return given_range_;
    if (has_range_) return {Elements<T>(c.input(1))[i], Elements<T>(c.input(2))[i]};
    Range range = {std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest()};
    channels.ForEachIn(i, [&, x = Elements<T>(c.input(0))](int64_t at) {
      range = {std::min(range.first, x[at]), std::max(range.second, x[at])};
    });
    return range;
  }

  // The side that needs the coarser steps sets them, and the other side moves out to its last
  // level.
  static Grid GridFor(const Range& range, T first, T last) {
    const auto [min, max] = range;
    constexpr T kAny = std::numeric_limits<T>::max();
    const T below = first * min > 0 ? first / min : kAny;
    const T above = last * max > 0 ? last / max : kAny;
    if (below < above) return {{min, last * (min / first)}, below, min / first};
    return {{first * (max / last), max}, above, max / last};
  }

  T Rounded(T x, const Grid& grid) const {
    if (has_range_) x = std::max(std::min(x, grid.range.second), grid.range.first);
    const T level = x * grid.levels_per_unit;
    return (rounds_up_ ? std::floor(level + T{0.5}) : std::rint(level)) * grid.step;
  }

  int64_t axis_;
  int64_t bits_;
  Range given_range_;
  bool has_range_;
  bool is_signed_;
  bool is_narrow_;
  bool rounds_up_;
};

template <typename T>
class WithinRangeKernel final : public Kernel {
 public:
  explicit WithinRangeKernel(const Attrs& attrs) : axis_(attrs.get<int64_t>("axis")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    const T* const dy = Elements<T>(c.input(0));
    const T* const x = Elements<T>(c.input(1));
    T* const dx = MutableElements<T>(*output);
    const RangeChannels channels(*output, axis_);
    for (int64_t i = 0; i < channels.size(); ++i) {
      const T min = Elements<T>(c.input(2))[i];
      const T max = Elements<T>(c.input(3))[i];
      channels.ForEachIn(i,
                         [&](int64_t at) { dx[at] = x[at] >= min && x[at] <= max ? dy[at] : 0; });
    }
    SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, Tensor::Zeros(kDTypeOf<T>, c.output_shape(1))));
    return SetOutput(c, 2, Tensor::Zeros(kDTypeOf<T>, c.output_shape(2)));
  }

 private:
  int64_t axis_;
};

}  // namespace

void RegisterRoundTripKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2", "V3", "V4"}) {
    kernels.Add("QuantizeAndDequantize" + version, {}, ForAllFloats<RoundTripKernel>());
  }
  kernels.Add("QuantizeAndDequantizeV4Grad", {}, ForAllFloats<WithinRangeKernel>());
}

}  // namespace sluice::internal
