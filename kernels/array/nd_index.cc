// Kernels that read or write slices by their coordinates. The axes that those index are viewed as
// one, so that each slice is a row.
#include "kernels/array/copy_of_input.h"
#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/combine.h"
#include "kernels/pinned_input.h"
#include "kernels/state/update_kernel.h"

namespace sluice::internal {
namespace {

bool IgnoresBadIndices(const Attrs& attrs) {
  return attrs.get<std::string>("bad_indices_policy") == "IGNORE";
}

Dims SliceDims(const Shape& whole, const Tensor& indices) {
  return SubDims(whole.dims(), static_cast<int>(indices.dim(-1)));
}

class GatherNdKernel final : public Kernel {
 public:
  explicit GatherNdKernel(const Attrs& attrs) : ignores_bad_indices_(IgnoresBadIndices(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    return ReadPinnedInput(c, [&](const Tensor& params) { return GatherFrom(c, params); });
  }

 private:
  absl::Status GatherFrom(KernelContext& c, const Tensor& params) const {
    SLUICE_ASSIGN_OR_RETURN(const Indices rows,
                            Indices::FromCoordinates(c, 1, params.shape(), ignores_bad_indices_));
    SLUICE_ASSIGN_OR_RETURN(Tensor slices,
                            (ignores_bad_indices_ ? Tensor::Zeros : Tensor::Allocate)(
                                params.dtype(), c.output_shape(0)));
    if (slices.size() == 0) return SetOutput(c, 0, std::move(slices));
    const RowCopier copy_row(params.dtype(), SliceDims(params.shape(), c.input(1)));
    c.ParallelFor(rows.size(), (slices.size() / rows.size()) + 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        if (rows[i] >= 0) copy_row(params, rows[i], slices, i);
      }
    });
    return SetOutput(c, 0, std::move(slices));
  }

  bool ignores_bad_indices_;
};

// Combines slices into a tensor or a variable, in the order of their indices.
class SliceScatterer {
 public:
  SliceScatterer(const char* binary_op, const Attrs& attrs)
      : loop_(UpdatingLoop(binary_op, attrs.get<DType>("T"))),
        ignores_bad_indices_(IgnoresBadIndices(attrs)) {}

  // The updates are the input that follows `indices`.
  absl::Status Scatter(const KernelContext& c, int indices, const Shape& shape, void* data) const {
    SLUICE_ASSIGN_OR_RETURN(const Indices rows,
                            Indices::FromCoordinates(c, indices, shape, ignores_bad_indices_));
    const Tensor& updates = c.input(indices + 1);
    if (updates.size() > 0)
      CombineRows(c, loop_, data, updates.size() / rows.size(), rows, updates);
    return absl::OkStatus();
  }

 private:
  BinaryLoop loop_;
  bool ignores_bad_indices_;
};

class ScatterNdKernel final : public Kernel {
 public:
  explicit ScatterNdKernel(const Attrs& attrs) : scatterer_("Add", attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor sums, Tensor::Zeros(OutputType(c, 0), c.output_shape(0)));
    SLUICE_RETURN_IF_ERROR(scatterer_.Scatter(c, 0, sums.shape(), sums.mutable_data()));
    return SetOutput(c, 0, std::move(sums));
  }

 private:
  SliceScatterer scatterer_;
};

class TensorScatterKernel final : public Kernel {
 public:
  TensorScatterKernel(const char* binary_op, const Attrs& attrs) : scatterer_(binary_op, attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const copy, CopyOfFirstInput(c));
    return scatterer_.Scatter(c, 1, copy->shape(), copy->mutable_data());
  }

 private:
  SliceScatterer scatterer_;
};

class VariableScatterNdKernel final : public UpdateKernel {
 public:
  VariableScatterNdKernel(const char* binary_op, const Attrs& attrs)
      : UpdateKernel(1, attrs), scatterer_(binary_op, attrs) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    return scatterer_.Scatter(c, 1, variables[0].shape, variables[0].data);
  }

  SliceScatterer scatterer_;
};

// Despite the names of these ops, they change a copy. A row's number wraps around.
absl::Status ChangeRows(KernelContext& c, const char* binary_op) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const copy, CopyOfFirstInput(c));
  const Tensor& updates = c.input(2);
  if (copy->size() == 0) return absl::OkStatus();
  const BinaryLoop loop = UpdatingLoop(binary_op, copy->dtype());
  const Dim rows = copy->dim(0);
  const int64_t width = copy->size() / rows;
  for (int64_t i = 0; const int32_t number : c.input(1).values<int32_t>()) {
    void* const row = MutableElements(*copy) + (((number % rows) + rows) % rows * width);
    loop.run(row, 1, Elements(updates) + (i++ * width), 1, row, width);
  }
  return absl::OkStatus();
}

absl::Status UnravelOffsets(KernelContext& c) {
  const Shape shape(ToDims(c.input(1)));
  if (shape.num_elements() <= 0) return InvalidArgument("dims is %s, which has no elements", shape);
  SLUICE_ASSIGN_OR_RETURN(const Indices offsets, Indices::FromInput(c, 0, shape.num_elements()));
  SLUICE_ASSIGN_OR_RETURN(Tensor points, Tensor::Allocate(DType::kInt64, c.output_shape(0)));
  Dims point(shape.rank());
  for (int64_t i = 0; i < offsets.size(); ++i) {
    WriteCoordinates(shape.dims(), offsets[i], point.data());
    CopyLoopFor(DType::kInt64)(point.data(), 1, MutableElements(points) + i, offsets.size(),
                               shape.rank());
  }
  return SetOutput(c, 0, points.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterNdIndexKernels(KernelRegistry& kernels) {
  kernels.Add<GatherNdKernel>("GatherNd");
  kernels.Add<GatherNdKernel>("ResourceGatherNd");
  kernels.Add<ScatterNdKernel>("ScatterNd");
  kernels.Add("ScatterNdNonAliasingAdd", {}, FactoryOf<TensorScatterKernel, const char*>("Add"));
  kernels.Add("UnravelIndex", UnravelOffsets);
  kernels.Add("InplaceUpdate", [](KernelContext& c) { return ChangeRows(c, nullptr); });
  kernels.Add("InplaceAdd", [](KernelContext& c) { return ChangeRows(c, "Add"); });
  kernels.Add("InplaceSub", [](KernelContext& c) { return ChangeRows(c, "Sub"); });
  for (const auto& [suffix, binary_op] : {std::pair<std::string, const char*>{"Update", nullptr},
                                          {"Add", "Add"},
                                          {"Sub", "Sub"},
                                          {"Min", "Minimum"},
                                          {"Max", "Maximum"}}) {
    kernels.Add("TensorScatter" + suffix, {}, FactoryOf<TensorScatterKernel>(binary_op));
    kernels.Add("ScatterNd" + suffix, {}, FactoryOf<VariableScatterNdKernel>(binary_op));
    kernels.Add("ResourceScatterNd" + suffix, {}, FactoryOf<VariableScatterNdKernel>(binary_op));
  }
}

}  // namespace sluice::internal
