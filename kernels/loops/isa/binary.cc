// Functions of two elements, and the folds of those that are associative.
#include <cmath>
#include <limits>

#include "kernels/loops/isa/elementwise.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

template <typename T>
const char* CheckDivisors(const void* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (static_cast<const T*>(y)[i] == 0) return "it divides an integer by zero";
  }
  return nullptr;
}

template <typename Function>
void AddIntegerDivision(LoopSink& sink, const char* op, Function /*function*/) {
  AddLoops(sink, op, kIntegerTypes,
           []<typename T>() { return BinaryLoop{Zip<T, Function>, CheckDivisors<T>}; });
}

template <typename Function, typename Neutral>
void AddAssociative(LoopSink& sink, const char* op, Function function, Neutral neutral) {
  AddVectorBinary(sink, op, kNumericTypes, function);
  AddFold(sink, op, kWideFloatTypes + kIntegerTypes, function, neutral);
}

// The processor traps on the least integer divided by -1. Here it wraps, as other overflows do.
template <typename T>
T Quotient(T x, T y) {
  if (y == 0) return 0;
  return static_cast<T>(std::is_signed_v<T> && y == static_cast<T>(-1) ? -x : x / y);
}

template <typename T>
T Remainder(T x, T y) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(x, y);
  } else {
    return static_cast<T>(x - (Quotient(x, y) * y));
  }
}

// Whether rounding x / y down differs from rounding it toward zero.
template <typename T>
bool RoundsFurther(T remainder, T y) {
  return remainder != 0 && (remainder > 0) != (y > 0);
}

void ListArithmetic(LoopSink& sink) {
  using std::numeric_limits;
  const auto plus = [](auto x, auto y) { return x + y; };
  AddAssociative(sink, "Add", plus, [](auto zero) { return zero; });
  AddVectorBinary(sink, "AddV2", kNumericTypes, plus);
  AddVectorBinary(sink, "Sub", kNumericTypes, [](auto x, auto y) { return x - y; });
  AddAssociative(
      sink, "Mul", [](auto x, auto y) { return x * y; }, []<typename T>(T) { return T{1}; });
  AddVectorBinary(sink, "MulNoNan", kFloatTypes, [](auto x, auto y) { return y == 0 ? 0 : x * y; });
  AddVectorBinary(sink, "SquaredDifference", kNumericTypes,
                  [](auto x, auto y) { return (x - y) * (x - y); });

  // NOLINTBEGIN(misc-redundant-expression): x != x finds NaN, which wins as it does in TensorFlow.
  AddAssociative(
      sink, "Maximum", [](auto x, auto y) { return x < y || y != y ? y : x; },
      []<typename T>(T) {
        using Limits = numeric_limits<T>;
        return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
      });
  AddAssociative(
      sink, "Minimum", [](auto x, auto y) { return y < x || y != y ? y : x; },
      []<typename T>(T) {
        using Limits = numeric_limits<T>;
        return Limits::has_infinity ? Limits::infinity() : Limits::max();
      });
  // NOLINTEND(misc-redundant-expression)
}

void ListDivisions(LoopSink& sink) {
  for (const char* op : {"Div", "RealDiv"}) {
    AddVectorBinary(sink, op, kFloatTypes, [](auto x, auto y) { return x / y; });
  }
  for (const char* op : {"Div", "RealDiv", "TruncateDiv"}) {
    AddIntegerDivision(sink, op, [](auto x, auto y) { return Quotient(x, y); });
  }
  AddVectorBinary(sink, "DivNoNan", kFloatTypes, [](auto x, auto y) { return y == 0 ? 0 : x / y; });
  AddVectorBinary(sink, "Xdivy", kFloatTypes, [](auto x, auto y) { return x == 0 ? 0 : x / y; });
  AddVectorBinary(sink, "TruncateDiv", kFloatTypes, [](auto x, auto y) { return Trunc(x / y); });
  for (const char* op : {"Mod", "TruncateMod"}) {
    const auto remainder = [](auto x, auto y) { return Remainder(x, y); };
    AddBinary(sink, op, kFloatTypes, remainder);
    AddIntegerDivision(sink, op, remainder);
  }
  AddVectorBinary(sink, "FloorDiv", kFloatTypes, [](auto x, auto y) { return Floor(x / y); });
  AddIntegerDivision(sink, "FloorDiv", [](auto x, auto y) {
    return Quotient(x, y) - (RoundsFurther(Remainder(x, y), y) ? 1 : 0);
  });
  const auto floor_mod = []<typename T>(T x, T y) {
    const T remainder = Remainder(x, y);
    return RoundsFurther(remainder, y) ? static_cast<T>(remainder + y) : remainder;
  };
  AddBinary(sink, "FloorMod", kFloatTypes, floor_mod);
  AddIntegerDivision(sink, "FloorMod", floor_mod);
}

