// Functions of one element.
#include <cmath>
#include <limits>
#include <numbers>

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/loops/isa/elementwise.h"
#include "kernels/loops/isa/exp.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kBlockSize = 16;
template <typename T>
using Block = Eigen::Array<T, kBlockSize, 1>;

// The last block is padded, so an element's result does not depend on where it lies.
template <typename T, typename Fast>
[[gnu::flatten]] void MapByBlocks(const T* in, T* out, int count) {
  int done = 0;
  for (; count - done >= kBlockSize; done += kBlockSize) {
    Block<T>::Map(out + done) = Fast()(Block<T>(Block<T>::Map(in + done)));
  }
  if (done == count) return;
  Block<T> x = Block<T>::Ones();
  for (int i = done; i < count; ++i) x.data()[i - done] = in[i];
  const Block<T> y = Fast()(x);
  for (int i = done; i < count; ++i) out[i] = y.data()[i - done];
}

// Eigen's vector functions go wrong near overflow and at NaN, in ways that differ by instruction
// set. So each is trusted only where `Trusted` says, and the exact function does the rest.
template <typename T, typename Trusted, typename Fast, typename Exact>
void MapBlocks(const void* x, void* y, int64_t count) {
  constexpr int kChunkSize = 32 * kBlockSize;
  for (int64_t done = 0; done < count; done += kChunkSize) {
    const T* const in = static_cast<const T*>(x) + done;
    T* const out = static_cast<T*>(y) + done;
    const auto size = static_cast<int>(Least(kChunkSize, count - done));
    int doubts = 0;
#pragma omp simd reduction(| : doubts)
    for (int i = 0; i < size; ++i) doubts |= Trusted()(in[i]) ? 0 : 1;
    if (doubts == 0) {
      MapByBlocks<T, Fast>(in, out, size);
      continue;
    }
    Several<T, kChunkSize> fast;
    MapByBlocks<T, Fast>(in, fast, size);
    for (int i = 0; i < size; ++i) out[i] = Trusted()(in[i]) ? fast[i] : Exact()(in[i]);
  }
}

template <typename Trusted, typename Fast, typename Exact,
          typename TypeList = decltype(kFloatTypes)>
void AddTranscendental(LoopSink& sink, const char* op, Trusted /*trusted*/, Fast /*fast*/,
                       Exact /*exact*/, TypeList types = {}) {
  AddLoops(sink, op, types, []<typename T>() {
    return LoopFor<T, Wide<T>, MapBlocks<Wide<T>, Trusted, Fast, Exact>>();
  });
}

// exp overflows a little above this, and is denormal a little below its negation.
template <typename T>
constexpr T kExpLimit = std::is_same_v<T, float> ? 87.3 : 708.3;

// For x up to kExpLimit. Masked logits are common, so those that vanish stay off the slow path.
template <typename T>
[[gnu::always_inline]] inline Block<T> Exp(const Block<T>& x) {
  Block<T> y;
  if constexpr (std::is_same_v<T, float>) {
    SLUICE_UNROLL
    for (int i = 0; i < kBlockSize; i += kLanes<T>)
      Store<T>(ExpOfFloats(Load(x.data() + i)), y.data() + i);
  } else {
    y = x.exp();
#pragma omp simd
    for (int i = 0; i < kBlockSize; ++i) {
      y.data()[i] = x.data()[i] < -kExpLimit<T> - 1 ? 0 : y.data()[i];
    }
  }
  return y;
}

// exp(x) - 1 where x is negative, and 0 elsewhere. Below -40 it is -1 to the last bit.
template <typename T>
Block<T> Expm1OfNegatives(const Block<T>& x) {
  return x.min(0).max(-40).expm1();
}

// exp(-x^2), for x from 0 to 16. A rounded square would cost the result as many digits as it has
// before the point, so x is split into a part whose square is exact, and a small rest.
[[gnu::always_inline]] inline Block<float> Gaussian(const Block<float>& x) {
  constexpr float kRounder = 0x1.8p15F;  // To multiples of 1/256.
  const Block<float> head = (x + kRounder) - kRounder;
  const Block<float> r = (head - x) * (head + x);
  const Block<float> rest = (((((((r * (1.0F / 24)) + (1.0F / 6)) * r) + 0.5F) * r) + 1) * r) + 1;
  return Exp<float>(-head.square()) * rest;
}

// For x >= 0, erfc(x) = exp(-x^2) t p(t - 1/2), where t = 1 / (1 + x/2), and p is a least-squares
// fit.
struct ErfcOfFloats {
  Block<float> operator()(const Block<float>& x) const {
    const Block<float> size = x.abs().min(10);
    const Block<float> t = (1 + (0.5F * size)).inverse();
    const Block<float> u = t - 0.5F;
    Block<float> p = (-6.024483661e-02F * u) + 4.911256679e-02F;
    p = (((((p * u) + 9.548262379e-02F) * u) - 1.031614237e-01F) * u) - 1.718704035e-01F;
    p = (((((p * u) + 1.457504462e-01F) * u) + 5.589390973e-01F) * u) + 6.871608289e-01F;
    Block<float> y = Gaussian(size) * t * ((p * u) + 5.107913725e-01F);
#pragma omp simd
    for (int i = 0; i < kBlockSize; ++i)
      y.data()[i] = x.data()[i] < 0 ? 2 - y.data()[i] : y.data()[i];
    return y;
  }
};

