// Functions that are defined by integrals, and that Eigen lacks.
#pragma once

namespace sluice::internal {

// exp(-x^2) times the integral of exp(t^2) from 0 to x.
double Dawson(double x);
// The integrals of cos(pi t^2 / 2) and of sin(pi t^2 / 2) from 0 to x.
double FresnelCos(double x);
double FresnelSin(double x);
// The integral of ln(t) / (1 - t) from 1 to x.
double Spence(double x);
// The integral of exp(t) / t up to x. As in TensorFlow, it is NaN below 0.
double ExponentialIntegral(double x);

}  // namespace sluice::internal
