// Kernels that compute with the values of sparse tensors.
#include <cmath>
#include <numeric>

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

// The points of two lists that are in order, each point once.
struct PointUnion {
  PointUnion(const Points& a, const Points& b) : points(a.rank()) {
    for (int64_t i = 0, j = 0; i < a.size() || j < b.size();) {
      const bool takes_a = j == b.size() || (i < a.size() && a[i] <= b[j]);
      const bool takes_b = i == a.size() || (j < b.size() && b[j] <= a[i]);
      points.Add(takes_a ? a[i] : b[j]);
      in_a.push_back(takes_a ? i++ : -1);
      in_b.push_back(takes_b ? j++ : -1);
    }
  }

  Points points;
  Places in_a;  // Where each is in that list, or -1.
  Places in_b;
};

absl::StatusOr<Tensor> Pairwise(const KernelContext& c, const char* op, const Tensor& x,
                                const Tensor& y) {
  const auto loop = FindLoop<BinaryLoop>(op, x.dtype());
  SLUICE_RETURN_IF_ERROR(CheckSecondOperand(loop, y));
  SLUICE_ASSIGN_OR_RETURN(Tensor z, Tensor::Allocate(x.dtype(), x.shape()));
  Combine(c, loop, x, y, z);
  return z;
}

// Drops each sum of two entries whose magnitude is below the threshold, which is the last input.
absl::Status SetLargeSums(KernelContext& c, const Sparse& sums, const PointUnion& both) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor threshold, c.input(6).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(const Tensor wide, sums.values.Cast(DType::kComplex128));
  Places kept;
  for (int64_t i = 0; i < wide.size(); ++i) {
    const bool is_small =
        both.in_a[i] >= 0 && both.in_b[i] >= 0 &&
        std::abs(Elements<std::complex<double>>(wide)[i]) < threshold.scalar<double>();
    if (!is_small) kept.push_back(i);
  }
  SLUICE_ASSIGN_OR_RETURN(const Sparse large, sums.Take(kept));
  return large.SetOutputs(c);
}

// An entry that only one of the two has meets a zero.
absl::Status CombineTwoSparse(KernelContext& c, const char* op) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse a, Sparse::FromInputs(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const Sparse b, Sparse::FromInputs(c, 3));
  if (a.shape != b.shape) {
    return InvalidArgument("a has shape %s, but b has shape %s", Shape(a.shape), Shape(b.shape));
  }
  const PointUnion both(a.points, b.points);
  SLUICE_ASSIGN_OR_RETURN(const Tensor x, TakeRows(a.values, both.in_a));
  SLUICE_ASSIGN_OR_RETURN(const Tensor y, TakeRows(b.values, both.in_b));
  Sparse result = {.points = both.points, .values = {}, .shape = a.shape};
  SLUICE_ASSIGN_OR_RETURN(result.values, Pairwise(c, op, x, y));
  return c.num_inputs() > 6 ? SetLargeSums(c, result, both) : result.SetOutputs(c);
}

absl::Status SparseAddGrad(KernelContext& c) {
  const Points sums(c.input(3));
  for (const int term : {0, 1}) {
    const PointUnion both(Points(c.input(1 + term)), sums);
    Places sources;
    for (int64_t i = 0; i < both.points.size(); ++i) {
      if (both.in_a[i] >= 0) sources.push_back(both.in_b[i]);
    }
    SLUICE_RETURN_IF_ERROR(SetOutput(c, term, TakeRows(c.input(0), sources)));
  }
  return absl::OkStatus();
}

absl::Status CombineWithDense(KernelContext& c, const char* op) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  const Tensor& dense = c.input(3);
  const absl::StatusOr<PartialShape> both = BroadcastShapes(PartialShape(x.shape), dense.shape());
  if (!both.ok() || both->dims() != x.shape) {
    return InvalidArgument("dense has shape %s, which cannot be broadcast to %s", dense.shape(),
                           Shape(x.shape));
  }
  SLUICE_RETURN_IF_ERROR(x.points.CheckInside(x.shape, InputName(c, 0)));
  const Dims strides = BroadcastStrides(dense.shape(), static_cast<int>(x.shape.size()));
  Places offsets(x.points.size());
  for (int64_t i = 0; i < x.points.size(); ++i) {
    offsets[i] = std::inner_product(strides.begin(), strides.end(), x.points[i].begin(), Dim{0});
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor elements, dense.Reshaped({dense.size()}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor y, TakeRows(elements, offsets));
  return SetOutput(c, 0, Pairwise(c, op, x.values, y));
}

