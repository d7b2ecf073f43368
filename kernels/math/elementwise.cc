// Kernels that apply a loop to each element, or to each pair of them.
#include <bit>
#include <cmath>

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/math/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class UnaryKernel final : public Kernel {
 public:
  UnaryKernel(UnaryLoop loop, const Attrs& /*attrs*/) : loop_(loop) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const ConstElementPointer xs = Elements(c.input(0));
    const ElementPointer ys = MutableElements(*y);
    c.ParallelFor(y->size(), /*cost_per_item=*/4, [&](int64_t begin, int64_t end) {
      loop_.run(xs + begin, ys + begin, end - begin);
    });
    return absl::OkStatus();
  }

 private:
  UnaryLoop loop_;
};

class BinaryKernel final : public Kernel {
 public:
  BinaryKernel(BinaryLoop loop, const std::string& op, const Attrs& attrs)
      : loop_(loop),
        allows_mismatch_(!attrs.get<bool>("incompatible_shape_error", true)),
        result_of_mismatch_(op == "NotEqual") {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    const Tensor& y = c.input(1);
    if (allows_mismatch_ && !BroadcastShapes(x.shape(), y.shape()).ok()) {
      return SetOutput(c, 0, Tensor::Scalar(result_of_mismatch_));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor* const z, c.AllocateOutput(0, {.may_reuse_inputs = {0, 1}}));
    if (z->size() == 0) return absl::OkStatus();
    SLUICE_RETURN_IF_ERROR(CheckSecondOperand(loop_, y));
    Combine(c, loop_, x, y, *z);
    return absl::OkStatus();
  }

 private:
  BinaryLoop loop_;
  bool allows_mismatch_;
  bool result_of_mismatch_;
};

class AddNKernel final : public Kernel {
 public:
  explicit AddNKernel(const Attrs& attrs)
      : add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.num_inputs() == 1) return SetOutput(c, 0, c.TakeInput(0));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const sum, c.AllocateOutput(0, {.may_reuse_inputs = {0, 1}}));
    const ElementPointer sums = MutableElements(*sum);
    c.ParallelFor(sum->size(), c.num_inputs(), [&](int64_t begin, int64_t end) {
      const void* so_far = Elements(c.input(0)) + begin;
      for (int i = 1; i < c.num_inputs(); ++i) {
        add_.run(so_far, 1, Elements(c.input(i)) + begin, 1, sums + begin, end - begin);
        so_far = sums + begin;
      }
    });
    return absl::OkStatus();
  }

 private:
  BinaryLoop add_;
};

// 0 for a dtype that is not a float.
int SignificandBits(DType dtype) {
  int bits = 0;
  VisitDType(dtype, kFloatTypes, [&]<typename T>() { bits = std::numeric_limits<T>::digits; });
  return bits;
}

// Clears the bits that a float of `significand_bits` has no room for, so that none are rounded.
absl::StatusOr<Tensor> Truncated(const Tensor& x, int significand_bits) {
  SLUICE_ASSIGN_OR_RETURN(Tensor wide,
                          x.dtype() == DType::kDouble ? x.Clone() : x.Cast(DType::kDouble));
  const uint64_t kept = ~uint64_t{0} << (SignificandBits(DType::kDouble) - significand_bits);
  for (double& value : wide.mutable_values<double>()) {
    if (!std::isnan(value)) value = std::bit_cast<double>(std::bit_cast<uint64_t>(value) & kept);
  }
  return wide;
}

class CastKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    const auto from = setup.attrs.get<DType>("SrcT");
    const auto to = setup.attrs.get<DType>("DstT");
    if (from != to && CastLoopFor(from, to) == nullptr) {
      return Unimplemented("%s cannot be cast to %s", from, to);
    }
    const bool truncates = setup.attrs.get<bool>("Truncate") && IsFloating(to) &&
                           SignificandBits(to) < SignificandBits(from);
    return std::make_unique<CastKernel>(to, truncates);
  }

  CastKernel(DType to, bool truncates) : to_(to), truncates_(truncates) {}

  absl::Status Compute(KernelContext& c) const override {
    Tensor x = c.TakeInput(0);
    if (x.dtype() == to_) return SetOutput(c, 0, std::move(x));
    if (truncates_) {
      SLUICE_ASSIGN_OR_RETURN(x, Truncated(x, SignificandBits(to_)));
    }
    return SetOutput(c, 0, Converted(c, x, to_));
  }

 private:
  DType to_;
  bool truncates_;
};

// The logical ops have no attr T.
void AddForType(KernelRegistry& kernels, const std::string& op, DType dtype,
                KernelFactory factory) {
  std::vector<KernelRegistry::Constraint> constraints;
  if (!op.starts_with("Logical")) constraints.push_back({"T", dtype});
  kernels.Add(op, std::move(constraints), std::move(factory));
}

}  // namespace

void RegisterElementwiseKernels(KernelRegistry& kernels) {
  for (const auto& [key, loop] : AllLoops<UnaryLoop>()) {
    AddForType(kernels, key.first, key.second, FactoryOf<UnaryKernel>(loop));
  }
  for (const auto& [key, loop] : AllLoops<BinaryLoop>()) {
    AddForType(kernels, key.first, key.second, FactoryOf<BinaryKernel>(loop, key.first));
  }
  kernels.Add<AddNKernel>("AccumulateNV2");
  kernels.Add<AddNKernel>("AddN");
  kernels.Add<CastKernel>("Cast");
}

}  // namespace sluice::internal
