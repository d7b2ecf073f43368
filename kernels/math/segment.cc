// Kernels that sum rows by the segment that each belongs to.
#include <limits>

#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Indices> SortedIds(const KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Indices ids,
                          Indices::FromInput(c, 1, std::numeric_limits<int64_t>::max()));
  if (const int64_t* wrong = std::ranges::is_sorted_until(ids); wrong != ids.end()) {
    return InvalidArgument("segment_ids must be sorted, but element %d is %d and follows %d",
                           wrong - ids.begin(), wrong[0], wrong[-1]);
  }
  return ids;
}

// The unsorted form has a third input, the number of segments.
class SegmentSumKernel final : public Kernel {
 public:
  explicit SegmentSumKernel(const Attrs& attrs)
      : add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& data = c.input(0);
    const bool is_sorted = c.num_inputs() == 2;
    Dim segments = is_sorted ? 0 : c.output_shape(0).dim(0);
    SLUICE_ASSIGN_OR_RETURN(
        const Indices ids,
        is_sorted ? SortedIds(c)
                  : Indices::FromInput(c, 1, segments, std::numeric_limits<int64_t>::min()));
    if (is_sorted && ids.size() > 0) segments = ids[ids.size() - 1] + 1;

    const Shape shape(JoinDims({{segments}, SubDims(data.shape().dims(), c.input(1).rank())}));
    SLUICE_ASSIGN_OR_RETURN(Tensor sums, Tensor::Zeros(data.dtype(), shape));
    if (sums.size() > 0) CombineRows(add_, sums.mutable_data(), sums.size() / segments, ids, data);
    return SetOutput(c, 0, std::move(sums));
  }

 private:
  BinaryLoop add_;
};

}  // namespace

void RegisterSegmentKernels(KernelRegistry& kernels) {
  for (const char* op : {"SegmentSum", "UnsortedSegmentSum"}) {
    kernels.Add(op, {}, ViaFloat(FactoryOf<SegmentSumKernel>()));
  }
}

}  // namespace sluice::internal
