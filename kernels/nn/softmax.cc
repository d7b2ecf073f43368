// Softmax, and the cross-entropy losses on it.
#include <cmath>

#include <absl/container/fixed_array.h>

#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

constexpr int64_t kCostPerLogit = 4;
constexpr int64_t kLogitsAtOnce = 1024;

// The steps on one row that these kernels share. Results may overwrite operands.
template <typename T>
class SoftmaxSteps {
 public:
  // Makes the greatest logit 0, so that no exponential overflows.
  void Shift(const T* logits, T* shifted, int64_t count) const {
    T greatest = 0;
    max_.run(logits, count, &greatest);
    Subtract(logits, greatest, shifted, count);
  }

  void Exponentiate(const T* shifted, T* exponentials, int64_t count) const {
    exp_.run(shifted, exponentials, count);
  }

  T Sum(const T* x, int64_t count) const {
    T sum = 0;
    sum_.run(x, count, &sum);
    return sum;
  }

  void Subtract(const T* x, T y, T* z, int64_t count) const { sub_.run(x, 1, &y, 0, z, count); }
  // The sum of the exponentials is from 1 to `count`, so its reciprocal is safe.
  void Normalize(T* exponentials, T sum, int64_t count) const {
    const T factor = 1 / sum;
    mul_.run(exponentials, 1, &factor, 0, exponentials, count);
  }

 private:
  FoldLoop max_ = FindLoop<FoldLoop>("Maximum", kDTypeOf<T>);
  FoldLoop sum_ = FindLoop<FoldLoop>("Add", kDTypeOf<T>);
  UnaryLoop exp_ = FindLoop<UnaryLoop>("Exp", kDTypeOf<T>);
  BinaryLoop sub_ = FindLoop<BinaryLoop>("Sub", kDTypeOf<T>);
  BinaryLoop mul_ = FindLoop<BinaryLoop>("Mul", kDTypeOf<T>);
};

enum class Form : uint8_t { kSoftmax, kLogSoftmax, kCrossEntropy, kSparseCrossEntropy };

template <typename T>
class SoftmaxKernel final : public Kernel {
 public:
  SoftmaxKernel(Form form, const Attrs& /*attrs*/) : form_(form) {}

  absl::Status Compute(KernelContext& c) const override {
    if (form_ == Form::kCrossEntropy) return CrossEntropy(c);
    if (form_ == Form::kSparseCrossEntropy) return SparseCrossEntropy(c);
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const int64_t classes = output->dim(-1);
    if (std::is_same_v<T, float> && form_ == Form::kSoftmax && classes > 0) {
      auto* const results = MutableElements<float>(*output);
      c.ParallelFor(output->size() / classes, classes * kCostPerLogit, [&](int64_t i, int64_t end) {
        of_floats_.run(Elements<float>(c.input(0)) + (i * classes), results + (i * classes),
                       end - i, classes);
      });
      return absl::OkStatus();
    }
    ForEachRow(c, c.input(0), *output, [&](int64_t /*row*/, const T* shifted, T* out, T sum) {
      if (form_ == Form::kLogSoftmax) {
        steps_.Subtract(shifted, std::log(sum), out, classes);
      } else {
        steps_.Normalize(out, sum, classes);
      }
    });
    return absl::OkStatus();
  }

 private:
  // Fills each row of `output` with the exponentials of the shifted logits, then calls
  // `finish(row, shifted, exponentials, their sum)`.
  void ForEachRow(const KernelContext& c, const Tensor& logits, Tensor& output,
                  absl::FunctionRef<void(int64_t, const T*, T*, T)> finish) const {
    if (output.size() == 0) return;
    const int64_t classes = output.dim(-1);
    T* const results = MutableElements<T>(output);
    // A step is taken for several short rows at once, so that their chains of latency overlap.
    const int64_t group = std::max<int64_t>(kLogitsAtOnce / classes, 1);
    const auto compute_rows = [&](int64_t begin, int64_t end) {
      absl::FixedArray<T, kLogitsAtOnce> shifted(group * classes);
      for (int64_t first = begin; first < end; first += group) {
        const int64_t size = std::min(group, end - first) * classes;
        const T* const in = Elements<T>(logits) + (first * classes);
        T* const out = results + (first * classes);
        for (int64_t at = 0; at < size; at += classes) steps_.Shift(in + at, &shifted[at], classes);
        steps_.Exponentiate(shifted.data(), out, size);
        for (int64_t at = 0, row = first; at < size; at += classes, ++row) {
          finish(row, &shifted[at], out + at, steps_.Sum(out + at, classes));
        }
      }
    };
    c.ParallelFor(output.size() / classes, classes * kCostPerLogit, compute_rows);
  }

  absl::Status CrossEntropy(KernelContext& c) const {
    const int64_t classes = c.output_shape(1).dim(1);
    SLUICE_ASSIGN_OR_RETURN(const Tensor logits, Broadcast(c, c.input(0), c.output_shape(1)));
    SLUICE_ASSIGN_OR_RETURN(const Tensor labels, Broadcast(c, c.input(1), c.output_shape(1)));
    SLUICE_ASSIGN_OR_RETURN(Tensor loss, Tensor::Zeros(kDTypeOf<T>, c.output_shape(0)));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const backprop, c.AllocateOutput(1));
    T* const losses = MutableElements<T>(loss);
    ForEachRow(c, logits, *backprop, [&](int64_t row, const T* shifted, T* out, T sum) {
      const T* const wanted = Elements<T>(labels) + (row * classes);
      const T log_sum = std::log(sum);
      double total = 0;
      for (int64_t i = 0; i < classes; ++i) {
        total += wanted[i] * (log_sum - shifted[i]);
        out[i] = (out[i] / sum) - wanted[i];
      }
      losses[row] = static_cast<T>(total);
    });
    return SetOutput(c, 0, std::move(loss));
  }

  absl::Status SparseCrossEntropy(KernelContext& c) const {
    const int64_t classes = c.input(0).dim(1);
    SLUICE_ASSIGN_OR_RETURN(const Indices labels, Indices::FromInput(c, 1, classes));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const loss, c.AllocateOutput(0));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const backprop, c.AllocateOutput(1, {.may_reuse_inputs = {0}}));
    T* const losses = MutableElements<T>(*loss);
    ForEachRow(c, c.input(0), *backprop, [&](int64_t row, const T* shifted, T* out, T sum) {
      losses[row] = std::log(sum) - shifted[labels[row]];
      steps_.Normalize(out, sum, classes);
      out[labels[row]] -= 1;
    });
    return absl::OkStatus();
  }

  SoftmaxSteps<T> steps_;
  SoftmaxLoop of_floats_ = FindLoop<SoftmaxLoop>("Softmax", DType::kFloat);
  Form form_;
};

}  // namespace

void RegisterSoftmaxKernels(KernelRegistry& kernels) {
  for (const auto& [op, form] :
       {std::pair{"Softmax", Form::kSoftmax},
        {"LogSoftmax", Form::kLogSoftmax},
        {"SoftmaxCrossEntropyWithLogits", Form::kCrossEntropy},
        {"SparseSoftmaxCrossEntropyWithLogits", Form::kSparseCrossEntropy}}) {
    kernels.Add(op, {}, ForAllFloats<SoftmaxKernel>(form));
  }
}

}  // namespace sluice::internal
