// Functions that gain nothing from wider instructions, so that only the baseline compiles them.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>

#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/loops/isa/elementwise.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

void ListTrigonometry(LoopSink& sink) {
  constexpr auto kTypes = kFloatTypes + kComplexTypes;
  AddUnary(sink, "Sin", kTypes, [](auto x) { return std::sin(x); });
  AddUnary(sink, "Cos", kTypes, [](auto x) { return std::cos(x); });
  AddUnary(sink, "Tan", kTypes, [](auto x) { return std::tan(x); });
  AddUnary(sink, "Asin", kTypes, [](auto x) { return std::asin(x); });
  AddUnary(sink, "Acos", kTypes, [](auto x) { return std::acos(x); });
  AddUnary(sink, "Atan", kTypes, [](auto x) { return std::atan(x); });
  AddUnary(sink, "Sinh", kTypes, [](auto x) { return std::sinh(x); });
  AddUnary(sink, "Cosh", kTypes, [](auto x) { return std::cosh(x); });
  AddUnary(sink, "Asinh", kTypes, [](auto x) { return std::asinh(x); });
  AddUnary(sink, "Acosh", kTypes, [](auto x) { return std::acosh(x); });
  AddUnary(sink, "Atanh", kTypes, [](auto x) { return std::atanh(x); });
  AddBinary(sink, "Atan2", kFloatTypes, [](auto y, auto x) { return std::atan2(y, x); });
}

// Going by way of the normal distribution loses the digits of a small x. A step of Newton's method
// brings them back.
double InverseErf(double x) {
  const double guess =
      std::copysign(Eigen::numext::ndtri((1 - std::abs(x)) / 2), x) / std::numbers::sqrt2;
  if (!(std::abs(x) < 0.5)) return guess;
  return guess - ((std::erf(guess) - x) * std::exp(guess * guess) / (2 * std::numbers::inv_sqrtpi));
}

void ListSpecialFunctions(LoopSink& sink) {
  AddUnary(sink, "Expm1", kFloatTypes, [](auto x) { return std::expm1(x); });
  AddUnary(sink, "Erfc", Types<double>(), [](auto x) { return std::erfc(x); });
  AddUnary(sink, "GeluErf", Types<double>(),
           [](double x) { return x < -40 ? 0 : x / 2 * std::erfc(-x / std::numbers::sqrt2); });
  AddUnary(sink, "Erfinv", kFloatTypes, [](double x) { return InverseErf(x); });
  AddUnary(sink, "Ndtri", kFloatTypes, [](double x) { return Eigen::numext::ndtri(x); });
  AddUnary(sink, "Lgamma", kFloatTypes, [](double x) { return Eigen::numext::lgamma(x); });
  AddUnary(sink, "Digamma", kFloatTypes, [](double x) { return Eigen::numext::digamma(x); });
  AddBinary(sink, "Polygamma", kFloatTypes,
            [](double n, double x) { return Eigen::numext::polygamma(n, x); });
  AddBinary(sink, "Xlogy", kFloatTypes,
            [](auto x, auto y) { return x == 0 ? 0 : x * std::log(y); });
  AddBinary(sink, "Xlog1py", kFloatTypes,
            [](auto x, auto y) { return x == 0 ? 0 : x * std::log1p(y); });
  AddBinary(sink, "SoftplusGrad", kFloatTypes,
            [](auto dy, auto x) { return dy / (1 + std::exp(-x)); });
  AddUnary(sink, "IsNan", kFloatTypes, [](auto x) { return std::isnan(x); });
  AddUnary(sink, "IsInf", kFloatTypes, [](auto x) { return std::isinf(x); });
  AddUnary(sink, "IsFinite", kFloatTypes, [](auto x) { return std::isfinite(x); });
}