absl::Status AddToDense(KernelContext& c) {
  const Tensor& b = c.input(3);
  SLUICE_ASSIGN_OR_RETURN(const Places offsets,
                          Points(c.input(0)).OffsetsIn(b.shape(), InputName(c, 0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor a,
                          FoldByGroup(GroupFold::kSum, c.input(1), offsets, b.shape()));
  return SetOutput(c, 0, Pairwise(c, "Add", a, b));
}

// The zeros that are not stored take no part, so a maximum can be negative.
absl::Status ReduceEntries(KernelContext& c, GroupFold fold) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  const auto rank = static_cast<int>(x.shape.size());
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(ToDims(c.input(3)), rank));
  const bool keeps_dims = AttrOf<bool>(c, "keep_dims");
  Dims shape;
  Dims kept_axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (axes[axis] && !keeps_dims) continue;
    kept_axes.push_back(axis);
    shape.push_back(axes[axis] ? 1 : x.shape[axis]);
  }
  Points points(std::ssize(shape));
  for (int64_t i = 0; i < x.points.size(); ++i) {
    for (int64_t& at : points.Add(kept_axes)) at = axes[at] ? 0 : x.points[i][at];
  }
  if (c.num_outputs() == 1) {
    SLUICE_ASSIGN_OR_RETURN(const Places offsets,
                            points.OffsetsIn(Shape(shape), "what is left of input_indices"));
    return SetOutput(c, 0, FoldByGroup(fold, x.values, offsets, Shape(shape)));
  }
  const PointGroups groups(points);
  SLUICE_ASSIGN_OR_RETURN(const Tensor values,
                          FoldByGroup(fold, x.values, groups.group_of, {groups.distinct.size()}));
  return Sparse{groups.distinct, values, shape}.SetOutputs(c);
}

absl::Status SoftmaxOfEntries(KernelContext& c) {
  const Points points(c.input(0));
  const PointGroups rows(points.Along(PlacesBetween(0, points.rank() - 1)));
  const Shape per_row = {rows.distinct.size()};
  SLUICE_ASSIGN_OR_RETURN(Tensor values, c.input(1).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(values, values.Clone());
  const absl::Span<double> y = values.mutable_values<double>();
  SLUICE_ASSIGN_OR_RETURN(const Tensor greatest,
                          FoldByGroup(GroupFold::kMaximum, values, rows.group_of, per_row));
  for (size_t i = 0; i < y.size(); ++i) {
    y[i] = std::exp(y[i] - Elements<double>(greatest)[rows.group_of[i]]);
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor sums,
                          FoldByGroup(GroupFold::kSum, values, rows.group_of, per_row));
  for (size_t i = 0; i < y.size(); ++i) y[i] /= Elements<double>(sums)[rows.group_of[i]];
  return SetOutput(c, 0, values.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterSparseArithmeticKernels(KernelRegistry& kernels) {
  using Context = KernelContext&;
  kernels.Add("SparseAdd", [](Context c) { return CombineTwoSparse(c, "Add"); });
  kernels.Add("SparseSparseMaximum", [](Context c) { return CombineTwoSparse(c, "Maximum"); });
  kernels.Add("SparseSparseMinimum", [](Context c) { return CombineTwoSparse(c, "Minimum"); });
  kernels.Add("SparseAddGrad", SparseAddGrad);
  kernels.Add("SparseDenseCwiseAdd", [](Context c) { return CombineWithDense(c, "Add"); });
  kernels.Add("SparseDenseCwiseMul", [](Context c) { return CombineWithDense(c, "Mul"); });
  kernels.Add("SparseDenseCwiseDiv", [](Context c) { return CombineWithDense(c, "Div"); });
  kernels.Add("SparseTensorDenseAdd", AddToDense);
  for (const std::string form : {"", "Sparse"}) {
    kernels.Add("SparseReduceSum" + form,
                [](Context c) { return ReduceEntries(c, GroupFold::kSum); });
    kernels.Add("SparseReduceMax" + form,
                [](Context c) { return ReduceEntries(c, GroupFold::kMaximum); });
  }
  kernels.Add("SparseSoftmax", SoftmaxOfEntries);
}

}  // namespace sluice::internal
