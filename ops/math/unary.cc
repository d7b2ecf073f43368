// Ops that apply a function to each element.

#include <array>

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

// clang-format off
#define SLUICE_DERIVATIVE(expression) \
  []([[maybe_unused]] const Output& x, [[maybe_unused]] const Output& y, const Output& dy) { return expression; }

constexpr auto kUnaryOps = std::to_array<UnaryOp>({
    {"Abs",        "|x|",                  "signed",   SLUICE_DERIVATIVE(dy * Sign(x))},
    {"Neg",        "-x",                   "signed",   SLUICE_DERIVATIVE(-dy)},
    {"Sign",       "-1, 0 or 1",           "signed",   nullptr},
    {"Floor",      "x rounded down",       "floating", nullptr},
    {"Ceil",       "x rounded up",         "floating", nullptr},
    {"Square",     "x * x",                "numeric",  SLUICE_DERIVATIVE(dy * (x * 2))},
    {"Sqrt",       "the square root of x", "floating", SLUICE_DERIVATIVE(dy * 0.5 / y)},
    {"Rsqrt",      "1 / sqrt(x)",          "floating", SLUICE_DERIVATIVE(dy * -0.5 * (y * y * y))},
    {"Reciprocal", "1 / x",                "signed",   SLUICE_DERIVATIVE(-dy * Square(y))},
    {"Inv",        "1 / x",                "signed",   SLUICE_DERIVATIVE(-dy * Square(y))},
    {"Exp",        "e to the power x",     "floating", SLUICE_DERIVATIVE(dy * y)},
    {"Log",        "ln(x)",                "floating", SLUICE_DERIVATIVE(dy / x)},
    {"Log1p",      "ln(1 + x)",            "floating", SLUICE_DERIVATIVE(dy / (x + 1))},
    {"Tanh",       "tanh(x)",              "floating", SLUICE_DERIVATIVE(Apply("TanhGrad", y, dy))},
    {"Sigmoid",    "1 / (1 + exp(-x))",    "floating", SLUICE_DERIVATIVE(Apply("SigmoidGrad", y, dy))},
    {"Softplus",   "ln(1 + exp(x))",       "floating", SLUICE_DERIVATIVE(dy * Sigmoid(x))},
    {"Relu",       "max(x, 0)",            "numeric",  SLUICE_DERIVATIVE(Apply("ReluGrad", dy, x))},
});

#undef SLUICE_DERIVATIVE
// clang-format on

Gradients CastGradient(const GradientContext& c) {
  return {Cast(c.upstream(), c.input(0).dtype())};
}

}  // namespace

void RegisterUnaryOps(OpRegistry& ops) {
  for (const UnaryOp& op : kUnaryOps) {
    ops.Add({
        .name = op.name,
        .summary = absl::StrFormat("For each element x, %s.", op.summary),
        .inputs = {"x: T"},
        .outputs = {"y: T"},
        .attrs = {std::string("T: ") + op.types},
        .shape = UnchangedShape,
        .gradient = [derivative = op.derivative](const GradientContext& c) -> Gradients {
          if (derivative == nullptr) return {};
          return {derivative(c.input(0), c.output(), c.upstream())};
        },
    });
  }
  ops.Add({
      .name = "LogicalNot",
      .summary = "For each element x, not x.",
      .inputs = {"x: bool"},
      .outputs = {"y: bool"},
      .shape = UnchangedShape,
  });
  ops.Add({
      .name = "Cast",
      .summary = "Converts each element to another dtype.",
      .inputs = {"x: SrcT"},
      .outputs = {"y: DstT"},
      .attrs = {"SrcT: type", "DstT: type", "Truncate: bool = false"},
      .shape = UnchangedShape,
      .gradient = CastGradient,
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
Output Tanh(const Output& x) { return AddOp("Tanh", {x}).output(); }
Output Sigmoid(const Output& x) { return AddOp("Sigmoid", {x}).output(); }
Output Softplus(const Output& x) { return AddOp("Softplus", {x}).output(); }
Output Relu(const Output& x) { return AddOp("Relu", {x}).output(); }

Output Cast(const Output& x, DType dtype) {
  return x.dtype() == dtype ? x : AddOp("Cast", {x}, {{"DstT", dtype}}).output();
}

}  // namespace sluice
