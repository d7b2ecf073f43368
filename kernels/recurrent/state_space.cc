// The convolution and the scan of a selective state-space model.
#include <array>
#include <cmath>

#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/recurrent/registration.h"
#include "kernels/via_float.h"
#include "kernels/window/stencil.h"

namespace sluice::internal {
namespace {

// With its channels last, it is a depthwise convolution. Time runs down the image, since threads
// share out lines.
class SsmConvKernel final : public Kernel {
 public:
  explicit SsmConvKernel(const Attrs& attrs)
      : weighted_sum_(FindLoop<StencilLoop>("WeightedSum", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
    if (y->size() == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, Transposed(c, c.input(0), {0, 2, 1}));
    SLUICE_ASSIGN_OR_RETURN(const Tensor filter, Transposed(c, c.input(1), {1, 0}));
    const WindowAxis time = {
        .input_size = x.dim(1), .window_size = filter.dim(0), .output_size = y->dim(1)};
    SLUICE_ASSIGN_OR_RETURN(const Stencil stencil, Stencil::Create(x.dim(0), {time, WindowAxis()}));
    stencil.Apply(c, weighted_sum_, {x.dim(2), x.data(), filter.data(), y->mutable_data()});
    return absl::OkStatus();
  }

 private:
  StencilLoop weighted_sum_;
};

enum ScanInput : uint8_t { kState, kX, kDt, kA, kB, kC, kIds, kDy, kDFinal };

// The inputs that SsmScan and its gradient share. A head is counted through all sequences.
template <typename T>
struct ScanInputs {
  ScanInputs(const KernelContext& context, const Indices& slots)
      : c(context),
        ids(slots),
        tokens(c.input(kX).dim(1)),
        heads(c.input(kX).dim(2)),
        head_size(c.input(kX).dim(3)),
        groups(c.input(kB).dim(2)),
        state_size(c.input(kB).dim(3)),
        rates(c.input(kA).dim(1)),
        area(head_size * state_size) {}

  const T* operator[](ScanInput input) const { return Elements<T>(c.input(input)); }

  const T* FirstState(int64_t head) const {
    return (*this)[kState] + (((ids[head / heads] * heads) + (head % heads)) * area);
  }
  const T* RatesOf(int64_t head) const { return (*this)[kA] + (head % heads * rates); }
  // Where a token's part lies in dt; in x, that is times head_size.
  int64_t PlaceOf(int64_t head, int64_t t) const {
    return (((head / heads * tokens) + t) * heads) + (head % heads);
  }
  // The same in b and c.
  int64_t GroupPlaceOf(int64_t head, int64_t t) const {
    return ((((head / heads * tokens) + t) * groups) + (head % heads / (heads / groups))) *
           state_size;
  }

  const KernelContext& c;
  const Indices& ids;
  int64_t tokens;
  int64_t heads;
  int64_t head_size;
  int64_t groups;
  int64_t state_size;
  int64_t rates;  // Of decay, in a head.
  int64_t area;   // Of a head's state.
};

template <typename T>
class SsmScanKernel final : public Kernel {
 public:
  explicit SsmScanKernel(const Attrs& /*attrs*/) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Indices ids, Indices::FromInput(c, kIds, c.input(kState).dim(0)));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const final_state, c.AllocateOutput(1));
    const ScanInputs<T> in(c, ids);
    T* const ys = MutableElements<T>(*y);
    T* const states = MutableElements<T>(*final_state);
    const auto scan_heads = [&](int64_t begin, int64_t end) {
      std::vector<T> decays(kTokensAtOnce * in.rates);
      for (int64_t head = begin; head < end; ++head) {
        std::copy_n(in.FirstState(head), in.area, states + (head * in.area));
      }
      // Neighbouring heads share the cache lines of x, dt and y.
      for (int64_t first = 0; first < in.tokens; first += kTokensAtOnce) {
        for (int64_t head = begin; head < end; ++head) {
          Scan(in, head, first, decays.data(), states + (head * in.area), ys);
        }
      }
    };
    c.ParallelFor(ids.size() * in.heads, std::min(in.tokens + 1, kTokensAtOnce) * in.area,
                  scan_heads);
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kTokensAtOnce = 32;

  void Scan(const ScanInputs<T>& in, int64_t head, int64_t first, T* __restrict decays, T* state,
            T* y) const {
    const int64_t count = std::min(kTokensAtOnce, in.tokens - first);
    const int64_t place = in.PlaceOf(head, first);
    const T* const dt = in[kDt] + place;
    std::array<T, kTokensAtOnce> steps = {};
    for (int64_t t = 0; t < count; ++t) steps[t] = dt[t * in.heads];
    softplus_.run(steps.data(), steps.data(), count);
    const T* const rates = in.RatesOf(head);
    for (int64_t t = 0; t < count; ++t) {
      for (int64_t n = 0; n < in.rates; ++n) decays[(t * in.rates) + n] = steps[t] * rates[n];
    }
    exp_.run(decays, decays, count * in.rates);
    scan_.run({.tokens = count,
               .head_size = in.head_size,
               .state_size = in.state_size,
               .state = state,
               .steps = steps.data(),
               .decays = decays,
               .decays_per_token = in.rates,
               .x = in[kX] + (place * in.head_size),
               .y = y + (place * in.head_size),
               .x_stride = in.heads * in.head_size,
               .b = in[kB] + in.GroupPlaceOf(head, first),
               .c = in[kC] + in.GroupPlaceOf(head, first),
               .b_stride = in.groups * in.state_size});
  }

