#include "devices/vulkan/kernels/functions.h"

#include <limits>
#include <numbers>

namespace sluice::internal::vulkan {
namespace {

using Table = absl::flat_hash_map<std::string, Function>;
using X = const Term&;
using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

constexpr double kSeluScale = 1.0507009873554804934;
constexpr double kSeluDepth = 1.7580993408473768599;
constexpr double kInfinite = std::numeric_limits<double>::infinity();

template <typename F>
Function Unary(F /*function*/) {
  return {1, [](X x, X /*y*/) -> Term { return F()(x); }};
}
template <typename F>
Function Binary(F /*function*/) {
  return {2, [](X x, X y) -> Term { return F()(x, y); }};
}
template <Primitive kPrimitive>
Function Plain() {
  return Unary([](X x) { return Term::Of(kPrimitive, x); });
}

Term Floor(X x) { return Term::Of(Primitive::kFloor, x); }
Term Expm1(X x) { return Term::Of(Primitive::kExpm1, x); }
Term Log1p(X x) { return Term::Of(Primitive::kLog1p, x); }
Term Erfc(X x) { return Term::Of(Primitive::kErfc, x); }
Term Not(X x) { return 1 - x; }
Term UnlessZero(X x, X y) { return Select(x, y, 0); }

Term Sigmoid(X x) {
  const Term one = 1;
  const Term power = Exp(-Magnitude(x));
  return Select(x > 0, one, power) / (one + power);
}

// x * sigmoid(z). A shut gate stops even an infinity.
Term Gated(X x, X z) {
  const Term gate = Sigmoid(z);
  return Select(gate, x * gate, gate);
}

Term Tanh(X x) {
  const Term grown = Expm1(2 * Smaller(x, 10));
  return grown / (grown + 2);
}

// 1 - erfc would lose the digits of a small x.
Term Erf(X x) {
  constexpr double kSlope = 2 * inv_sqrtpi;
  const Term z = x * x;
  const Term series = x * (kSlope + z * (-kSlope / 3 + z * (kSlope / 10 - z * (kSlope / 42))));
  return Select(z < 0.06, series, 1 - Erfc(x));
}

Term HardSigmoid(X x) { return Smaller(Larger((x + 3) / 6, 0), 1); }

Table Arithmetic() {
  return {
      {"Abs", Plain<Primitive::kMagnitude>()},
      {"Add", Binary(std::plus())},
      {"AddV2", Binary(std::plus())},
      {"Ceil", Unary([](X x) { return -Floor(-x); })},
      {"Div", Binary(std::divides())},
      {"DivNoNan", Binary([](X x, X y) { return UnlessZero(y, x / y); })},
      {"Floor", Plain<Primitive::kFloor>()},
      {"Inv", Unary([](X x) { return 1 / x; })},
      {"Maximum", {2, Larger}},
      {"Minimum", {2, Smaller}},
      {"Mul", Binary(std::multiplies())},
      {"MulNoNan", Binary([](X x, X y) { return UnlessZero(y, x * y); })},
      {"Neg", Unary(std::negate())},
      {"RealDiv", Binary(std::divides())},
      {"Reciprocal", Unary([](X x) { return 1 / x; })},
      {"Rint", Plain<Primitive::kRound>()},
      {"Round", Plain<Primitive::kRound>()},
      {"Rsqrt", Unary([](X x) { return 1 / SquareRoot(x); })},
      {"Sign", Unary([](X x) { return Select(x > 0, 1, Select(x < 0, -1, x)); })},
      {"Sqrt", Plain<Primitive::kSquareRoot>()},
      {"Square", Unary([](X x) { return Square(x); })},
      {"SquaredDifference", Binary([](X x, X y) { return Square(x - y); })},
      {"Sub", Binary(std::minus())},
      {"Xdivy", Binary([](X x, X y) { return UnlessZero(x, x / y); })},
  };
}

Table Transcendentals() {
  return {
      {"Cos", Plain<Primitive::kCos>()},
      {"Erf", Unary([](X x) { return Erf(x); })},
      {"Erfc", Plain<Primitive::kErfc>()},
      {"Exp", Plain<Primitive::kExp>()},
      {"Expm1", Plain<Primitive::kExpm1>()},
      {"Log", Plain<Primitive::kLog>()},
      {"Log1p", Plain<Primitive::kLog1p>()},
      {"Pow", Binary([](X x, X y) { return Term::Of(Primitive::kPow, x, y); })},
      {"Sin", Plain<Primitive::kSin>()},
      {"Tanh", Unary([](X x) { return Tanh(x); })},
      {"Xlog1py", Binary([](X x, X y) { return UnlessZero(x, x * Log1p(y)); })},
      {"Xlogy", Binary([](X x, X y) { return UnlessZero(x, x * Log(y)); })},
  };
}

Table Activations() {
  constexpr double kGeluSlope = 2 * sqrt2 * inv_sqrtpi;
  return {
      {"Elu", Unary([](X x) { return Select(x > 0, x, Expm1(x)); })},
      {"Gelu",
       Unary([](X x) { return Gated(x, x * (kGeluSlope + 0.044715 * kGeluSlope * x * x)); })},
      {"GeluErf", Unary([](X x) {
         const Term gate = 0.5 * Erfc(x * (-sqrt2 / 2));
         return UnlessZero(gate, x * gate);
       })},
      {"GeluQuick", Unary([](X x) { return Gated(x, 1.702 * x); })},
      {"HardSigmoid", Unary([](X x) { return HardSigmoid(x); })},
      {"HardSwish", Unary([](X x) { return Select(x < -3, 0, x * HardSigmoid(x)); })},
      {"Relu", Unary([](X x) { return Larger(0, x); })},
      {"Relu6", Unary([](X x) { return Smaller(Larger(0, x), 6); })},
      {"Selu", Unary([](X x) { return Select(x > 0, kSeluScale * x, kSeluDepth * Expm1(x)); })},
      {"Sigmoid", Unary([](X x) { return Sigmoid(x); })},
      {"Silu", Unary([](X x) { return Gated(x, x); })},
      {"Softplus", Unary([](X x) { return Larger(x, 0) + Log1p(Exp(-Magnitude(x))); })},
      {"Softsign", Unary([](X x) { return x / (1 + Magnitude(x)); })},
  };
}

Table Gradients() {
  const Function reciprocal = Binary([](X y, X dy) { return UnlessZero(dy, -dy * y * y); });
  return {
      {"EluGrad", Binary([](X dy, X y) { return Select(y < 0, dy * (y + 1), dy); })},
      {"InvGrad", reciprocal},
      {"ReciprocalGrad", reciprocal},
      {"Relu6Grad", Binary([](X dy, X x) { return Select((x > 0) * (x < 6), dy, 0); })},
      {"ReluGrad", Binary([](X dy, X x) { return Select(x > 0, dy, 0); })},
      {"RsqrtGrad", Binary([](X y, X dy) { return UnlessZero(dy, (dy * y) * (y * y) * -0.5); })},
      {"SeluGrad",
       Binary([](X dy, X y) { return dy * Select(y < 0, y + kSeluDepth, kSeluScale); })},
      {"SigmoidGrad", Binary([](X y, X dy) { return dy * y * (1 - y); })},
      {"SoftplusGrad", Binary([](X dy, X x) { return dy * Sigmoid(x); })},
      {"SoftsignGrad", Binary([](X dy, X x) { return dy / Square(1 + Magnitude(x)); })},
      {"SqrtGrad", Binary([](X y, X dy) { return UnlessZero(dy, 0.5 * dy / y); })},
      {"TanhGrad", Binary([](X y, X dy) { return dy * (1 - y * y); })},
  };
}

Table Predicates() {
  return {
      {"Equal", {2, Equal}},
      {"Greater", Binary([](X x, X y) { return x > y; })},
      {"GreaterEqual", Binary([](X x, X y) { return (x > y) + Equal(x, y); })},
      {"IsFinite", Unary([](X x) { return Magnitude(x) < kInfinite; })},
      {"IsInf", Unary([](X x) { return Equal(Magnitude(x), kInfinite); })},
      {"IsNan", Unary([](X x) { return Not(Equal(x, x)); })},
      {"Less", Binary([](X x, X y) { return x < y; })},
      {"LessEqual", Binary([](X x, X y) { return (x < y) + Equal(x, y); })},
      {"LogicalAnd", Binary(std::multiplies())},
      {"LogicalNot", Unary([](X x) { return Not(x); })},
      {"LogicalOr", {2, Larger}},
      {"NotEqual", Binary([](X x, X y) { return Not(Equal(x, y)); })},
  };
}

}  // namespace

const Table& Functions() {
  static const Table& all = *new Table([] {
    Table table;
    for (const auto part : {Arithmetic, Transcendentals, Activations, Gradients, Predicates}) {
      table.merge(part());
    }
    return table;
  }());
  return all;
}

}  // namespace sluice::internal::vulkan