// For CumulativeLogsumexp.
void ListLogAddExp(LoopSink& sink) {
  const auto sum = []<typename T>(T x, T y) {
    return x == y ? x + std::numbers::ln2_v<T>
                  : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
  };
  AddBinary(sink, "LogAddExp", kWideFloatTypes, sum);
  AddLoops(sink, "LogAddExp", kWideFloatTypes, []<typename T>() {
    return FoldLoop{[](const void* x, int64_t count, void* result) {
      const T* const terms = static_cast<const T*>(x);
      *static_cast<T*>(result) =
          std::accumulate(terms, terms + count, -std::numeric_limits<T>::infinity(),
                          std::remove_const_t<decltype(sum)>());
    }};
  });
}

template <typename T>
const char* CheckExponents(const void* y, int64_t count) {
  const T* exponents = static_cast<const T*>(y);
  return std::any_of(exponents, exponents + count, [](T exponent) { return exponent < 0; })
             ? "it raises an integer to a negative power"
             : nullptr;
}

void ListPowers(LoopSink& sink) {
  AddBinary(sink, "Pow", kFloatTypes, [](auto x, auto y) { return std::pow(x, y); });
  AddBinary(sink, "Pow", kComplexTypes,
            []<typename T>(T x, T y) { return y == T{0} ? T{1} : std::pow(x, y); });
  const auto by_squaring = [](uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent > 0; exponent /= 2, base *= base) power *= exponent % 2 == 1 ? base : 1;
    return power;
  };
  AddLoops(sink, "Pow", kSignedIntegerTypes, []<typename T>() {
    return BinaryLoop{Zip<T, std::remove_const_t<decltype(by_squaring)>>, CheckExponents<T>};
  });
}

// TensorFlow clamps a shift to the width of the type.
template <typename T>
T ShiftOf(T y) {
  return std::clamp<T>(y, 0, (8 * sizeof(T)) - 1);
}

void ListBitwise(LoopSink& sink) {
  AddUnary(sink, "Invert", kIntegerTypes, [](auto x) { return ~x; });
  AddBinary(sink, "BitwiseAnd", kIntegerTypes, [](auto x, auto y) { return x & y; });
  AddBinary(sink, "BitwiseOr", kIntegerTypes, [](auto x, auto y) { return x | y; });
  AddBinary(sink, "BitwiseXor", kIntegerTypes, [](auto x, auto y) { return x ^ y; });
  AddBinary(sink, "LeftShift", kIntegerTypes, [](auto x, auto y) { return x << ShiftOf(y); });
  AddBinary(sink, "RightShift", kIntegerTypes, [](auto x, auto y) { return x >> ShiftOf(y); });
}

void ListComplexArithmetic(LoopSink& sink) {
  const auto plus = [](const auto& x, const auto& y) { return x + y; };
  const auto times = [](auto x, auto y) { return x * y; };
  AddBinary(sink, "Add", kComplexTypes + Types<std::string>(), plus);
  AddBinary(sink, "AddV2", kComplexTypes, plus);
  AddFold(sink, "Add", kComplexTypes, plus, [](auto zero) { return zero; });
  AddBinary(sink, "Sub", kComplexTypes, [](auto x, auto y) { return x - y; });
  AddBinary(sink, "Mul", kComplexTypes, times);
  AddFold(sink, "Mul", kComplexTypes, times, []<typename T>(T) { return T{1}; });
  for (const char* op : {"Div", "RealDiv"}) {
    AddBinary(sink, op, kComplexTypes, [](auto x, auto y) { return x / y; });
  }
  AddBinary(sink, "DivNoNan", kComplexTypes,
            []<typename T>(T x, T y) { return y == T{0} ? T{0} : x / y; });
  AddBinary(sink, "MulNoNan", kComplexTypes,
            []<typename T>(T x, T y) { return y == T{0} ? T{0} : x * y; });
  AddUnary(sink, "Neg", kComplexTypes, [](auto x) { return -x; });
  AddUnary(sink, "Square", kComplexTypes, [](auto x) { return x * x; });
  for (const char* op : {"Reciprocal", "Inv"}) {
    AddUnary(sink, op, kComplexTypes, []<typename T>(T x) { return T{1} / x; });
  }
  AddUnary(sink, "Sqrt", kComplexTypes, [](auto x) { return std::sqrt(x); });
  AddUnary(sink, "Exp", kComplexTypes, [](auto x) { return std::exp(x); });
  AddUnary(sink, "Log", kComplexTypes, [](auto x) { return std::log(x); });
}