  UnaryLoop softplus_ = FindLoop<UnaryLoop>("Softplus", kDTypeOf<T>);
  UnaryLoop exp_ = FindLoop<UnaryLoop>("Exp", kDTypeOf<T>);
  ScanLoop scan_ = FindLoop<ScanLoop>("SsmScan", kDTypeOf<T>);
};

// Adds to the gradients of the first six inputs, of which those of state and a have a part for each
// sequence. It runs forward again, one row of a head's state at a time, and then back.
template <typename T>
void BackpropHead(const ScanInputs<T>& in, int64_t head, const std::array<T*, kIds>& d) {
  const int64_t size = in.state_size;
  const int64_t rate_step = in.rates == 1 ? 0 : 1;
  const T* const rates = in.RatesOf(head);
  T* const d_rates = d[kA] + (head * in.rates);
  std::vector<T> steps(in.tokens);
  std::vector<T> decays(in.tokens * size);
  for (int64_t t = 0; t < in.tokens; ++t) {
    const T dt = in[kDt][in.PlaceOf(head, t)];
    steps[t] = std::max<T>(dt, 0) + std::log1p(std::exp(-std::abs(dt)));
    for (int64_t n = 0; n < size; ++n)
      decays[(t * size) + n] = std::exp(steps[t] * rates[n * rate_step]);
  }
  std::vector<T> history((in.tokens + 1) * size);
  for (int64_t p = 0; p < in.head_size; ++p) {
    std::copy_n(in.FirstState(head) + (p * size), size, history.begin());
    for (int64_t t = 0; t < in.tokens; ++t) {
      const T input = steps[t] * in[kX][(in.PlaceOf(head, t) * in.head_size) + p];
      const T* const b = in[kB] + in.GroupPlaceOf(head, t);
      for (int64_t n = 0, at = t * size; n < size; ++n, ++at) {
        history[at + size] = (history[at] * decays[at]) + (input * b[n]);
      }
    }
    T* const dz = d[kState] + (head * in.area) + (p * size);
    std::copy_n(in[kDFinal] + (head * in.area) + (p * size), size, dz);
    for (int64_t t = in.tokens - 1; t >= 0; --t) {
      const int64_t place = in.PlaceOf(head, t);
      const int64_t group = in.GroupPlaceOf(head, t);
      const T x = in[kX][(place * in.head_size) + p];
      const T dy = in[kDy][(place * in.head_size) + p];
      const T* const b = in[kB] + group;
      const T* const c = in[kC] + group;
      T d_input = 0;
      T d_step = 0;
      for (int64_t n = 0, at = t * size; n < size; ++n, ++at) {
        d[kC][group + n] += dy * history[at + size];
        dz[n] += dy * c[n];
        d[kB][group + n] += dz[n] * steps[t] * x;
        d_input += dz[n] * b[n];
        dz[n] *= decays[at];
        d_step += dz[n] * history[at] * rates[n * rate_step];
        d_rates[n * rate_step] += dz[n] * history[at] * steps[t];
      }
      d[kX][(place * in.head_size) + p] = d_input * steps[t];
      d[kDt][place] += (d_step + (d_input * x)) / (1 + std::exp(-in[kDt][place]));
    }
  }
}

template <typename T>
class SsmScanGradKernel final : public Kernel {
 public:
  explicit SsmScanGradKernel(const Attrs& /*attrs*/) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Indices ids, Indices::FromInput(c, kIds, c.input(kState).dim(0)));
    std::array<T*, kIds> gradients = {};
    for (int i = 0; i < kIds; ++i) {
      SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(i));
      gradients[i] = MutableElements<T>(*output);
      std::fill_n(gradients[i], output->size(), 0);
    }
    // The heads of a group add to the same b and c, so one thread takes them.
    const ScanInputs<T> in(c, ids);
    const int64_t heads = in.heads / in.groups;
    c.ParallelFor(ids.size() * in.groups, 16 * heads * in.tokens * in.area,
                  [&](int64_t begin, int64_t end) {
                    for (int64_t head = begin * heads; head < end * heads; ++head) {
                      BackpropHead(in, head, gradients);
                    }
                  });
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterStateSpaceKernels(KernelRegistry& kernels) {
  kernels.Add("SsmConv", {}, ViaFloat(FactoryOf<SsmConvKernel>()));
  kernels.Add("SsmScan", {}, ForAllFloats<SsmScanKernel>());
  kernels.Add("SsmScanGrad", {}, ForAllFloats<SsmScanGradKernel>());
}

}  // namespace sluice::internal
