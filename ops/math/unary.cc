// Ops that apply a function to each element.

#include <array>
#include <numbers>

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The gradient of x, from that of y = f(x).
using UnaryDerivative = Output (*)(const Output& x, const Output& y, const Output& dy);

struct UnaryOp {
  const char* name;
  const char* summary;
  const char* types;
  UnaryDerivative derivative;  // Null where it is zero.
};

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;  // At 0.

// Where the derivative is infinite, a gradient of 0 stays 0, as in TensorFlow.
Output Chained(const Output& dy, const Output& derivative) {
  return Apply("MulNoNan", {derivative, dy});
}

Output ReciprocalDerivative(const Output& /*x*/, const Output& y, const Output& dy) {
  return Chained(dy, -Square(y));
}

// Gelu is x * sigmoid(x * (kLinear + kCubic * x * x)).
Output GeluDerivative(const Output& x, const Output& /*y*/, const Output& dy) {
  constexpr double kLinear = std::numbers::sqrt2 * kErfSlope;
  constexpr double kCubic = 0.044715 * kLinear;
  const Output gate = Sigmoid(x * (kLinear + (kCubic * Square(x))));
  return (dy * gate) +
         Chained(Apply("SigmoidGrad", {gate, dy}), x * (kLinear + (3 * kCubic * Square(x))));
}

Output GeluErfDerivative(const Output& x, const Output& /*y*/, const Output& dy) {
  const Output z = x / -std::numbers::sqrt2;
  return dy * (Apply("Erfc", {z}) - (z * Exp(-Square(z)) * kErfSlope)) / 2;
}

Output HardSigmoidSlope(const Output& x) { return Cast(Less(Abs(x), 3), x.dtype()) / 6; }

// clang-format off
#define SLUICE_DERIVATIVE(...) \
  []([[maybe_unused]] const Output& x, [[maybe_unused]] const Output& y, const Output& dy) { return __VA_ARGS__; }

constexpr const char* kReal = "floating";
constexpr const char* kAnalytic = "{floating, complex}";

