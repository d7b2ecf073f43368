// Kernels that pick slices by index.
#include "core/geometry/gather.h"

#include "kernels/array/registration.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/pinned_input.h"

namespace sluice::internal {
namespace {

class GatherKernel final : public Kernel {
 public:
  explicit GatherKernel(const Attrs& attrs) : batch_dims_(attrs.get<int64_t>("batch_dims")) {}

  absl::Status Compute(KernelContext& c) const override {
    return ReadPinnedInput(c, [&](const Tensor& params) { return GatherFrom(c, params); });
  }

 private:
  absl::Status GatherFrom(KernelContext& c, const Tensor& params) const {
    const Shape& shape = params.shape();
    SLUICE_ASSIGN_OR_RETURN(
        const GatherAxes axes,
        ResolveGatherAxes(shape.dims(), c.input(1).shape().dims(),
                          c.num_inputs() > 2 ? std::optional(ToInteger(c.input(2))) : std::nullopt,
                          batch_dims_));
    const Shape::Split split = shape.SplitAround(axes.axis);
    SLUICE_ASSIGN_OR_RETURN(const Indices indices, Indices::FromInput(c, 1, split.middle));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    if (output->size() == 0) return absl::OkStatus();

    // Params is a stack of tables, and the tables of one batch entry share their indices.
    const int64_t tables_per_entry = shape.num_elements(axes.batch_dims, axes.axis);
    const int64_t picks = indices.size() / shape.num_elements(0, axes.batch_dims);
    const CopyLoop copy = CopyLoopFor(params.dtype());
    const ConstElementPointer from = Elements(params);
    const ElementPointer to = MutableElements(*output);
    c.ParallelFor(split.outer * picks, split.inner + 4, [&](int64_t item, int64_t end) {
      for (int64_t table = item / picks; item < end; ++table) {
        const int64_t* row = indices.begin() + (table / tables_per_entry * picks) + (item % picks);
        for (const int64_t stop = std::min(end, (table + 1) * picks); item < stop; ++item, ++row) {
          copy(from + (((table * split.middle) + *row) * split.inner), 1, to + (item * split.inner),
               1, split.inner);
        }
      }
    });
    return absl::OkStatus();
  }

  int64_t batch_dims_;
};

}  // namespace

void RegisterGatherKernels(KernelRegistry& kernels) {
  for (const char* op : {"Gather", "GatherV2", "ResourceGather"}) kernels.Add<GatherKernel>(op);
}

}  // namespace sluice::internal
