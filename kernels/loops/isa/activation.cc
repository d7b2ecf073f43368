// Activations that multiply x by a gate between 0 and 1, and the gates that they use.
#include <cmath>
#include <numbers>

#include "kernels/loops/isa/elementwise.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// The sigmoids of z and of -z, each to its full precision.
template <typename T>
struct Sigmoids {
  explicit Sigmoids(Vector<T> z) {
    Vector<T> power = z > 0 ? -z : z;
    if constexpr (std::is_same_v<T, float>) {
      power = BoundedExp(power);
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

template <typename Activation>
void AddGated(LoopSink& sink, const char* op) {
  AddVectorUnary(sink, op, kFloatTypes, []<typename V>(V x) {
    using T = LaneOf<V>;
    constexpr auto kLinear = static_cast<T>(Activation::kLinear);
    constexpr auto kCubic = static_cast<T>(Activation::kCubic);
    const V slope = kCubic == 0 ? Splat(kLinear) : kLinear + (kCubic * x * x);
    return Gated<T>(x, Sigmoids<T>(x * slope).gate);
  });
}

// x times the share of the normal distribution below it. Doubles have theirs in scalar.cc.
struct GeluErf {
  Vector<float> operator()(Vector<float> x) const {
    const Vector<float> size = Lesser()(Splat(14.0F), Abs(x));
    const Vector<float> tail =
        BoundedExp(-0.5F * size * size) * ScaledErfc(size * (std::numbers::sqrt2_v<float> / 2));
    return Greater()(Vector<float>{}, x) - (0.5F * size * tail);
  }
};

template <typename V>
V HardSigmoid(V x) {
  const V rising = x <= -3 ? V{} : (x + 3) / 6;
  return x >= 3 ? V{} + 1 : rising;
}

}  // namespace

void ListActivationLoops(LoopSink& sink) {
  AddGated<Silu>(sink, "Silu");
  AddGated<Gelu>(sink, "Gelu");
  AddGated<GeluQuick>(sink, "GeluQuick");
  AddVectorUnary(sink, "GeluErf", kFloatsUpToSingle, GeluErf());
  AddVectorUnary(sink, "Sigmoid", kFloatsUpToSingle,
                 [](Vector<float> x) { return Sigmoids<float>(x).gate; });
  AddVectorBinary(sink, "SiluGrad", kFloatTypes, []<typename V>(V dy, V x) {
    using T = LaneOf<V>;
    const Sigmoids<T> of_x(x);
    return dy * Gated<T>(1 + Gated<T>(x, of_x.complement), of_x.gate);
  });
  AddVectorUnary(sink, "Step", kFloatTypes, []<typename V>(V x) { return x > 0 ? V{} + 1 : V{}; });
  AddVectorUnary(sink, "HardSigmoid", kFloatTypes, [](auto x) { return HardSigmoid(x); });
  AddVectorUnary(sink, "HardSwish", kFloatTypes,
                 [](auto x) { return x <= -3 ? 0 : x * HardSigmoid(x); });
}

}  // namespace sluice::internal::SLUICE_ISA
