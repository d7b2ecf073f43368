// Functions of one element.
#include <cmath>
#include <limits>

#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/loops/isa/elementwise.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// Eigen has the functions that are long to write. It takes a vector as an array.
template <typename T>
using Block = Eigen::Array<T, kLanes<T>, 1>;

// Eigen's functions go wrong near overflow and at NaN, in ways that differ by instruction set. So
// each is trusted only where `Trusted` says, and the exact function does the rest.
template <typename Trusted, typename Fast, typename Exact>
struct Transcendental {
  template <typename V>
  V operator()(V x) const {
    using T = LaneOf<V>;
    Block<T> block;
    Store<T>(x, block.data());
    block = Fast()(block);
    const V y = Load(block.data());
    const Mask<T> is_trusted = Trusted()(x);
    return IsAll<T>(is_trusted) ? y : Mended(x, y, is_trusted);
  }

  template <typename V>
  [[gnu::noinline]] static V Mended(V x, V y, Mask<LaneOf<V>> is_trusted) {
    for (int i = 0; i < kLanes<LaneOf<V>>; ++i) {
      if (is_trusted[i] == 0) y[i] = Exact()(x[i]);
    }
    return y;
  }
};

template <typename Trusted, typename Fast, typename Exact,
          typename TypeList = decltype(kFloatTypes)>
void AddTranscendental(LoopSink& sink, const char* op, Trusted /*trusted*/, Fast /*fast*/,
                       Exact /*exact*/, TypeList types = {}) {
  AddVectorUnary(sink, op, types, Transcendental<Trusted, Fast, Exact>());
}

// exp of a double overflows a little above this, and is denormal a little below its negation.
constexpr double kExpLimit = 708.3;

// For x that does not overflow. Masked logits are common, so those that vanish are done here too.
template <typename T>
Block<T> ExpOfBlock(const Block<T>& x) {
  Block<T> y;
  if constexpr (std::is_same_v<T, float>) {
    Store<T>(BoundedExp(Load(x.data())), y.data());
  } else {
    y = x.exp();
    Store<T>(Load(x.data()) < -kExpLimit - 1 ? Vector<T>{} : Load(y.data()), y.data());
  }
  return y;
}

// exp(x) - 1 where x is negative, and 0 elsewhere. Below -40 it is -1 to the last bit.
template <typename T>
Block<T> Expm1OfNegatives(const Block<T>& x) {
  return x.min(0).max(-40).expm1();
}

void ListExponentials(LoopSink& sink) {
  AddVectorUnary(sink, "Exp", kFloatsUpToSingle, [](Vector<float> x) { return Exp(x); });
  AddTranscendental(
      sink, "Exp", [](auto x) { return x <= kExpLimit; },
      [](const Block<double>& x) { return ExpOfBlock(x); }, [](double x) { return std::exp(x); },
      Types<double>());
  AddTranscendental(
      sink, "Sigmoid", [](auto x) { return x >= -kExpLimit; },
      [](const Block<double>& x) { return (1 + ExpOfBlock<double>(-x)).inverse().eval(); },
      [](double x) { return std::exp(x); }, Types<double>());
  // Doubles have theirs in scalar.cc.
  AddVectorUnary(sink, "Erfc", kFloatsUpToSingle, [](Vector<float> x) { return Erfc(x); });
}

void ListTranscendentals(LoopSink& sink) {
  const auto is_number = [](auto x) { return x == x; };  // NOLINT(misc-redundant-expression)
  const auto itself = [](auto x) { return x; };
  AddTranscendental(
      sink, "Log", []<typename V>(V x) { return x >= std::numeric_limits<LaneOf<V>>::min(); },
      [](const auto& x) { return x.log().eval(); }, [](auto x) { return std::log(x); });
  AddTranscendental(
      sink, "Log1p", [](auto x) { return x > -1; }, [](const auto& x) { return x.log1p().eval(); },
      [](auto x) { return std::log1p(x); });
  AddTranscendental(sink, "Tanh", is_number, [](const auto& x) { return x.tanh().eval(); }, itself);
  AddTranscendental(
      sink, "Softplus", is_number,
      []<typename B>(const B& x) {
        return (x.max(0) + ExpOfBlock<typename B::Scalar>(-x.abs()).log1p()).eval();
      },
      itself);
  AddTranscendental(
      sink, "Elu", is_number,
      []<typename B>(const B& x) {
        return (x.max(0) + Expm1OfNegatives<typename B::Scalar>(x)).eval();
      },
      itself);
  AddTranscendental(
      sink, "Selu", is_number,
      []<typename B>(const B& x) {
        using T = B::Scalar;
        return (T(kSeluScale) * x.max(0) + T(kSeluDepth) * Expm1OfNegatives<T>(x)).eval();
      },
      itself);
  // Eigen's polynomial passes through denormals on its way to a tiny result.
  AddTranscendental(
      sink, "Erf", []<typename V>(V x) { return x == 0 || Abs(x) > LaneOf<V>(1e-20); },
      [](const auto& x) { return x.erf().eval(); }, [](auto x) { return std::erf(x); });
}

}  // namespace

void ListUnaryLoops(LoopSink& sink) {
  AddVectorUnary(sink, "Abs", kFloatTypes, [](auto x) { return Abs(x); });
  AddUnary(sink, "Abs", kSignedIntegerTypes, [](auto x) { return x < 0 ? -x : +x; });
  AddVectorUnary(sink, "Neg", kSignedTypes, [](auto x) { return -x; });
  AddVectorUnary(sink, "Sign", kSignedTypes, []<typename T>(T x) {
    const T unless_positive = x < 0 ? static_cast<T>(T{} - 1) : x;
    return x > 0 ? static_cast<T>(T{} + 1) : unless_positive;
  });
  AddVectorUnary(sink, "Floor", kFloatTypes, [](auto x) { return Floor(x); });
  AddVectorUnary(sink, "Ceil", kFloatTypes, [](auto x) { return Ceil(x); });
  AddVectorUnary(sink, "Square", kNumericTypes, [](auto x) { return x * x; });
  AddVectorUnary(sink, "Sqrt", kFloatTypes, [](auto x) { return Sqrt(x); });
  AddVectorUnary(sink, "Rsqrt", kFloatTypes, [](auto x) { return 1 / Sqrt(x); });
  for (const char* op : {"Reciprocal", "Inv"}) {
    AddVectorUnary(sink, op, kFloatTypes, [](auto x) { return 1 / x; });
    AddUnary(sink, op, kSignedIntegerTypes, [](auto x) { return x == 0 ? 0 : 1 / x; });
  }
  AddVectorUnary(sink, "Relu", kNumericTypes, []<typename T>(T x) { return x <= 0 ? T{} : x; });
  AddVectorUnary(sink, "Relu6", kNumericTypes, []<typename T>(T x) {
    const T capped = x > 6 ? static_cast<T>(T{} + 6) : x;
    return x <= 0 ? T{} : capped;
  });
  AddVectorUnary(sink, "Softsign", kFloatTypes, [](auto x) { return x / (1 + Abs(x)); });
  for (const char* op : {"Round", "Rint"}) {
    AddVectorUnary(sink, op, kFloatTypes, [](auto x) { return Rint(x); });
  }
  AddUnary(sink, "Round", kSignedIntegerTypes, [](auto x) { return x; });
  AddUnary(sink, "LogicalNot", Types<bool>(), [](bool x) { return !x; });
  ListTranscendentals(sink);
  ListExponentials(sink);
}

}  // namespace sluice::internal::SLUICE_ISA