constexpr auto kUnaryOps = std::to_array<UnaryOp>({
    {"Abs",        "|x|",                  "signed",             SLUICE_DERIVATIVE(dy * Sign(x))},
    {"Neg",        "-x",                   "{signed, complex}",  SLUICE_DERIVATIVE(-dy)},
    {"Square",     "x * x",                "{numeric, complex}", SLUICE_DERIVATIVE(dy * (x * 2))},
    {"Reciprocal", "1 / x",                "{signed, complex}",  ReciprocalDerivative},
    {"Inv",        "1 / x",                "{signed, complex}",  ReciprocalDerivative},
    {"Sign",       "x / |x|, or 0",        "{signed, complex}",  nullptr},
    {"Invert",     "its bits flipped",     "integer",            nullptr},
    {"Floor",      "x rounded down",       kReal,                nullptr},
    {"Ceil",       "x rounded up",         kReal,                nullptr},
    {"Rint",       "x rounded to even",    kReal,                nullptr},
    {"Round",      "x rounded to even",    "signed",             nullptr},

    {"Sqrt",  "the square root of x", kAnalytic, SLUICE_DERIVATIVE(Chained(dy, 0.5 / y))},
    {"Rsqrt", "1 / sqrt(x)",          kAnalytic, SLUICE_DERIVATIVE(Apply("RsqrtGrad", {Conjugate(y), dy}))},
    {"Exp",   "e to the power x",     kAnalytic, SLUICE_DERIVATIVE(dy * y)},
    {"Expm1", "exp(x) - 1",           kAnalytic, SLUICE_DERIVATIVE(dy * Exp(x))},
    {"Log",   "ln(x)",                kAnalytic, SLUICE_DERIVATIVE(dy / x)},
    {"Log1p", "ln(1 + x)",            kAnalytic, SLUICE_DERIVATIVE(dy / (x + 1))},

    {"Sin",   "sin(x)",     kAnalytic, SLUICE_DERIVATIVE(dy * Cos(x))},
    {"Cos",   "cos(x)",     kAnalytic, SLUICE_DERIVATIVE(-dy * Sin(x))},
    {"Tan",   "tan(x)",     kAnalytic, SLUICE_DERIVATIVE(dy / Square(Cos(x)))},
    {"Asin",  "arcsin(x)",  kAnalytic, SLUICE_DERIVATIVE(dy / Sqrt(1 - Square(x)))},
    {"Acos",  "arccos(x)",  kAnalytic, SLUICE_DERIVATIVE(-dy / Sqrt(1 - Square(x)))},
    {"Atan",  "arctan(x)",  kAnalytic, SLUICE_DERIVATIVE(dy / (1 + Square(x)))},
    {"Sinh",  "sinh(x)",    kAnalytic, SLUICE_DERIVATIVE(dy * Apply("Cosh", {x}))},
    {"Cosh",  "cosh(x)",    kAnalytic, SLUICE_DERIVATIVE(dy * Apply("Sinh", {x}))},
    {"Tanh",  "tanh(x)",    kAnalytic, SLUICE_DERIVATIVE(Apply("TanhGrad", {y, dy}))},
    {"Asinh", "arsinh(x)",  kAnalytic, SLUICE_DERIVATIVE(dy / Apply("Cosh", {y}))},
    {"Acosh", "arcosh(x)",  kAnalytic, SLUICE_DERIVATIVE(dy / Apply("Sinh", {y}))},
    {"Atanh", "artanh(x)",  kAnalytic, SLUICE_DERIVATIVE(dy / (1 - Square(x)))},

    {"Erf",     "the error function of x", kReal, SLUICE_DERIVATIVE(dy * kErfSlope * Exp(-Square(x)))},
    {"Erfc",    "1 - erf(x)",              kReal, SLUICE_DERIVATIVE(dy * -kErfSlope * Exp(-Square(x)))},
    {"Erfinv",  "the y whose erf is x",    kReal, SLUICE_DERIVATIVE(dy / kErfSlope * Exp(Square(y)))},
    {"Ndtri",   "the normal quantile at x", kReal,
     SLUICE_DERIVATIVE(dy * (2 * std::numbers::sqrt2 / kErfSlope) * Exp(Square(y) / 2))},
    {"Lgamma",  "ln(|gamma(x)|)",          kReal, SLUICE_DERIVATIVE(dy * Apply("Digamma", {x}))},
    {"Digamma", "the slope of Lgamma",     kReal, SLUICE_DERIVATIVE(dy * Apply("Polygamma", {1, x}))},

    {"Sigmoid",  "1 / (1 + exp(-x))",    kAnalytic, SLUICE_DERIVATIVE(Apply("SigmoidGrad", {y, dy}))},
    {"Softplus", "ln(1 + exp(x))",       kReal,     SLUICE_DERIVATIVE(dy * Sigmoid(x))},
    {"Softsign", "x / (1 + |x|)",        kReal,     SLUICE_DERIVATIVE(Apply("SoftsignGrad", {dy, x}))},
    {"Relu",     "max(x, 0)",            "numeric", SLUICE_DERIVATIVE(Apply("ReluGrad", {dy, x}))},
    {"Relu6",    "min(max(x, 0), 6)",    "numeric", SLUICE_DERIVATIVE(Apply("Relu6Grad", {dy, x}))},
    {"Elu",      "x, or exp(x) - 1 below 0", kReal, SLUICE_DERIVATIVE(Apply("EluGrad", {dy, y}))},
    {"Selu",     "Elu, scaled to keep a variance of 1", kReal,
     SLUICE_DERIVATIVE(Apply("SeluGrad", {dy, y}))},

    {"Step",        "1 above 0, and 0 elsewhere",          kReal, nullptr},
    {"Silu",        "x * sigmoid(x)",                      kReal, SLUICE_DERIVATIVE(Apply("SiluGrad", {dy, x}))},
    {"GeluQuick",   "x * sigmoid(1.702 x)",                kReal, SLUICE_DERIVATIVE(Apply("SiluGrad", {dy, x * 1.702}))},
    {"GeluErf",     "x times the normal distribution at x", kReal, GeluErfDerivative},
    {"Gelu",        "GeluErf, approximated with tanh",     kReal, GeluDerivative},
    {"HardSigmoid", "(x + 3) / 6, held within [0, 1]",     kReal, SLUICE_DERIVATIVE(dy * HardSigmoidSlope(x))},
    {"HardSwish",   "x * HardSigmoid(x)",                  kReal,
     SLUICE_DERIVATIVE(dy * (Apply("HardSigmoid", {x}) + x * HardSigmoidSlope(x)))},
});

