#include "kernels/text/records/features.h"

#include "core/words.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {

absl::StatusOr<Ragged> FeatureLists::ToRagged() const {
  Ragged ragged;
  if (steps) ragged.levels.push_back(*steps);
  RowSplits& splits = ragged.levels.emplace_back();
  for (const Tensor& list : lists) splits.AddRow(list.size());
  SLUICE_ASSIGN_OR_RETURN(ragged.values, Joined(dtype, lists));
  return ragged;
}

absl::StatusOr<Sparse> FeatureLists::ToSparse() const {
  SLUICE_ASSIGN_OR_RETURN(const Ragged ragged, ToRagged());
  SLUICE_ASSIGN_OR_RETURN(Sparse sparse, ragged.ToSparse());
  if (batch.empty()) {
    sparse.points = sparse.points.Along(PlacesBetween(1, sparse.points.rank()));
    sparse.shape = SubDims(sparse.shape, 1);
  }
  return sparse;
}

absl::StatusOr<Tensor> FeatureLists::ToDense(const PartialShape& shape,
                                             const Tensor& fallback) const {
  Dims dims = shape.dims();
  const bool is_padded = !dims.empty() && dims.front() == kUnknownDim;
  const int64_t unit = Shape(SubDims(dims, is_padded ? 1 : 0)).num_elements();
  if (is_padded) {
    int64_t longest = 0;
    for (const Tensor& list : lists) longest = std::max(longest, list.size());
    dims.front() = unit > 0 ? longest / unit : 0;
  }
  if (is_padded ? fallback.size() != 1 : fallback.size() != 0 && fallback.size() != unit) {
    return InvalidArgument("its default has shape %s, which does not suit %s", fallback.shape(),
                           shape);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(dtype, Shape(JoinDims({batch, dims}))));
  const int64_t width = Shape(dims).num_elements();
  const CopyLoop copy = CopyLoopFor(dtype);
  for (int64_t i = 0; i < std::ssize(lists); ++i) {
    const Tensor& list = lists[i].has_value() || is_padded ? lists[i] : fallback;
    if (is_padded ? list.size() > width || list.size() % std::max<int64_t>(unit, 1) != 0
                  : list.size() != unit) {
      if (!lists[i].has_value())
        return InvalidArgument("example %d lacks it, and it has no default", i);
      return InvalidArgument("example %d has %s, which do not make %s", i,
                             CountOf(list.size(), "value"), shape);
    }
    void* const row = MutableElements(dense) + (i * width);
    if (width > list.size()) copy(fallback.data(), 0, row, 1, width);
    copy(list.data(), 1, row, 1, list.size());
  }
  return dense;
}

absl::StatusOr<Tensor> FeatureLists::ToDenseSteps(const Shape& shape) const {
  const RowSplits examples = steps.value_or(RowSplits());
  const int64_t longest = examples.longest();
  SLUICE_ASSIGN_OR_RETURN(Tensor dense,
                          Tensor::Zeros(dtype, Shape(JoinDims({batch, {longest}, shape.dims()}))));
  const int64_t width = shape.num_elements();
  for (int64_t example = 0; example < examples.rows(); ++example) {
    for (int64_t step = 0; step < examples.length(example); ++step) {
      const Tensor& list = lists[examples.start(example) + step];
      if (list.size() != width) {
        return InvalidArgument("step %d of example %d has %s, which do not make %s", step, example,
                               CountOf(list.size(), "value"), shape);
      }
      CopyElements(dtype, list.data(),
                   MutableElements(dense) + (((example * longest) + step) * width), width);
    }
  }
  return dense;
}

}  // namespace sluice::internal
