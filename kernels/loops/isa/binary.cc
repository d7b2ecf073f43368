// Functions of two elements, and the folds of those that are associative.
#include <cmath>
#include <limits>

#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

template <typename T, typename Function>
void Zip(const void* x_bytes, int64_t x_step, const void* y_bytes, int64_t y_step, void* z_bytes,
         int64_t count) {
  using Result = Stored<T, std::invoke_result_t<Function, Wide<T>, Wide<T>>>;
  const T* x = static_cast<const T*>(x_bytes);
  const T* y = static_cast<const T*>(y_bytes);
  auto* z = static_cast<Result*>(z_bytes);
  const auto apply = [](const T& a, const T& b) {
    return static_cast<Result>(Function()(Widen(a), Widen(b)));
  };
  const auto vectorised = [&](const auto& element) {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) z[i] = element(i);
  };
  if (count == 0) return;
  if constexpr (std::is_floating_point_v<T>) {
    if (x_step == 1 && y_step == 1) return vectorised([=](int64_t i) { return apply(x[i], y[i]); });
    if (x_step == 1) return vectorised([=, b = *y](int64_t i) { return apply(x[i], b); });
    if (y_step == 1) return vectorised([=, a = *x](int64_t i) { return apply(a, y[i]); });
  }
  for (int64_t i = 0; i < count; ++i) z[i] = apply(x[i * x_step], y[i * y_step]);
}

template <typename TypeList, typename Function>
void AddBinary(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() { return BinaryLoop{Zip<T, Function>}; });
}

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

// The lanes fix the order of the operations, whatever the width of the registers.
template <typename T, typename Function, typename Neutral>
void Fold(const void* x_bytes, int64_t count, void* result) {
  constexpr int kLanes = std::is_floating_point_v<T> ? 16 : 1;
  const T* x = static_cast<const T*>(x_bytes);
  const auto combine = [](T a, T b) { return static_cast<T>(Function()(a, b)); };
  T total = Neutral()(T{});
  int64_t done = 0;
  if (count >= kLanes) {
    T lanes[kLanes];  // NOLINT(*-avoid-c-arrays): see isa.h.
    for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = x[lane];
    for (done = kLanes; count - done >= kLanes; done += kLanes) {
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], x[done + lane]);
    }
    for (const T lane : lanes) total = combine(total, lane);
  }
  for (; done < count; ++done) total = combine(total, x[done]);
  *static_cast<T*>(result) = total;
}

// Narrow floats are not folded: they are widened first, so that they are rounded once.
template <typename TypeList, typename Function, typename Neutral>
void AddFold(LoopSink& sink, const char* op, TypeList types, Function /*function*/,
             Neutral /*neutral*/) {
  AddLoops(sink, op, types, []<typename T>() { return FoldLoop{Fold<T, Function, Neutral>}; });
}

template <typename Function, typename Neutral>
void AddAssociative(LoopSink& sink, const char* op, Function function, Neutral neutral) {
  AddBinary(sink, op, kNumericTypes, function);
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
  AddBinary(sink, "AddV2", kNumericTypes, plus);
  AddBinary(sink, "Sub", kNumericTypes, [](auto x, auto y) { return x - y; });
  AddAssociative(
      sink, "Mul", [](auto x, auto y) { return x * y; }, []<typename T>(T) { return T{1}; });
  AddBinary(sink, "SquaredDifference", kNumericTypes,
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
    AddBinary(sink, op, kFloatTypes, [](auto x, auto y) { return x / y; });
    AddIntegerDivision(sink, op, [](auto x, auto y) { return Quotient(x, y); });
  }
  AddBinary(sink, "FloorDiv", kFloatTypes, [](auto x, auto y) { return std::floor(x / y); });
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
  AddBinary(sink, "ReluGrad", kNumericTypes,
            []<typename T>(T dy, T x) { return x > 0 ? dy : T{0}; });
  AddBinary(sink, "SigmoidGrad", kNumericTypes, [](auto y, auto dy) { return dy * y * (1 - y); });
  AddBinary(sink, "TanhGrad", kNumericTypes, [](auto y, auto dy) { return dy * (1 - (y * y)); });
}

void ListPredicates(LoopSink& sink) {
  AddBinary(sink, "Equal", kDataTypes, [](const auto& x, const auto& y) { return x == y; });
  AddBinary(sink, "NotEqual", kDataTypes, [](const auto& x, const auto& y) { return x != y; });
  AddBinary(sink, "Less", kNumericTypes, [](auto x, auto y) { return x < y; });
  AddBinary(sink, "LessEqual", kNumericTypes, [](auto x, auto y) { return x <= y; });
  AddBinary(sink, "Greater", kNumericTypes, [](auto x, auto y) { return x > y; });
  AddBinary(sink, "GreaterEqual", kNumericTypes, [](auto x, auto y) { return x >= y; });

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
