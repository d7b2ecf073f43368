// Special functions, element by element.

#include <array>
#include <numbers>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// The arguments of y = f(a, b, x). Each function has x, and some have a before it, or a and b.
struct Point {
  Output a;
  Output b;
  Output x;
  Output y;
};

using Slope = Output (*)(const Point& p);

struct SpecialFunction {
  const char* name;
  const char* arguments;  // The inputs, and then the output.
  const char* summary;
  Slope by_x;            // Null for an op that has no gradient.
  Slope by_a = nullptr;  // Null where none flows, as in TensorFlow.
};

Output AtX(const char* function, const Point& p) { return Apply(function, {p.x}); }
Output LogGamma(const Output& x) { return Apply("Lgamma", {x}); }
Output FresnelPhase(const Point& p) { return Square(p.x) * (std::numbers::pi / 2); }

// y / x for a Bessel function of order 1, with its limit at 0.
Output OverX(const Point& p) { return Select(Equal(p.x, 0), 0.5, Apply("DivNoNan", {p.y, p.x})); }

Output GammaDensity(const Point& p) {
  return Exp(Apply("Xlogy", {p.a - 1, p.x}) - p.x - LogGamma(p.a));
}

Output BetaDensity(const Point& p) {
  const Output log_beta = LogGamma(p.a) + LogGamma(p.b) - LogGamma(p.a + p.b);
  return Exp(Apply("Xlogy", {p.a - 1, p.x}) + Apply("Xlog1py", {p.b - 1, -p.x}) - log_beta);
}

// clang-format off
#define SLUICE_SLOPE(...) [](const Point& p) { return __VA_ARGS__; }

constexpr auto kSpecialFunctions = std::to_array<SpecialFunction>({
    {"BesselI0",  "x y", "the modified Bessel function I0(x)", SLUICE_SLOPE(AtX("BesselI1", p))},
    {"BesselI1",  "x y", "the modified Bessel function I1(x)", SLUICE_SLOPE(AtX("BesselI0", p) - OverX(p))},
    {"BesselI0e", "x y", "I0(x) * exp(-|x|)",                  SLUICE_SLOPE(AtX("BesselI1e", p) - Sign(p.x) * p.y)},
    {"BesselI1e", "x y", "I1(x) * exp(-|x|)",                  SLUICE_SLOPE(AtX("BesselI0e", p) - Sign(p.x) * p.y - OverX(p))},
    {"BesselK0",  "x y", "the modified Bessel function K0(x)", SLUICE_SLOPE(-AtX("BesselK1", p))},
    {"BesselK1",  "x y", "the modified Bessel function K1(x)", SLUICE_SLOPE(-AtX("BesselK0", p) - p.y / p.x)},
    {"BesselK0e", "x y", "K0(x) * exp(x)",                     SLUICE_SLOPE(p.y - AtX("BesselK1e", p))},
    {"BesselK1e", "x y", "K1(x) * exp(x)",                     SLUICE_SLOPE(p.y - p.y / p.x - AtX("BesselK0e", p))},
    {"BesselJ0",  "x y", "the Bessel function J0(x)",          SLUICE_SLOPE(-AtX("BesselJ1", p))},
    {"BesselJ1",  "x y", "the Bessel function J1(x)",          SLUICE_SLOPE(AtX("BesselJ0", p) - OverX(p))},
    {"BesselY0",  "x y", "the Bessel function Y0(x)",          SLUICE_SLOPE(-AtX("BesselY1", p))},
    {"BesselY1",  "x y", "the Bessel function Y1(x)",          SLUICE_SLOPE(AtX("BesselY0", p) - p.y / p.x)},

    {"Dawsn",      "x y", "Dawson's integral up to x",            SLUICE_SLOPE(1 - p.x * p.y * 2)},
    {"Expint",     "x y", "the exponential integral Ei(x)",       SLUICE_SLOPE(Exp(p.x) / p.x)},
    {"FresnelCos", "x y", "Fresnel's cosine integral up to x",    SLUICE_SLOPE(Cos(FresnelPhase(p)))},
    {"FresnelSin", "x y", "Fresnel's sine integral up to x",      SLUICE_SLOPE(Sin(FresnelPhase(p)))},
    {"Spence",     "x y", "the dilogarithm of 1 - x",
     SLUICE_SLOPE(Select(Equal(p.x, 1), -1, Log(p.x) / (1 - p.x)))},

    {"Igamma",  "a x z", "the gamma distribution of shape a, up to x", GammaDensity,
     SLUICE_SLOPE(Apply("IgammaGradA", {p.a, p.x}))},
    {"Igammac", "a x z", "1 - Igamma(a, x)", SLUICE_SLOPE(-GammaDensity(p)),
     SLUICE_SLOPE(-Apply("IgammaGradA", {p.a, p.x}))},
    {"IgammaGradA",     "a x z",               "the derivative of Igamma by a", nullptr},
    {"RandomGammaGrad", "alpha sample output", "the derivative of a gamma number by its alpha", nullptr},
    {"Zeta",    "x q z",   "the sum of (q + n) to the power -x over all n from 0",
     SLUICE_SLOPE(-p.a * Apply("Zeta", {p.a + 1, p.x}))},
    {"Betainc", "a b x z", "the beta distribution of shapes a and b, up to x", BetaDensity},
});

#undef SLUICE_SLOPE
// clang-format on

Gradients SpecialGradient(const SpecialFunction& function, const GradientContext& c) {
  const int last = c.num_inputs() - 1;
  const Point point = {c.input(0), c.input(std::min(last, 1)), c.input(last), c.output()};
  Gradients gradients(c.num_inputs());
  gradients[last] = Unbroadcast(c, last, [&] { return c.upstream() * function.by_x(point); });
  if (function.by_a != nullptr) {
    gradients[0] = Unbroadcast(c, 0, [&] { return c.upstream() * function.by_a(point); });
  }
  return gradients;
}

}  // namespace

void RegisterSpecialFunctionOps(OpRegistry& ops) {
  for (const SpecialFunction& function : kSpecialFunctions) {
    OpSpec spec = {.name = function.name,
                   .summary = absl::StrCat("For each element, ", function.summary, "."),
                   .inputs = absl::StrSplit(function.arguments, ' '),
                   .attrs = {"T: floating"},
                   .is_elementwise = true};
    for (std::string& input : spec.inputs) input += ": T";
    spec.outputs = {spec.inputs.back()};
    spec.inputs.pop_back();
    if (function.by_x != nullptr) spec.gradient = std::bind_front(SpecialGradient, function);
    ops.Add(std::move(spec));
  }
  ops.Add({
      .name = "NextAfter",
      .summary = "For each pair of elements, the float that follows x1 on the way to x2.",
      .inputs = {"x1: T", "x2: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {float, double} = float"},
      .gradient = [](const GradientContext& c) -> Gradients {
        return {SumToShapeOf(c.upstream(), c.input(0)), ZerosLike(c.input(1))};
      },
      .is_elementwise = true,
  });
}

}  // namespace sluice::internal
