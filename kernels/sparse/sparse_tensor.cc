// Kernels on sparse tensors, each given as coordinates, values and a shape.
#include <limits>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/linalg/batch_product.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// The ragged form has a row's number in the place of each point.
absl::Status FillEmptyRows(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const is_empty, c.AllocateOutput(2));
  const Dim rows = is_empty->size();
  Points points(c.input(0));
  SLUICE_RETURN_IF_ERROR(points.CheckInside({rows}, InputName(c, 0)));
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(rows, "rows", {points.rank() + 3, sizeof(int64_t)}));
  Places next_place(rows);  // Until the loop below, how many entries each row has.
  for (int64_t i = 0; i < points.size(); ++i) ++next_place[points[i][0]];
  const Dims origin(points.rank(), 0);
  for (int64_t row = 0, place = 0; row < rows; ++row) {
    MutableElements<bool>(*is_empty)[row] = next_place[row] == 0;
    if (next_place[row] == 0) points.Add(origin)[0] = row;
    place += std::max<int64_t>(std::exchange(next_place[row], place), 1);
  }
  Places places(points.size());
  Places order(points.size());
  for (int64_t i = 0; i < points.size(); ++i) {
    places[i] = next_place[points[i][0]]++;
    order[places[i]] = i;
  }
  places.resize(c.input(1).size());
  SLUICE_ASSIGN_OR_RETURN(Tensor values, Filled(c, {points.size()}, c.input(3)));
  PutRows(c.input(1), places, values);
  SLUICE_ASSIGN_OR_RETURN(const Tensor indices, points.Take(order).ToTensor());
  SLUICE_RETURN_IF_ERROR(
      SetOutput(c, 0, c.input(0).rank() == 1 ? indices.Reshaped(values.shape()) : indices));
  c.SetOutput(1, std::move(values));
  return SetOutput(c, 3, IntegerVector(DType::kInt64, places));
}

absl::Status FillEmptyRowsGrad(KernelContext& c) {
  const Tensor& gradient = c.input(1);
  SLUICE_ASSIGN_OR_RETURN(const Indices places, Indices::FromInput(c, 0, gradient.size()));
  Places groups(gradient.size());  // The defaults are group 0, and the rest have none.
  for (const int64_t place : places) groups[place] = -1;
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, TakeRows(gradient, Point(places.begin(), places.size()))));
  return SetOutput(c, 1, FoldByGroup(GroupFold::kSum, gradient, groups, {}));
}

absl::Status ReorderEntries(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  SLUICE_ASSIGN_OR_RETURN(const Sparse sorted, x.Take(x.points.SortedOrder()));
  return sorted.SetOutputs(c);
}

// `wanted` with its -1, if it has one, replaced by the size that makes it as large as `old_dims`.
absl::StatusOr<Dims> ResolveSizes(const Dims& old_dims, const Dims& wanted) {
  const auto product = [](const Dims& dims) {
    return std::accumulate(dims.begin(), dims.end(), Dim{1}, [](Dim so_far, Dim size) {
      return size < 0 ? so_far : MultiplyDims(so_far, size);
    });
  };
  const Dim count = product(old_dims);
  if (count == std::numeric_limits<Dim>::max()) {
    return InvalidArgument("shape %s has too many elements to count", Shape(old_dims));
  }
  Dims dims = wanted;
  if (auto* const open = std::ranges::find(dims, -1); open != dims.end() && product(dims) > 0) {
    *open = count / product(dims);
  }
  if (product(dims) != count || std::ranges::any_of(dims, [](Dim size) { return size < 0; })) {
    return InvalidArgument("shape %s cannot be reshaped to %s", Shape(old_dims), Shape(wanted));
  }
  return dims;
}

