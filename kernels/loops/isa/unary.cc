// Functions of one element.
#include <cmath>
#include <limits>

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/loops/isa/elementwise.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kBlockSize = 16;
template <typename T>
using Block = Eigen::Array<T, kBlockSize, 1>;

// Eigen's vector functions go wrong near overflow and at NaN, in ways that differ by instruction
// set. So each is trusted only where `Trusted` says, and the exact function does the rest.
template <typename T, typename Trusted, typename Fast, typename Exact>
[[gnu::always_inline]] inline void MapBlock(const T* in, T* out, int count) {
  Block<Wide<T>> x = Block<Wide<T>>::Ones();
  for (int i = 0; i < count; ++i) x.data()[i] = Widen(in[i]);
  Block<Wide<T>> y = Fast()(x);
  int trusted = 0;
#pragma omp simd reduction(+ : trusted)
  for (int i = 0; i < kBlockSize; ++i) trusted += Trusted()(x.data()[i]) ? 1 : 0;
  for (int i = 0; trusted < kBlockSize && i < count; ++i) {
    if (!Trusted()(x[i])) y[i] = Exact()(x[i]);
  }
  for (int i = 0; i < count; ++i) out[i] = static_cast<T>(y.data()[i]);
}

// The last block is padded, so an element's result does not depend on where it lies.
template <typename T, typename... Functions>
[[gnu::flatten]] void MapBlocks(const void* x, void* y, int64_t count) {
  const T* in = static_cast<const T*>(x);
  T* out = static_cast<T*>(y);
  int64_t done = 0;
  for (; count - done >= kBlockSize; done += kBlockSize) {
    MapBlock<T, Functions...>(in + done, out + done, kBlockSize);
  }
  if (done < count)
    MapBlock<T, Functions...>(in + done, out + done, static_cast<int>(count - done));
}

template <typename Trusted, typename Fast, typename Exact>
void AddTranscendental(LoopSink& sink, const char* op, Trusted /*trusted*/, Fast /*fast*/,
                       Exact /*exact*/) {
  AddLoops(sink, op, kFloatTypes,
           []<typename T>() { return UnaryLoop{MapBlocks<T, Trusted, Fast, Exact>}; });
}

// exp overflows a little above this, and is denormal a little below its negation.
template <typename T>
constexpr T kExpLimit = std::is_same_v<T, float> ? 87.3 : 708.3;

template <typename T>
Block<T> Exp(const Block<T>& x) {
  Block<T> y = x.exp();
  // Masked logits are common, so those that vanish must stay off the slow path.
#pragma omp simd
  for (int i = 0; i < kBlockSize; ++i)
    y.data()[i] = x.data()[i] < -kExpLimit<T> - 1 ? 0 : y.data()[i];
  return y;
}

// exp(x) - 1 where x is negative, and 0 elsewhere. Below -40 it is -1 to the last bit.
template <typename T>
Block<T> Expm1OfNegatives(const Block<T>& x) {
  return x.min(0).max(-40).expm1();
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
}

}  // namespace sluice::internal::SLUICE_ISA
