// Activations that multiply x by a gate between 0 and 1, and the gates that they use.
#include <cmath>
#include <numbers>

#include "kernels/loops/isa/elementwise.h"
#include "kernels/loops/isa/exp.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// The sigmoids of z and of -z, each to its full precision.
template <typename T>
struct Sigmoids {
  explicit Sigmoids(Vector<T> z) {
    Vector<T> power = z > 0 ? -z : z;
    if constexpr (std::is_same_v<T, float>) {
      power = ExpOfFloats(power);
    } else {
      for (int i = 0; i < kLanes<T>; ++i) power[i] = std::exp(power[i]);
    }
    const Vector<T> greater = 1 / (1 + power);
    gate = z > 0 ? greater : power * greater;
    complement = z > 0 ? power * greater : greater;
  }

  Vector<T> gate;
  Vector<T> complement;
};

// A shut gate stops even an infinity.
template <typename T>
Vector<T> Gated(Vector<T> x, Vector<T> gate) {
  return gate == 0 ? gate : x * gate;
}

// x * sigmoid(x * (kLinear + kCubic * x * x)).
struct Silu {
  static constexpr double kLinear = 1;
  static constexpr double kCubic = 0;
};
struct GeluQuick {
  static constexpr double kLinear = 1.702;
  static constexpr double kCubic = 0;
};
struct Gelu {
  static constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double kCubic = 0.044715 * kLinear;
};

template <typename T, typename Activation>
[[gnu::flatten]] void MapGated(const void* xs, void* ys, int64_t count) {
  ForEachVector<T>(count, [&](int64_t i, const auto& lanes) {
    const Vector<T> x = lanes.Load(static_cast<const T*>(xs) + i);
    constexpr auto kLinear = static_cast<T>(Activation::kLinear);
    constexpr auto kCubic = static_cast<T>(Activation::kCubic);
    const Vector<T> slope = kCubic == 0 ? Splat(kLinear) : kLinear + (kCubic * x * x);
    lanes.Store(Gated<T>(x, Sigmoids<T>(x * slope).gate), static_cast<T*>(ys) + i);
  });
}

template <typename Activation>
void AddGated(LoopSink& sink, const char* op) {
  AddLoops(sink, op, kFloatTypes,
           []<typename T>() { return LoopFor<T, Wide<T>, MapGated<Wide<T>, Activation>>(); });
}

template <typename T>
[[gnu::flatten]] void BackpropSilu(const void* dys, int64_t dy_step, const void* xs, int64_t x_step,
                                   void* dxs, int64_t count) {
  ForEachVector<T>(count, [&](int64_t i, const auto& lanes) {
    const auto read = [&](const void* operand, int64_t step) {
      const T* const elements = static_cast<const T*>(operand);
      return step == 0 ? Splat(*elements) : lanes.Load(elements + i);
    };
    const Vector<T> x = read(xs, x_step);
    const Sigmoids<T> of_x(x);
    const Vector<T> slope = Gated<T>(1 + Gated<T>(x, of_x.complement), of_x.gate);
    lanes.Store(read(dys, dy_step) * slope, static_cast<T*>(dxs) + i);
  });
}

template <typename T>
T HardSigmoid(T x) {
  const T rising = x <= -3 ? 0 : (x + 3) / 6;
  return x >= 3 ? 1 : rising;
}

}  // namespace

void ListActivationLoops(LoopSink& sink) {
  AddGated<Silu>(sink, "Silu");
  AddGated<Gelu>(sink, "Gelu");
  AddGated<GeluQuick>(sink, "GeluQuick");
  AddLoops(sink, "SiluGrad", kFloatTypes,
           []<typename T>() { return LoopFor<T, Wide<T>, BackpropSilu<Wide<T>>>(); });
  AddUnary(sink, "Step", kFloatTypes, []<typename T>(T x) { return x > 0 ? T{1} : T{0}; });
  AddUnary(sink, "HardSigmoid", kFloatTypes, [](auto x) { return HardSigmoid(x); });
  AddUnary(sink, "HardSwish", kFloatTypes, [](auto x) { return x <= -3 ? 0 : x * HardSigmoid(x); });
}

}  // namespace sluice::internal::SLUICE_ISA
