#include "kernels/flow/sequence.h"

#include <numeric>

#include "core/tensor/tensor_access.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"

namespace sluice::internal {
namespace {

// Far above any real sequence, and low enough that a damaged size cannot take all memory.
constexpr int64_t kMostItems = int64_t{1} << 26;

absl::Status CheckDepth(int depth) {
  constexpr int kDeepest = 200;
  if (depth < kDeepest) return absl::OkStatus();
  return InvalidArgument("lists lie in lists more than %d deep", kDeepest);
}

absl::StatusOr<PartialShape> Narrowed(const PartialShape& shape, const PartialShape& more) {
  if (std::optional<PartialShape> merged = Merge(shape, more)) return *std::move(merged);
  return InvalidArgument("an element of shape %s does not fit among those of shape %s", more,
                         shape);
}

absl::StatusOr<Shape> Known(const PartialShape& shape) {
  if (std::optional<Shape> known = shape.known()) return *std::move(known);
  return InvalidArgument("an element that is not set has the shape %s, which is not fully known",
                         shape);
}

// An unknown first size is `rows`.
PartialShape WithRows(const PartialShape& shape, Dim rows) {
  if (shape.rank() == 0) return shape;
  Dims dims = shape.dims();
  dims.front() = rows;
  return PartialShape(std::move(dims));
}

absl::StatusOr<Tensor> JoinElements(DType dtype, const Shape& shape,
                                    absl::Span<const Tensor> parts) {
  SLUICE_ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(dtype, shape));
  const ElementPointer to = MutableElements(whole);
  int64_t done = 0;
  for (const Tensor& part : parts) {
    CopyElements(dtype, part.data(), to + done, part.size());
    done += part.size();
  }
  return whole;
}

absl::StatusOr<Tensor> CopyOut(const Tensor& x, int64_t first_row, const Shape& shape) {
  SLUICE_ASSIGN_OR_RETURN(Tensor part, Tensor::Allocate(x.dtype(), shape));
  CopyElements(x.dtype(), Elements(x) + (first_row * x.shape().num_elements(1, x.rank())),
               part.mutable_data(), part.size());
  return part;
}

}  // namespace

// A loop can nest sequences deeper than the stack, so the outermost frees them all, one by one.
Sequence::~Sequence() {
  static constinit thread_local std::vector<std::vector<Tensor>>* outermost = nullptr;
  if (outermost != nullptr) {
    outermost->push_back(std::move(items));
    return;
  }
  std::vector<std::vector<Tensor>> left;
  outermost = &left;
  items.clear();
  while (!left.empty()) {
    const std::vector<Tensor> freed = std::move(left.back());
    left.pop_back();
  }
  outermost = nullptr;
}

absl::StatusOr<const Sequence*> Sequence::In(const Tensor& variant, DType dtype) {
  const auto* sequence = dynamic_cast<const Sequence*>(ResourceOf(variant, DType::kVariant));
  if (sequence == nullptr) return InvalidArgument("its input is not a list");
  if (dtype != DType::kInvalid && sequence->dtype != dtype) {
    return InvalidArgument("the list holds %s, not %s", sequence->dtype, dtype);
  }
  return sequence;
}

absl::StatusOr<Sequence*> Sequence::ToChangeIn(Tensor& variant, DType dtype) {
  SLUICE_ASSIGN_OR_RETURN(const Sequence* const current, In(variant, dtype));
  if (!TensorAccess::IsExclusive(variant) || Elements<ResourcePtr>(variant)->use_count() > 1) {
    SLUICE_ASSIGN_OR_RETURN(variant, Sequence(*current).IntoVariant());
  }
  return static_cast<Sequence*>(ResourceOf(variant, DType::kVariant));
}

absl::StatusOr<Tensor> Sequence::IntoVariant() && {
  return MakeHandle(std::make_shared<Sequence>(std::move(*this)), DType::kVariant);
}

absl::Status Sequence::Resize(int64_t new_size) {
  const int64_t limit = most_items < 0 ? kMostItems : std::min(most_items, kMostItems);
  if (new_size < 0 || new_size > limit) {
    return InvalidArgument("it would hold %d elements, but may hold from 0 to %d", new_size, limit);
  }
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(new_size, "elements", {sizeof(Tensor)}));
  items.resize(new_size);
  return absl::OkStatus();
}