// Doubles have theirs in scalar.cc.
void ListErfc(LoopSink& sink) {
  constexpr Types<float, Eigen::half, Eigen::bfloat16> kTypes;
  AddTranscendental(
      sink, "Erfc", [](float x) { return !std::isnan(x); }, ErfcOfFloats(),
      [](float x) { return x; }, kTypes);
  AddTranscendental(
      sink, "GeluErf", [](float x) { return x >= std::numeric_limits<float>::lowest(); },
      [](const Block<float>& x) -> Block<float> {
        return 0.5F * x * ErfcOfFloats()(x * (-std::numbers::sqrt2_v<float> / 2));
      },
      [](float x) { return x < 0 ? 0 : x; }, kTypes);
}

void ListTranscendentals(LoopSink& sink) {
  const auto is_number = [](auto x) { return !std::isnan(x); };
  AddTranscendental(
      sink, "Exp", []<typename T>(T x) { return x <= kExpLimit<T>; },
      []<typename T>(const Block<T>& x) { return Exp(x); }, [](auto x) { return std::exp(x); });
  AddTranscendental(
      sink, "Log", []<typename T>(T x) { return x >= std::numeric_limits<T>::min(); },
      [](const auto& x) { return x.log().eval(); }, [](auto x) { return std::log(x); });
  AddTranscendental(
      sink, "Log1p", [](auto x) { return x > -1; }, [](const auto& x) { return x.log1p().eval(); },
      [](auto x) { return std::log1p(x); });
  AddTranscendental(
      sink, "Tanh", is_number, [](const auto& x) { return x.tanh().eval(); },
      [](auto x) { return std::tanh(x); });
  AddTranscendental(
      sink, "Sigmoid", []<typename T>(T x) { return x >= -kExpLimit<T>; },
      []<typename T>(const Block<T>& x) { return (1 + Exp<T>(-x)).inverse().eval(); },
      [](auto x) { return std::exp(x); });
  AddTranscendental(
      sink, "Softplus", is_number,
      []<typename T>(const Block<T>& x) { return (x.max(0) + Exp<T>(-x.abs()).log1p()).eval(); },
      [](auto x) { return x; });
  AddTranscendental(
      sink, "Elu", is_number,
      []<typename T>(const Block<T>& x) { return (x.max(0) + Expm1OfNegatives(x)).eval(); },
      [](auto x) { return x; });
  AddTranscendental(
      sink, "Selu", is_number,
      []<typename T>(const Block<T>& x) {
        return (T(kSeluScale) * x.max(0) + T(kSeluDepth) * Expm1OfNegatives(x)).eval();
      },
      [](auto x) { return x; });
  // Eigen's polynomial passes through denormals on its way to a tiny result.
  AddTranscendental(
      sink, "Erf", []<typename T>(T x) { return x == 0 || std::abs(x) > T(1e-20); },
      [](const auto& x) { return x.erf().eval(); }, [](auto x) { return std::erf(x); });
}

}  // namespace

void ListUnaryLoops(LoopSink& sink) {
  AddUnary(sink, "Abs", kFloatTypes, [](auto x) { return std::abs(x); });
  AddUnary(sink, "Abs", kSignedIntegerTypes, [](auto x) { return x < 0 ? -x : +x; });
  AddUnary(sink, "Neg", kSignedTypes, [](auto x) { return -x; });
  AddUnary(sink, "Sign", kSignedTypes, []<typename T>(T x) {
    const T unless_positive = x < 0 ? T{-1} : x;
    return x > 0 ? T{1} : unless_positive;
  });
  AddUnary(sink, "Floor", kFloatTypes, [](auto x) { return std::floor(x); });
  AddUnary(sink, "Ceil", kFloatTypes, [](auto x) { return std::ceil(x); });
  AddUnary(sink, "Square", kNumericTypes, [](auto x) { return x * x; });
  AddUnary(sink, "Sqrt", kFloatTypes, [](auto x) { return std::sqrt(x); });
  AddUnary(sink, "Rsqrt", kFloatTypes, [](auto x) { return 1 / std::sqrt(x); });
  for (const char* op : {"Reciprocal", "Inv"}) {
    AddUnary(sink, op, kFloatTypes, [](auto x) { return 1 / x; });
    AddUnary(sink, op, kSignedIntegerTypes, [](auto x) { return x == 0 ? 0 : 1 / x; });
  }
  AddUnary(sink, "Relu", kNumericTypes, []<typename T>(T x) { return x <= 0 ? T{0} : x; });
  AddUnary(sink, "Relu6", kNumericTypes, []<typename T>(T x) {
    const T capped = x > 6 ? T{6} : x;
    return x <= 0 ? T{0} : capped;
  });
  AddUnary(sink, "Softsign", kFloatTypes, [](auto x) { return x / (1 + std::abs(x)); });
  for (const char* op : {"Round", "Rint"}) {
    AddUnary(sink, op, kFloatTypes, [](auto x) { return std::rint(x); });
  }
  AddUnary(sink, "Round", kSignedIntegerTypes, [](auto x) { return x; });
  AddUnary(sink, "LogicalNot", Types<bool>(), [](bool x) { return !x; });
  ListTranscendentals(sink);
  ListErfc(sink);
}

}  // namespace sluice::internal::SLUICE_ISA