// These two keep the digits of a small z.
std::complex<double> ComplexExpm1(std::complex<double> z) {
  const double half_sine = std::sin(z.imag() / 2);
  return {(std::expm1(z.real()) * std::cos(z.imag())) - (2 * half_sine * half_sine),
          std::exp(z.real()) * std::sin(z.imag())};
}

std::complex<double> ComplexLog1p(std::complex<double> z) {
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p((2 * z.real()) + std::norm(z)) / 2, std::arg(1.0 + z)};
}

void ListComplexFunctions(LoopSink& sink) {
  using Z = std::complex<double>;
  AddUnary(sink, "Expm1", kComplexTypes, []<typename T>(T x) { return T(ComplexExpm1(x)); });
  AddUnary(sink, "Log1p", kComplexTypes, []<typename T>(T x) { return T(ComplexLog1p(x)); });
  AddUnary(sink, "Rsqrt", kComplexTypes, []<typename T>(T x) { return T{1} / std::sqrt(x); });
  AddUnary(sink, "Tanh", kComplexTypes, [](auto x) { return std::tanh(x); });
  AddUnary(sink, "Sigmoid", kComplexTypes,
           []<typename T>(T x) { return T(0.5 + (std::tanh(Z(x) / 2.0) / 2.0)); });
  AddUnary(sink, "Sign", kComplexTypes,
           []<typename T>(T x) { return x == T{0} ? x : x / std::abs(x); });
  AddBinary(sink, "SigmoidGrad", kComplexTypes,
            []<typename T>(T y, T dy) { return dy * y * (T{1} - y); });
  AddBinary(sink, "TanhGrad", kComplexTypes,
            []<typename T>(T y, T dy) { return dy * (T{1} - (y * y)); });
  // As in TensorFlow, these conjugate the derivative, and the two above leave that to the caller.
  AddBinary(sink, "SqrtGrad", kComplexTypes,
            []<typename T>(T y, T dy) { return dy == T{0} ? dy : dy / std::conj(y + y); });
  AddBinary(sink, "RsqrtGrad", kComplexTypes, []<typename T>(T y, T dy) {
    return dy == T{0} ? dy : dy * std::conj(y * y * y) * T{-0.5};
  });
  for (const char* op : {"ReciprocalGrad", "InvGrad"}) {
    AddBinary(sink, op, kComplexTypes,
              []<typename T>(T y, T dy) { return dy == T{0} ? dy : -dy * std::conj(y * y); });
  }
}

void ListComplexParts(LoopSink& sink) {
  AddBinary(sink, "Complex", kWideFloatTypes, [](auto x, auto y) { return std::complex(x, y); });
  AddUnary(sink, "Conj", kComplexTypes, [](auto x) { return std::conj(x); });
  AddUnary(sink, "Real", kComplexTypes, [](auto x) { return x.real(); });
  AddUnary(sink, "Imag", kComplexTypes, [](auto x) { return x.imag(); });
  AddUnary(sink, "ComplexAbs", kComplexTypes, [](auto x) { return std::abs(x); });
  AddUnary(sink, "Angle", kComplexTypes, [](auto x) { return std::arg(x); });
}

}  // namespace

void ListScalarLoops(LoopSink& sink) {
  ListTrigonometry(sink);
  ListSpecialFunctions(sink);
  ListLogAddExp(sink);
  ListPowers(sink);
  ListBitwise(sink);
  ListComplexArithmetic(sink);
  ListComplexFunctions(sink);
  ListComplexParts(sink);
}

}  // namespace sluice::internal::SLUICE_ISA