#undef SLUICE_DERIVATIVE
// clang-format on

GradientFunction UnaryGradient(UnaryDerivative derivative) {
  if (derivative == nullptr) return NoGradient;
  return [derivative](const GradientContext& c) -> Gradients {
    return {derivative(Conjugate(c.input(0)), Conjugate(c.output()), c.upstream())};
  };
}

Gradients CastGradient(const GradientContext& c) {
  return {Cast(c.upstream(), c.input(0).dtype())};
}

}  // namespace

void RegisterUnaryOps(OpRegistry& ops) {
  for (const UnaryOp& op : kUnaryOps) {
    ops.Add({.name = op.name,
             .summary = absl::StrFormat("For each element x, %s.", op.summary),
             .inputs = {"x: T"},
             .outputs = {"y: T"},
             .attrs = {std::string("T: ") + op.types},
             .gradient = UnaryGradient(op.derivative),
             .is_elementwise = true},
            {.never_aliases = true});
  }
  for (const auto& [name, property] :
       {std::pair{"IsNan", "NaN"}, {"IsInf", "infinite"}, {"IsFinite", "finite"}}) {
    ops.Add({
        .name = name,
        .summary = absl::StrFormat("For each element, whether it is %s.", property),
        .inputs = {"x: T"},
        .outputs = {"y: bool"},
        .attrs = {"T: floating"},
        .is_elementwise = true,
    });
  }
  ops.Add({
      .name = "LogicalNot",
      .summary = "For each element x, not x.",
      .inputs = {"x: bool"},
      .outputs = {"y: bool"},
      .is_elementwise = true,
  });
  ops.Add({
      .name = "Cast",
      .summary = "Converts each element to another dtype.",
      .inputs = {"x: SrcT"},
      .outputs = {"y: DstT"},
      .attrs = {"SrcT: type", "DstT: type", "Truncate: bool = false"},
      .gradient = CastGradient,
      .is_elementwise = true,
      .cost = MovingCost,
  });
}

}  // namespace internal

Output operator-(const Output& x) { return AddOp("Neg", {x}).output(); }
Output Abs(const Output& x) { return AddOp("Abs", {x}).output(); }
Output Sign(const Output& x) { return AddOp("Sign", {x}).output(); }
Output Square(const Output& x) { return AddOp("Square", {x}).output(); }
Output Sqrt(const Output& x) { return AddOp("Sqrt", {x}).output(); }
Output Rsqrt(const Output& x) { return AddOp("Rsqrt", {x}).output(); }
Output Exp(const Output& x) { return AddOp("Exp", {x}).output(); }
Output Log(const Output& x) { return AddOp("Log", {x}).output(); }
Output Log1p(const Output& x) { return AddOp("Log1p", {x}).output(); }
Output Sin(const Output& x) { return AddOp("Sin", {x}).output(); }
Output Cos(const Output& x) { return AddOp("Cos", {x}).output(); }
Output Erf(const Output& x) { return AddOp("Erf", {x}).output(); }
Output Tanh(const Output& x) { return AddOp("Tanh", {x}).output(); }
Output Sigmoid(const Output& x) { return AddOp("Sigmoid", {x}).output(); }
Output Softplus(const Output& x) { return AddOp("Softplus", {x}).output(); }
Output Relu(const Output& x) { return AddOp("Relu", {x}).output(); }

Output Cast(const Output& x, DType dtype) {
  return x.dtype() == dtype ? x : AddOp("Cast", {x}, {{"DstT", dtype}}).output();
}

}  // namespace sluice