absl::Status Sequence::CheckIndex(int64_t index) const {
  if (index >= 0 && index < size()) return absl::OkStatus();
  return InvalidArgument("there is no element %d among %d", index, size());
}

absl::Status Sequence::Set(int64_t index, Tensor item) {
  SLUICE_RETURN_IF_ERROR(CheckIndex(index));
  if (item.dtype() != dtype) return InvalidArgument("it holds %s, not %s", dtype, item.dtype());
  if (!element_shape.Admits(item.shape())) return Narrowed(element_shape, item.shape()).status();
  SLUICE_ASSIGN_OR_RETURN(items[index], TensorAccess::Snapshot(std::move(item)));
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Sequence::Get(int64_t index, const PartialShape& hint) const {
  SLUICE_RETURN_IF_ERROR(CheckIndex(index));
  if (items[index].has_value()) return items[index];
  if (dtype == DType::kVariant) return Sequence(DType::kInvalid, {}).IntoVariant();
  SLUICE_ASSIGN_OR_RETURN(PartialShape shape, Narrowed(element_shape, hint));
  for (size_t i = 0; i < items.size() && !shape.known(); ++i) {
    if (!items[i].has_value()) continue;
    SLUICE_ASSIGN_OR_RETURN(shape, Narrowed(shape, items[i].shape()));
  }
  SLUICE_ASSIGN_OR_RETURN(const Shape known, Known(shape));
  return Tensor::Zeros(dtype, known);
}

absl::StatusOr<Tensor> Sequence::Stack(absl::Span<const int64_t> indices,
                                       const PartialShape& hint) const {
  SLUICE_ASSIGN_OR_RETURN(PartialShape shape, Narrowed(element_shape, hint));
  for (const int64_t index : indices) {
    SLUICE_RETURN_IF_ERROR(CheckIndex(index));
    if (!items[index].has_value()) continue;
    SLUICE_ASSIGN_OR_RETURN(shape, Narrowed(shape, items[index].shape()));
  }
  SLUICE_ASSIGN_OR_RETURN(const Shape each, Known(shape));
  std::vector<Tensor> parts;
  for (const int64_t index : indices) {
    SLUICE_ASSIGN_OR_RETURN(parts.emplace_back(), Get(index, each));
  }
  return JoinElements(dtype, Shape(JoinDims({{std::ssize(parts)}, each.dims()})), parts);
}

absl::Status Sequence::Concatenate(KernelContext& c, const PartialShape& hint,
                                   const Dims& lengths) const {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape declared, Narrowed(element_shape, hint));
  PartialShape common = WithRows(declared, kUnknownDim);
  Dim usual_rows = declared.dim(0);
  for (const Tensor& item : items) {
    if (!item.has_value()) continue;
    SLUICE_ASSIGN_OR_RETURN(common, Narrowed(common, WithRows(item.shape(), kUnknownDim)));
    if (usual_rows == kUnknownDim && lengths.empty() && item.rank() > 0) usual_rows = item.dim(0);
  }
  if (common == PartialShape()) return InvalidArgument("scalars cannot be concatenated");
  std::vector<Tensor> parts;
  Dims counts;
  for (int64_t i = 0; i < size(); ++i) {
    const Dim rows =
        declared.dim(0) == kUnknownDim && i < std::ssize(lengths) ? lengths[i] : usual_rows;
    SLUICE_ASSIGN_OR_RETURN(parts.emplace_back(), Get(i, WithRows(common, rows)));
    if (parts.back().rank() == 0) return InvalidArgument("scalars cannot be concatenated");
    counts.push_back(parts.back().dim(0));
  }
  const Dim total = std::accumulate(counts.begin(), counts.end(), Dim{0}, AddDims);
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, Known(WithRows(common, total)));
  c.SetOutput(1, Tensor::Vector<int64_t>(counts));
  return SetOutput(c, 0, JoinElements(dtype, shape, parts));
}

