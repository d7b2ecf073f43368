#include "kernels/sparse/sparse.h"

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

Shape Printable(Point point) { return Shape(Dims(point.begin(), point.end())); }

}  // namespace

Points::Points(const Tensor& indices)
    : rank_(indices.rank() == 1 ? 1 : indices.dim(1)),
      size_(indices.dim(0)),
      coordinates_(ToPlaces(indices)) {}

absl::Span<int64_t> Points::Add(Point front, Point back) {
  for (const Point part : {front, back}) {
    coordinates_.insert(coordinates_.end(), part.begin(), part.end());
  }
  return absl::MakeSpan(coordinates_).subspan(size_++ * rank_);
}

Points Points::Take(absl::Span<const int64_t> sources) const {
  Points taken(rank_);
  for (const int64_t source : sources) taken.Add((*this)[source]);
  return taken;
}

Points Points::Along(absl::Span<const int64_t> axes) const {
  Points parts(std::ssize(axes));
  for (int64_t i = 0; i < size_; ++i) {
    for (int64_t& coordinate : parts.Add(axes)) coordinate = (*this)[i][coordinate];
  }
  return parts;
}

Places Points::SortedOrder() const {
  Places order = PlacesBetween(0, size_);
  const auto precedes = [&](int64_t a, int64_t b) {
    return (*this)[a] == (*this)[b] ? a < b : (*this)[a] < (*this)[b];
  };
  if (!std::ranges::is_sorted(order, precedes)) std::ranges::sort(order, precedes);
  return order;
}

absl::Status Points::CheckInside(const Dims& shape, absl::string_view name) const {
  for (int64_t i = 0; i < size_; ++i) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if ((*this)[i][axis] >= 0 && (*this)[i][axis] < shape[axis]) continue;
      return InvalidArgument("%s[%d] is %s, which is outside shape %s", name, i,
                             Printable((*this)[i]), Shape(shape));
    }
  }
  return absl::OkStatus();
}

absl::Status Points::CheckRising(absl::string_view name) const {
  for (int64_t i = 1; i < size_; ++i) {
    if ((*this)[i - 1] < (*this)[i]) continue;
    return InvalidArgument(
        "%s[%d] is %s, which is repeated or out of order. SparseReorder sorts the entries.", name,
        i, Printable((*this)[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<Places> Points::OffsetsIn(const Shape& shape, absl::string_view name) const {
  if (!shape.is_valid()) return InvalidArgument("no dense tensor can have the shape %s", shape);
  SLUICE_RETURN_IF_ERROR(CheckInside(shape.dims(), name));
  Places offsets(size_);
  for (int64_t i = 0; i < size_; ++i) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      offsets[i] = (offsets[i] * shape.dim(axis)) + (*this)[i][axis];
    }
  }
  return offsets;
}

absl::StatusOr<Tensor> Points::ToTensor() const {
  return IntegerTensor(DType::kInt64, {size_, rank_}, coordinates_);
}

PointGroups::PointGroups(const Points& points) : distinct(points.rank()), group_of(points.size()) {
  for (const int64_t i : points.SortedOrder()) {
    if (distinct.size() == 0 || distinct[distinct.size() - 1] != points[i]) distinct.Add(points[i]);
    group_of[i] = distinct.size() - 1;
  }
}

absl::StatusOr<Sparse> Sparse::FromParts(const Tensor& indices, const Tensor& values,
                                         const Tensor& shape) {
  if (!IsInteger(indices.dtype()) || !IsInteger(shape.dtype()) || values.rank() != 1 ||
      shape.rank() != 1 || shape.size() > kMaxRank ||
      indices.shape() != Shape{values.size(), shape.size()}) {
    return InvalidArgument("indices %s%s, values %s and a shape %s%s make no sparse tensor",
                           indices.dtype(), indices.shape(), values.shape(), shape.dtype(),
                           shape.shape());
  }
  Sparse sparse = {.points = Points(indices), .values = values, .shape = ToDims(shape)};
  if (std::ranges::any_of(sparse.shape, [](Dim size) { return size < 0; })) {
    return InvalidArgument("a sparse tensor has the shape %s, but a size cannot be negative",
                           Shape(sparse.shape));
  }
  return sparse;
}

absl::StatusOr<Sparse> Sparse::FromInputs(const KernelContext& c, int first, int step) {
  return FromParts(c.input(first), c.input(first + step), c.input(first + (2 * step)));
}

absl::Status Sparse::SetOutputs(KernelContext& c, int first, int step) const {
  SLUICE_RETURN_IF_ERROR(SetOutput(c, first, points.ToTensor()));
  c.SetOutput(first + step, values);
  // Some ops leave the shape out, since it is that of their input.
  const int last = first + (2 * step);
  if (last >= c.num_outputs()) return absl::OkStatus();
  return SetOutput(c, last, IntegerVector(DType::kInt64, shape));
}

absl::StatusOr<Sparse> Sparse::Take(absl::Span<const int64_t> entries) const {
  SLUICE_ASSIGN_OR_RETURN(Tensor taken, TakeRows(values, entries));
  return Sparse{.points = points.Take(entries), .values = std::move(taken), .shape = shape};
}

}  // namespace sluice::internal
