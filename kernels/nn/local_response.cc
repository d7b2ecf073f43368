// Local response normalisation and its gradient.
#include <cmath>

#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The gradient form has dy, x and y for inputs.
template <typename T>
class LocalResponseKernel final : public Kernel {
 public:
  explicit LocalResponseKernel(const Attrs& attrs)
      : radius_(attrs.get<int64_t>("depth_radius")),
        bias_(attrs.get<float>("bias")),
        alpha_(attrs.get<float>("alpha")),
        beta_(attrs.get<float>("beta")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    if (output->size() == 0) return absl::OkStatus();
    const bool is_gradient = c.num_inputs() == 3;
    const int64_t channels = output->dim(-1);
    T* const results = MutableElements<T>(*output);
    const auto normalize_pixels = [&](int64_t begin, int64_t end) {
      std::vector<T> terms(channels);
      std::vector<T> norms(channels);
      for (int64_t first = begin * channels; first < end * channels; first += channels) {
        const auto input = [&](int index) { return Elements<T>(c.input(index)) + first; };
        const T* const x = input(is_gradient ? 1 : 0);
        T* const out = results + first;
        for (int64_t k = 0; k < channels; ++k) terms[k] = x[k] * x[k];
        SumNearby(terms, norms);
        for (T& norm : norms) norm = bias_ + (alpha_ * norm);
        InversePower(norms, out);
        const T* const scaled = input(0);
        for (int64_t k = 0; k < channels; ++k) out[k] *= scaled[k];
        if (!is_gradient) continue;

        const T* const y = input(2);
        for (int64_t k = 0; k < channels; ++k) terms[k] = scaled[k] * y[k] / norms[k];
        SumNearby(terms, norms);
        for (int64_t k = 0; k < channels; ++k) out[k] -= 2 * alpha_ * beta_ * x[k] * norms[k];
      }
    };
    c.ParallelFor(output->size() / channels, channels * (std::min(radius_, channels) + 8),
                  normalize_pixels);
    return absl::OkStatus();
  }

 private:
  // A running sum would be cheaper, but would lose small terms that follow a large one.
  void SumNearby(const std::vector<T>& terms, std::vector<T>& sums) const {
    const int64_t count = std::ssize(terms);
    sums = terms;
    for (int64_t shift = 1; shift <= std::min(radius_, count - 1); ++shift) {
      for (int64_t k = shift; k < count; ++k) sums[k] += terms[k - shift];
      for (int64_t k = shift; k < count; ++k) sums[k - shift] += terms[k];
    }
  }

  void InversePower(const std::vector<T>& norms, T* powers) const {
    const int64_t count = std::ssize(norms);
    if (std::ranges::all_of(norms, [](T norm) { return norm > 0; })) {
      log_.run(norms.data(), powers, count);
      for (int64_t k = 0; k < count; ++k) powers[k] *= -beta_;
      exp_.run(powers, powers, count);
    } else {
      for (int64_t k = 0; k < count; ++k) powers[k] = std::pow(norms[k], -beta_);
    }
  }

  UnaryLoop log_ = FindLoop<UnaryLoop>("Log", kDTypeOf<T>);
  UnaryLoop exp_ = FindLoop<UnaryLoop>("Exp", kDTypeOf<T>);
  int64_t radius_;
  T bias_;
  T alpha_;
  T beta_;
};

}  // namespace

void RegisterLocalResponseKernels(KernelRegistry& kernels) {
  for (const char* op : {"LRN", "LRNGrad"})
    kernels.Add(op, {}, ForAllFloats<LocalResponseKernel>());
}

}  // namespace sluice::internal