void ListGradients(LoopSink& sink) {
  AddVectorBinary(sink, "ReluGrad", kNumericTypes,
                  []<typename T>(T dy, T x) { return x > 0 ? dy : T{}; });
  AddVectorBinary(sink, "SigmoidGrad", kFloatTypes,
                  [](auto y, auto dy) { return dy * y * (1 - y); });
  AddVectorBinary(sink, "TanhGrad", kFloatTypes,
                  [](auto y, auto dy) { return dy * (1 - (y * y)); });
  AddVectorBinary(sink, "Relu6Grad", kNumericTypes,
                  []<typename T>(T dy, T x) { return x > 0 && x < 6 ? dy : T{}; });
  AddVectorBinary(sink, "EluGrad", kFloatTypes,
                  [](auto dy, auto y) { return y < 0 ? dy * (y + 1) : dy; });
  AddVectorBinary(sink, "SeluGrad", kFloatTypes, []<typename V>(V dy, V y) {
    using T = LaneOf<V>;
    return dy * (y < 0 ? y + T(kSeluDepth) : Splat(T(kSeluScale)));
  });
  AddVectorBinary(sink, "SoftsignGrad", kFloatTypes,
                  [](auto dy, auto x) { return dy / ((1 + Abs(x)) * (1 + Abs(x))); });
  // As in TensorFlow, a gradient of 0 stays 0 where the derivative is infinite.
  AddVectorBinary(sink, "SqrtGrad", kFloatTypes,
                  [](auto y, auto dy) { return dy == 0 ? 0 : dy / 2 / y; });
  AddVectorBinary(sink, "RsqrtGrad", kFloatTypes,
                  [](auto y, auto dy) { return dy == 0 ? 0 : (dy * y) * (y * y) / -2; });
  for (const char* op : {"ReciprocalGrad", "InvGrad"}) {
    AddVectorBinary(sink, op, kFloatTypes,
                    [](auto y, auto dy) { return dy == 0 ? 0 : -dy * y * y; });
  }
}

// Narrow floats are compared one by one, since their loops through floats give no bools.
template <typename TypeList, typename Function>
void AddComparison(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() {
    if constexpr (std::is_floating_point_v<T>) {
      return BinaryLoop{ZipVectors<T, Function>};
    } else {
      return BinaryLoop{Zip<T, Function>};
    }
  });
}

void ListPredicates(LoopSink& sink) {
  AddComparison(sink, "Equal", kDataTypes, [](const auto& x, const auto& y) { return x == y; });
  AddComparison(sink, "NotEqual", kDataTypes, [](const auto& x, const auto& y) { return x != y; });
  AddComparison(sink, "Less", kNumericTypes, [](auto x, auto y) { return x < y; });
  AddComparison(sink, "LessEqual", kNumericTypes, [](auto x, auto y) { return x <= y; });
  AddComparison(sink, "Greater", kNumericTypes, [](auto x, auto y) { return x > y; });
  AddComparison(sink, "GreaterEqual", kNumericTypes, [](auto x, auto y) { return x >= y; });

  const auto both = [](bool x, bool y) { return x && y; };
  const auto either = [](bool x, bool y) { return x || y; };
  AddBinary(sink, "LogicalAnd", Types<bool>(), both);
  AddBinary(sink, "LogicalOr", Types<bool>(), either);
  AddFold(sink, "LogicalAnd", Types<bool>(), both, [](bool) { return true; });
  AddFold(sink, "LogicalOr", Types<bool>(), either, [](bool) { return false; });
}

}  // namespace

void ListBinaryLoops(LoopSink& sink) {
  ListArithmetic(sink);
  ListDivisions(sink);
  ListGradients(sink);
  ListPredicates(sink);
}

}  // namespace sluice::internal::SLUICE_ISA
