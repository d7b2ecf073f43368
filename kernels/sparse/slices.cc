// Kernels that cut sparse tensors up, or join them.
#include "kernels/kernel_kit.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

absl::Status ConcatenateSparse(KernelContext& c) {
  const int count = c.num_inputs() / 3;
  Sparse whole = {.points = Points(c.input(0).dim(1)), .values = {}, .shape = {}};
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(AttrOf<int64_t>(c, "concat_dim"),
                                                        static_cast<int>(whole.points.rank())));
  std::vector<Tensor> values;
  Dim length = 0;
  for (int input = 0; input < count; ++input) {
    SLUICE_ASSIGN_OR_RETURN(const Sparse part, Sparse::FromInputs(c, input, count));
    if (input == 0) whole.shape = part.shape;
    whole.shape[axis] = part.shape[axis];
    if (whole.shape != part.shape) {
      return InvalidArgument("shapes[%d] is %s, but must be %s, like the others", input,
                             Shape(part.shape), Shape(whole.shape));
    }
    for (int64_t i = 0; i < part.points.size(); ++i) {
      int64_t& along = whole.points.Add(part.points[i])[axis];
      along = AddDims(along, length);
    }
    length = AddDims(length, part.shape[axis]);
    values.push_back(part.values);
  }
  whole.shape[axis] = length;
  SLUICE_ASSIGN_OR_RETURN(whole.values, Joined(OutputType(c, 1), values));
  SLUICE_ASSIGN_OR_RETURN(const Sparse sorted, whole.Take(whole.points.SortedOrder()));
  return sorted.SetOutputs(c);
}

// Sets `moved` to where `point` lies from `start`. False if that is before it along some axis.
bool MoveOrigin(Point point, const Dims& start, Dims& moved) {
  for (size_t axis = 0; axis < point.size(); ++axis) {
    if (__builtin_sub_overflow(point[axis], start[axis], &moved[axis]) || moved[axis] < 0) {
      return false;
    }
  }
  return true;
}

absl::Status SliceSparse(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  const Dims start = ToDims(c.input(3));
  const Dims size = ToDims(c.input(4));
  Sparse slice = {.points = Points(x.points.rank()), .values = {}, .shape = size};
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] < 0) return InvalidArgument("size is %s, which is negative", Shape(size));
    if (start[axis] < x.shape[axis] - size[axis]) continue;
    slice.shape[axis] = std::max<Dim>(x.shape[axis] - start[axis], 0);
  }
  Places kept;
  Dims moved = start;
  for (int64_t i = 0; i < x.points.size(); ++i) {
    if (!MoveOrigin(x.points[i], start, moved) || !std::ranges::equal(moved, size, std::less())) {
      continue;
    }
    slice.points.Add(moved);
    kept.push_back(i);
  }
  SLUICE_ASSIGN_OR_RETURN(slice.values, TakeRows(x.values, kept));
  return slice.SetOutputs(c);
}

// The entries of the slice are in the order that they had in the whole.
absl::Status SliceSparseGrad(KernelContext& c) {
  const Points whole(c.input(1));
  const Dims start = ToDims(c.input(2));
  const Points slice(c.input(3));
  Places sources(whole.size(), -1);
  Dims moved = start;
  int64_t next = 0;
  for (int64_t i = 0; i < whole.size() && next < slice.size(); ++i) {
    if (MoveOrigin(whole[i], start, moved) && slice[next] == Point(moved)) sources[i] = next++;
  }
  if (next < slice.size()) {
    return InvalidArgument("output_indices[%d] is no entry of the input, or is out of order", next);
  }
  return SetOutput(c, 0, TakeRows(c.input(0), sources));
}

// Where the parts cannot be equal, the first ones are longer by one.
absl::Status SplitSparse(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const int axis,
                          NormalizeAxis(ToInteger(c.input(0)), static_cast<int>(x.shape.size())));
  const int count = c.num_outputs() / 3;
  const Dim length = x.shape[axis];
  if (count > length) {
    return InvalidArgument("shape %s is too short along axis %d for %d parts", Shape(x.shape), axis,
                           count);
  }
  const Points along = x.points.Along({axis});
  SLUICE_RETURN_IF_ERROR(along.CheckInside({length}, absl::StrFormat("axis %d of indices", axis)));
  Places starts(count + 1);
  for (int part = 0; part < count; ++part) {
    starts[part + 1] = starts[part] + (length / count) + (part < length % count ? 1 : 0);
  }
  std::vector<Places> entries(count);
  for (int64_t i = 0; i < along.size(); ++i) {
    entries[std::ranges::upper_bound(starts, along[i][0]) - starts.begin() - 1].push_back(i);
  }
  for (int part = 0; part < count; ++part) {
    Sparse piece = {.points = Points(x.points.rank()), .values = {}, .shape = x.shape};
    piece.shape[axis] = starts[part + 1] - starts[part];
    for (const int64_t i : entries[part]) piece.points.Add(x.points[i])[axis] -= starts[part];
    SLUICE_ASSIGN_OR_RETURN(piece.values, TakeRows(x.values, entries[part]));
    SLUICE_RETURN_IF_ERROR(piece.SetOutputs(c, part, count));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterSparseSliceKernels(KernelRegistry& kernels) {
  kernels.Add("SparseConcat", ConcatenateSparse);
  kernels.Add("SparseSlice", SliceSparse);
  kernels.Add("SparseSliceGrad", SliceSparseGrad);
  kernels.Add("SparseSplit", SplitSparse);
}

}  // namespace sluice::internal
