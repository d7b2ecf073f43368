#include <cmath>
#include <complex>
#include <numbers>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using std::numbers::pi;

// By Simpson's rule.
double Integral(double from, double to, const std::function<double(double)>& f) {
  constexpr int kParts = 4000;
  const double step = (to - from) / kParts;
  double sum = f(from) + f(to);
  for (int i = 1; i < kParts; ++i) sum += (i % 2 == 1 ? 4 : 2) * f(from + (i * step));
  return sum * step / 3;
}

void ExpectSpecial(const char* op, const std::vector<double>& arguments, double expected) {
  std::vector<Tensor> inputs(arguments.size());
  std::ranges::transform(arguments, inputs.begin(), Tensor::Scalar<double>);
  EXPECT_THAT(RunOp(op, inputs), GivesNear(Tensor::Scalar(expected), {1e-7, 1e-9}))
      << op << " at " << arguments.back();
}

// The arguments lie on both sides of each change of method.
TEST(SpecialFunction, IsTheIntegralThatDefinesIt) {
  for (const double x : {0.3, 0.8, 1.9, 2.1, 7.0}) {
    ExpectSpecial("Dawsn", {x},
                  Integral(0, x, [&](double t) { return std::exp((t * t) - (x * x)); }));
    ExpectSpecial("FresnelCos", {x},
                  Integral(0, x, [](double t) { return std::cos(pi * t * t / 2); }));
    ExpectSpecial("FresnelSin", {-x},
                  -Integral(0, x, [](double t) { return std::sin(pi * t * t / 2); }));
    ExpectSpecial("Spence", {x},
                  Integral(1, x, [](double t) { return t == 1 ? -1 : std::log(t) / (1 - t); }));
    ExpectSpecial("BesselI0e", {x},
                  Integral(0, pi, [&](double t) { return std::exp(x * (std::cos(t) - 1)) / pi; }));
    ExpectSpecial("BesselJ1", {x},
                  Integral(0, pi, [&](double t) { return std::cos(t - (x * std::sin(t))) / pi; }));
    ExpectSpecial("Igamma", {3, x},
                  Integral(0, x, [](double t) { return t * t * std::exp(-t) / 2; }));
  }
  ExpectSpecial("Betainc", {2, 3, 0.4},
                Integral(0, 0.4, [](double t) { return 12 * t * (1 - t) * (1 - t); }));
  ExpectSpecial("Zeta", {2, 1}, pi * pi / 6);
}

TEST(SpecialFunction, OfASmallComplexNumberKeepsItsDigits) {
  const Tensor small = Tensor::Scalar(std::complex(1e-20, -2e-20));
  for (const char* op : {"Expm1", "Log1p"}) {
    EXPECT_THAT(RunOp(op, {small}), GivesNear(small, {.absolute = 0})) << op;
  }
}

TEST(CumulativeLogsumexp, DoesNotOverflow) {
  EXPECT_THAT(RunOp("CumulativeLogsumexp", {Floats({3}, {-INFINITY, 1000, 1000}), Int(0)}),
              GivesNear(Floats({3}, {-INFINITY, 1000, 1000.6931})));
}

}  // namespace
}  // namespace sluice::testing
