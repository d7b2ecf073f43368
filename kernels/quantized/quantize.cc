// Turning floats into quantized integers, and back. The order of the operations and their
// precision are TensorFlow's, since they decide which way a value between two levels goes.
#include <cmath>
#include <limits>

#include "core/tensor/quantized_types.h"
#include "kernels/quantized/channels.h"
#include "kernels/quantized/registration.h"

namespace sluice::internal {
namespace {

enum class QuantizeMode : uint8_t {
  kMinCombined,  // The range is spread over all the integers.
  kMinFirst,     // The same, but moved so that 0 is a level.
  kScaled,       // 0 stays 0.
};

struct FloatRange {
  float min;
  float max;
};

// The integers of a quantized dtype, and how a node maps floats onto them.
struct QuantizedLevels {
  explicit QuantizedLevels(const Attrs& attrs) : axis(attrs.get<int64_t>("axis")) {
    VisitDType(StoredAs(attrs.get<DType>("T")), kIntegerTypes, [&]<typename T>() {
      first = static_cast<double>(std::numeric_limits<T>::min());
      last = static_cast<double>(std::numeric_limits<T>::max());
    });
    const auto name = attrs.get<std::string>("mode");
    if (name == "MIN_FIRST") mode = QuantizeMode::kMinFirst;
    if (name == "SCALED") mode = QuantizeMode::kScaled;
    if (mode == QuantizeMode::kScaled && attrs.get<bool>("narrow_range")) ++first;
  }

  int64_t axis;
  QuantizeMode mode = QuantizeMode::kMinCombined;
  double first = 0;
  double last = 0;
};

class QuantizeKernel final : public Kernel {
 public:
  explicit QuantizeKernel(const Attrs& attrs)
      : levels_(attrs),
        least_width_(attrs.get<float>("ensure_minimum_range")),
        rounds_to_even_(attrs.get<std::string>("round_mode") == "HALF_TO_EVEN") {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(DType::kDouble, c.output_shape(0)));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const mins, c.AllocateOutput(1));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const maxes, c.AllocateOutput(2));
    const auto* const x = Elements<float>(c.input(0));
    auto* const y = MutableElements<double>(whole);
    const RangeChannels channels(c.input(0), levels_.axis);
    for (int64_t i = 0; i < channels.size(); ++i) {
      FloatRange range = {Elements<float>(c.input(1))[i], Elements<float>(c.input(2))[i]};
      SLUICE_RETURN_IF_ERROR(CheckRangeOrder(range.min, range.max));
      const float scale = Fit(range);
      channels.ForEachIn(i, [&](int64_t at) {
        y[at] = std::clamp<double>(LevelOf(x[at], range, scale), levels_.first, levels_.last);
      });
      MutableElements<float>(*mins)[i] = range.min;
      MutableElements<float>(*maxes)[i] = range.max;
    }
    return SetOutput(c, 0, whole.Cast(OutputType(c, 0)));
  }

 private:
  // Widens the range to hold 0 and to suit the mode. Returns the levels that a unit of it has.
  float Fit(FloatRange& range) const {
    const float width = std::max({1.0F, std::abs(range.min), std::abs(range.max)}) * least_width_;
    range.min = std::min(range.min, 0.0F);
    range.max = std::max({range.max, range.min + width, 0.0F});
    if (levels_.mode != QuantizeMode::kScaled) {
      const float span = range.max - range.min;
      return span > 0 ? static_cast<float>((levels_.last - levels_.first) / span) : 0;
    }
    const auto first = static_cast<float>(levels_.first);
    const auto last = static_cast<float>(levels_.last);
    constexpr float kAny = std::numeric_limits<float>::max();
    const float scale = std::min(first * range.min > 0 ? first / range.min : kAny,
                                 last * range.max > 0 ? last / range.max : kAny);
    range = {first / scale, last / scale};
    return scale;
  }

  float LevelOf(float x, const FloatRange& range, float scale) const {
    const auto first = static_cast<float>(levels_.first);
    if (levels_.mode == QuantizeMode::kMinFirst) {
      return std::round(x * scale) - (std::round(range.min * scale) - first);
    }
    x = std::max(std::min(x, range.max), range.min);
    if (levels_.mode == QuantizeMode::kScaled) {
      return rounds_to_even_ ? std::rint(x * scale) : std::round(x * scale);
    }
    const float level = ((x - range.min) * scale) + first;
    return first < 0 ? std::round(level) : std::trunc(level + 0.5F);
  }

  QuantizedLevels levels_;
  float least_width_;
  bool rounds_to_even_;
};

class DequantizeKernel final : public Kernel {
 public:
  explicit DequantizeKernel(const Attrs& attrs) : levels_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor values, c.input(0).Cast(DType::kFloat));
    auto* const y = MutableElements<float>(values);
    const RangeChannels channels(values, levels_.axis);
    for (int64_t i = 0; i < channels.size(); ++i) {
      const Line line = LineFor({Elements<float>(c.input(1))[i], Elements<float>(c.input(2))[i]});
      channels.ForEachIn(
          i, [&](int64_t at) { y[at] = ((y[at] - line.level) * line.step) + line.value; });
    }
    return SetOutput(c, 0, values.Cast(OutputType(c, 0)));
  }

 private:
  // One level with the value that it stands for, and the step from each level to the next.
  struct Line {
    float level;
    float value;
    float step;
  };

  Line LineFor(const FloatRange& range) const {
    const auto first = static_cast<float>(levels_.first);
    const auto last = static_cast<float>(levels_.last);
    if (levels_.mode == QuantizeMode::kScaled) {
      const bool is_signed = first < 0;
      return {0, 0, is_signed ? std::max(range.min / first, range.max / last) : range.max / last};
    }
    const float step = (range.max - range.min) / (last - first);
    if (levels_.mode == QuantizeMode::kMinCombined || step == 0) return {first, range.min, step};
    return {first, std::round(range.min / step) * step, step};
  }

  QuantizedLevels levels_;
};

}  // namespace

void RegisterQuantizeKernels(KernelRegistry& kernels) {
  kernels.Add<QuantizeKernel>("QuantizeV2");
  kernels.Add<DequantizeKernel>("Dequantize");
}

}  // namespace sluice::internal