absl::StatusOr<std::vector<Tensor>> SplitIntoRows(const Tensor& x) {
  if (x.dim(0) > kMostItems) return InvalidArgument("%d rows are too many for a list", x.dim(0));
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(x.dim(0), "rows", {sizeof(Tensor)}));
  const Shape row(SubDims(x.shape().dims(), 1));
  std::vector<Tensor> rows(x.dim(0));
  for (int64_t i = 0; i < x.dim(0); ++i) {
    SLUICE_ASSIGN_OR_RETURN(rows[i], CopyOut(x, i, row));
  }
  return rows;
}

absl::StatusOr<std::vector<Tensor>> SplitIntoRuns(const Tensor& x, const Dims& lengths) {
  const auto is_negative = [](Dim length) { return length < 0; };
  if (std::ranges::any_of(lengths, is_negative) ||
      std::accumulate(lengths.begin(), lengths.end(), Dim{0}, AddDims) != x.dim(0)) {
    return InvalidArgument("the lengths %s do not add up to the rows of shape %s", Shape(lengths),
                           x.shape());
  }
  std::vector<Tensor> runs;
  int64_t done = 0;
  for (const Dim length : lengths) {
    SLUICE_ASSIGN_OR_RETURN(runs.emplace_back(),
                            CopyOut(x, done, Shape(WithRows(x.shape(), length).dims())));
    done += length;
  }
  return runs;
}

// NOLINTBEGIN(misc-no-recursion): CheckDepth bounds it.
absl::StatusOr<Tensor> ZerosLikeValue(const Tensor& x, int depth) {
  if (!x.has_value() || x.dtype() == DType::kResource) return x;
  if (x.dtype() != DType::kVariant) return Tensor::Zeros(x.dtype(), x.shape());
  SLUICE_RETURN_IF_ERROR(CheckDepth(depth));
  Tensor zeros = x;
  SLUICE_ASSIGN_OR_RETURN(Sequence* const sequence, Sequence::ToChangeIn(zeros));
  for (Tensor& item : sequence->items) {
    SLUICE_ASSIGN_OR_RETURN(item, ZerosLikeValue(item, depth + 1));
  }
  return zeros;
}

absl::StatusOr<Tensor> AddValues(const KernelContext& c, Tensor x, const Tensor& y, int depth) {
  if (!x.has_value() || !y.has_value()) return x.has_value() ? x : y;
  if (x.dtype() != y.dtype() || x.shape() != y.shape()) {
    return InvalidArgument("%s%s and %s%s cannot be added", x.dtype(), x.shape(), y.dtype(),
                           y.shape());
  }
  if (x.dtype() != DType::kVariant) {
    const auto add = AllLoops<BinaryLoop>().find({"Add", x.dtype()});
    // What has no sum has no gradient either, and is only carried along.
    if (add == AllLoops<BinaryLoop>().end()) return x;
    SLUICE_ASSIGN_OR_RETURN(Tensor sum, Tensor::Allocate(x.dtype(), x.shape()));
    Combine(c, add->second, x, y, sum);
    return sum;
  }
  SLUICE_RETURN_IF_ERROR(CheckDepth(depth));
  SLUICE_ASSIGN_OR_RETURN(const Sequence* const terms, Sequence::In(y));
  SLUICE_ASSIGN_OR_RETURN(Sequence* const sums, Sequence::ToChangeIn(x));
  if (terms->dtype == DType::kInvalid && terms->items.empty()) return x;
  if (sums->dtype == DType::kInvalid && sums->items.empty()) return y;
  if (sums->dtype != terms->dtype || sums->size() != terms->size()) {
    return InvalidArgument("lists of %d %s and %d %s cannot be added", sums->size(), sums->dtype,
                           terms->size(), terms->dtype);
  }
  SLUICE_ASSIGN_OR_RETURN(sums->element_shape, Narrowed(sums->element_shape, terms->element_shape));
  for (int64_t i = 0; i < sums->size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(sums->items[i], AddValues(c, std::exchange(sums->items[i], {}),
                                                      terms->items[i], depth + 1));
  }
  return x;
}
// NOLINTEND(misc-no-recursion)

}  // namespace sluice::internal
