// Special functions of up to three arguments. All are computed in float64.
#include <cmath>

#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/kernel_kit.h"
#include "kernels/parameters.h"
#include "kernels/special/integrals.h"
#include "kernels/special/registration.h"

namespace sluice::internal {
namespace {

class SpecialFunctionKernel final : public Kernel {
 public:
  using Function = double (*)(const Parameters::Set& arguments);

  SpecialFunctionKernel(Function function, const Attrs& /*attrs*/) : function_(function) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Parameters arguments,
                            Parameters::OfLastInputs(c, c.num_inputs()));
    SLUICE_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(DType::kDouble, c.output_shape(0)));
    auto* const out = MutableElements<double>(values);
    c.ParallelFor(values.size(), /*cost_per_item=*/128, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = function_(arguments[i]);
    });
    return SetOutput(c, 0, values.Cast(OutputType(c, 0)));
  }

 private:
  Function function_;
};

// The steps of a float32 are its own, so it cannot go by way of float64.
double NextFloatAfter(const Parameters::Set& x) {
  return std::nextafter(static_cast<float>(x[0]), static_cast<float>(x[1]));
}

}  // namespace

void RegisterSpecialFunctionKernels(KernelRegistry& kernels) {
  namespace eigen = Eigen::numext;
  using Set = Parameters::Set;
  const auto add = [&](const char* op, SpecialFunctionKernel::Function function) {
    kernels.Add(op, {}, FactoryOf<SpecialFunctionKernel>(function));
  };
  add("BesselI0", [](const Set& x) { return eigen::bessel_i0(x[0]); });
  add("BesselI1", [](const Set& x) { return eigen::bessel_i1(x[0]); });
  add("BesselI0e", [](const Set& x) { return eigen::bessel_i0e(x[0]); });
  add("BesselI1e", [](const Set& x) { return eigen::bessel_i1e(x[0]); });
  add("BesselJ0", [](const Set& x) { return eigen::bessel_j0(x[0]); });
  add("BesselJ1", [](const Set& x) { return eigen::bessel_j1(x[0]); });
  add("BesselK0", [](const Set& x) { return eigen::bessel_k0(x[0]); });
  add("BesselK1", [](const Set& x) { return eigen::bessel_k1(x[0]); });
  add("BesselK0e", [](const Set& x) { return eigen::bessel_k0e(x[0]); });
  add("BesselK1e", [](const Set& x) { return eigen::bessel_k1e(x[0]); });
  add("BesselY0", [](const Set& x) { return eigen::bessel_y0(x[0]); });
  add("BesselY1", [](const Set& x) { return eigen::bessel_y1(x[0]); });
  add("Dawsn", [](const Set& x) { return Dawson(x[0]); });
  add("Expint", [](const Set& x) { return ExponentialIntegral(x[0]); });
  add("FresnelCos", [](const Set& x) { return FresnelCos(x[0]); });
  add("FresnelSin", [](const Set& x) { return FresnelSin(x[0]); });
  add("Spence", [](const Set& x) { return Spence(x[0]); });
  add("Igamma", [](const Set& x) { return eigen::igamma(x[0], x[1]); });
  add("Igammac", [](const Set& x) { return eigen::igammac(x[0], x[1]); });
  add("IgammaGradA", [](const Set& x) { return eigen::igamma_der_a(x[0], x[1]); });
  add("RandomGammaGrad", [](const Set& x) { return eigen::gamma_sample_der_alpha(x[0], x[1]); });
  add("Zeta", [](const Set& x) { return eigen::zeta(x[0], x[1]); });
  add("Betainc", [](const Set& x) { return eigen::betainc(x[0], x[1], x[2]); });
  add("NextAfter", [](const Set& x) { return std::nextafter(x[0], x[1]); });
  kernels.Add("NextAfter", {{"T", DType::kFloat}},
              FactoryOf<SpecialFunctionKernel>(&NextFloatAfter));
}

}  // namespace sluice::internal
