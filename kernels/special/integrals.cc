#include "kernels/special/integrals.h"

#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

namespace sluice::internal {
namespace {

using std::numbers::pi;

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// The sum of z^n / (n! (2n + 1)), which is the integral of exp(z t^2) from 0 to 1. For |z| < 40.
template <typename T>
T GaussianIntegral(T z) {
  T sum = 1;
  T power = 1;
  for (double n = 1; std::abs(power) > 1e-17 * std::abs(sum); ++n) {
    power *= z / n;
    sum += power / ((2 * n) + 1);
  }
  return sum;
}

// C(x) + i S(x), which is (1 + i) / 2 times erf(z) for the z below.
std::complex<double> Fresnel(double x) {
  const std::complex<double> limit(std::copysign(0.5, x), std::copysign(0.5, x));
  if (std::abs(x) > 1e16) return limit;
  const double phase = pi * std::fmod(x * x / 2, 2);
  if (!(std::abs(x) >= 2)) return x * GaussianIntegral(std::complex(0.0, phase));
  const std::complex<double> z = std::complex(0.5, -0.5) * std::sqrt(pi) * std::abs(x);
  // Laplace's continued fraction for erfc.
  std::complex<double> fraction = z;
  for (int n = 80; n > 0; --n) fraction = z + (n / 2.0 / fraction);
  return limit * (1.0 - (std::polar(std::numbers::inv_sqrtpi, phase) / fraction));
}

// The sum of z^n / n^2, for z from 0 to 1/2.
double Dilogarithm(double z) {
  double sum = 0;
  for (int n = 50; n > 0; --n) sum = z * (sum + (1.0 / (n * n)));
  return sum;
}

double SpenceUpToOne(double x) {
  if (x >= 0.5) return Dilogarithm(1 - x);
  return (pi * pi / 6) - (x == 0 ? 0 : std::log(x) * std::log1p(-x)) - Dilogarithm(x);
}

}  // namespace

double Dawson(double x) {
  if (x * x < 40) return x * std::exp(-x * x) * GaussianIntegral(x * x);
  // The asymptotic series, whose terms shrink for as long as these.
  double sum = 1;
  for (int n = 36; n > 0; --n) sum = 1 + (sum * (n - 0.5) / (x * x));
  return sum / 2 / x;
}

double FresnelCos(double x) { return Fresnel(x).real(); }
double FresnelSin(double x) { return Fresnel(x).imag(); }

double Spence(double x) {
  if (!(x >= 0)) return kNotANumber;
  return x <= 1 ? SpenceUpToOne(x) : -SpenceUpToOne(1 / x) - (std::log(x) * std::log(x) / 2);
}

double ExponentialIntegral(double x) {
  if (!(x >= 0)) return kNotANumber;
  constexpr double kOverflows = 720;
  return x < kOverflows ? std::expint(x) : std::numeric_limits<double>::infinity();
}

}  // namespace sluice::internal