absl::Status ReshapeEntries(KernelContext& c) {
  const Dims old_dims = ToDims(c.input(1));
  SLUICE_ASSIGN_OR_RETURN(const Dims dims, ResolveSizes(old_dims, ToDims(c.input(2))));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, IntegerVector(DType::kInt64, dims)));
  if (dims == old_dims) return SetOutput(c, 0, c.TakeInput(0));
  SLUICE_ASSIGN_OR_RETURN(const Indices offsets, Indices::FromCoordinates(c, 0, Shape(old_dims)));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const points, c.AllocateOutput(0));
  for (int64_t i = 0; i < offsets.size(); ++i) {
    WriteCoordinates(dims, offsets[i], MutableElements<int64_t>(*points) + (i * points->dim(1)));
  }
  return absl::OkStatus();
}

// Each entry of a adds a multiple of one row of b to one row of the product.
class SparseProductKernel final : public Kernel {
 public:
  explicit SparseProductKernel(const Attrs& attrs)
      : add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))),
        multiply_(FindLoop<BinaryLoop>("Mul", attrs.get<DType>("T"))),
        adjoint_a_(attrs.get<bool>("adjoint_a")),
        adjoint_b_(attrs.get<bool>("adjoint_b")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape a(ToDims(c.input(2)));
    SLUICE_ASSIGN_OR_RETURN(const Indices offsets, Indices::FromCoordinates(c, 0, a));
    SLUICE_ASSIGN_OR_RETURN(const Tensor values, adjoint_a_ ? Conjugated(c.input(1)) : c.input(1));
    Tensor b = c.input(3);
    if (adjoint_b_) {
      SLUICE_ASSIGN_OR_RETURN(b, Transposed(c, b, {1, 0}));
      SLUICE_ASSIGN_OR_RETURN(b, Conjugated(std::move(b)));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor product, Tensor::Zeros(b.dtype(), c.output_shape(0)));
    if (product.size() == 0) return SetOutput(c, 0, std::move(product));

    const int64_t width = b.dim(1);
    SLUICE_ASSIGN_OR_RETURN(Tensor scratch, Tensor::Allocate(b.dtype(), {width}));
    void* const term = scratch.mutable_data();
    const ElementPointer sums = MutableElements(product);
    for (int64_t i = 0; i < offsets.size(); ++i) {
      int64_t row = offsets[i] / a.dim(1);
      int64_t column = offsets[i] % a.dim(1);
      if (adjoint_a_) std::swap(row, column);
      multiply_.run(Elements(values) + i, 0, Elements(b) + (column * width), 1, term, width);
      add_.run(sums + (row * width), 1, term, 1, sums + (row * width), width);
    }
    return SetOutput(c, 0, std::move(product));
  }

 private:
  BinaryLoop add_;
  BinaryLoop multiply_;
  bool adjoint_a_;
  bool adjoint_b_;
};

// The zeros that the op's attrs promise are multiplied as any other number is.
absl::Status MultiplyAsFloats(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor a, Converted(c, c.input(0), DType::kFloat));
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, Converted(c, c.input(1), DType::kFloat));
  return SetOutput(c, 0,
                   BatchProduct(c, Multiplier(DType::kFloat), {a, AttrOf<bool>(c, "transpose_a")},
                                {b, AttrOf<bool>(c, "transpose_b")}, c.output_shape(0)));
}

}  // namespace

void RegisterSparseTensorKernels(KernelRegistry& kernels) {
  for (const std::string form : {"Sparse", "Ragged"}) {
    kernels.Add(form + "FillEmptyRows", FillEmptyRows);
    kernels.Add(form + "FillEmptyRowsGrad", FillEmptyRowsGrad);
  }
  kernels.Add("SparseMatMul", MultiplyAsFloats);
  kernels.Add("SparseReorder", ReorderEntries);
  kernels.Add("SparseReshape", ReshapeEntries);
  kernels.Add("SparseTensorDenseMatMul", {}, ViaFloat(FactoryOf<SparseProductKernel>()));
}

}  // namespace sluice::internal
