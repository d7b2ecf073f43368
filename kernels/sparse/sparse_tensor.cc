// Kernels on sparse tensors, each given as coordinates, values and a shape.
#include <limits>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// Builds outputs 0 and 1, the coordinates and values of a sparse tensor, from inputs 0 and 1.
class EntryWriter {
 public:
  static absl::StatusOr<EntryWriter> Create(KernelContext& c, Dim count) {
    EntryWriter writer(c);
    SLUICE_ASSIGN_OR_RETURN(writer.points_, c.AllocateOutputOfShape(0, {count, writer.rank_}));
    SLUICE_ASSIGN_OR_RETURN(writer.values_, c.AllocateOutputOfShape(1, {count}));
    return writer;
  }

  void Copy(int64_t entry, int64_t place) const {
    std::copy_n(Elements<int64_t>(c_.input(0)) + (entry * rank_), rank_, PointAt(place));
    copy_value_(c_.input(1), entry, *values_, place);
  }
  void PutAtStartOfRow(int64_t row, const Tensor& value, int64_t place) const {
    std::fill_n(PointAt(place), rank_, 0);
    *PointAt(place) = row;
    copy_value_(value, 0, *values_, place);
  }

 private:
  explicit EntryWriter(const KernelContext& c)
      : c_(c), rank_(c.input(0).dim(1)), copy_value_(c.input(1).dtype(), {}) {}

  int64_t* PointAt(int64_t place) const {
    return MutableElements<int64_t>(*points_) + (place * rank_);
  }

  const KernelContext& c_;
  Dim rank_;
  RowCopier copy_value_;
  Tensor* points_ = nullptr;
  Tensor* values_ = nullptr;
};

absl::Status FillEmptyRows(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const is_empty, c.AllocateOutput(2));
  const Dim rows = is_empty->size();
  std::vector<int64_t> row_of(c.input(1).size());
  std::vector<int64_t> counts(rows);
  for (int64_t i = 0; i < std::ssize(row_of); ++i) {
    row_of[i] = Elements<int64_t>(c.input(0))[i * c.input(0).dim(1)];
    if (row_of[i] < 0 || row_of[i] >= rows) {
      return InvalidArgument("indices[%d] is in row %d, but there are %d rows", i, row_of[i], rows);
    }
    ++counts[row_of[i]];
  }
  SLUICE_ASSIGN_OR_RETURN(
      const EntryWriter writer,
      EntryWriter::Create(c, std::ssize(row_of) + std::ranges::count(counts, 0)));
  std::vector<int64_t> next_place(rows);
  for (int64_t row = 0, place = 0; row < rows; ++row) {
    MutableElements<bool>(*is_empty)[row] = counts[row] == 0;
    if (counts[row] == 0) writer.PutAtStartOfRow(row, c.input(3), place++);
    next_place[row] = std::exchange(place, place + counts[row]);
  }
  std::vector<int64_t> places(row_of.size());
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    places[i] = next_place[row_of[i]]++;
    writer.Copy(i, places[i]);
  }
  return SetOutput(c, 3, IntegerVector(DType::kInt64, places));
}

absl::Status ReorderEntries(KernelContext& c) {
  const Dim rank = c.input(0).dim(1);
  const absl::Span<const int64_t> points = c.input(0).values<int64_t>();
  std::vector<int64_t> order(c.input(1).size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return points.subspan(i * rank, rank); });
  SLUICE_ASSIGN_OR_RETURN(const EntryWriter writer, EntryWriter::Create(c, std::ssize(order)));
  for (int64_t place = 0; place < std::ssize(order); ++place) writer.Copy(order[place], place);
  return absl::OkStatus();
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

}  // namespace

void RegisterSparseTensorKernels(KernelRegistry& kernels) {
  kernels.Add("SparseFillEmptyRows", FillEmptyRows);
  kernels.Add("SparseReorder", ReorderEntries);
  kernels.Add("SparseReshape", ReshapeEntries);
  kernels.Add("SparseTensorDenseMatMul", {}, ViaFloat(FactoryOf<SparseProductKernel>()));
}

}  // namespace sluice::internal
