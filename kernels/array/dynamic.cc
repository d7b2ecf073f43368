// Kernels whose output sizes or places depend on the values of their inputs.
#include <cmath>
#include <limits>

#include <absl/container/flat_hash_map.h>

#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/rows.h"

namespace sluice::internal {
namespace {

absl::Status PartitionRows(KernelContext& c) {
  const Tensor& data = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const Indices partitions, Indices::FromInput(c, 1, c.num_outputs()));
  const Dims row = SubDims(data.shape().dims(), c.input(1).rank());
  std::vector<int64_t> counts(c.num_outputs());
  for (const int64_t partition : partitions) ++counts[partition];
  std::vector<Tensor*> parts(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(parts[i],
                            c.AllocateOutputOfShape(i, Shape(JoinDims({{counts[i]}, row}))));
  }
  const RowCopier copy_row(data.dtype(), row);
  for (int64_t i = partitions.size() - 1; i >= 0; --i) {
    copy_row(data, i, *parts[partitions[i]], --counts[partitions[i]]);
  }
  return absl::OkStatus();
}

absl::Status StitchRows(KernelContext& c) {
  const int count = c.num_inputs() / 2;
  std::vector<Indices> places;
  Dim rows = 0;
  for (int i = 0; i < count; ++i) {
    SLUICE_ASSIGN_OR_RETURN(Indices own,
                            Indices::FromInput(c, i, std::numeric_limits<int64_t>::max()));
    for (const int64_t place : own) rows = std::max(rows, place + 1);
    places.push_back(std::move(own));
  }
  const Dims row = SubDims(c.input(count).shape().dims(), c.input(0).rank());
  SLUICE_ASSIGN_OR_RETURN(Tensor merged,
                          Tensor::Zeros(OutputType(c, 0), Shape(JoinDims({{rows}, row}))));
  const RowCopier copy_row(merged.dtype(), row);
  for (int i = 0; i < count; ++i) {
    for (int64_t j = 0; j < places[i].size(); ++j) {
      copy_row(c.input(count + i), j, merged, places[i][j]);
    }
  }
  return SetOutput(c, 0, std::move(merged));
}

struct Distinct {
  std::vector<int64_t> first_places;  // Of each distinct key.
  std::vector<int64_t> numbers;       // For each key, which distinct one it is.
};

template <typename Key>
Distinct FindDistinct(absl::Span<const Key> keys) {
  Distinct distinct;
  absl::flat_hash_map<Key, int64_t> numbers(keys.size());
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const int64_t next = std::ssize(distinct.first_places);
    // No NaN equals another, so none needs remembering.
    const bool is_nan = !std::equal_to<>()(keys[i], keys[i]);
    distinct.numbers.push_back(is_nan ? next : numbers.try_emplace(keys[i], next).first->second);
    if (distinct.numbers.back() == next) distinct.first_places.push_back(i);
  }
  return distinct;
}

absl::StatusOr<Distinct> FindDistinct(const Tensor& x) {
  if (x.dtype() == DType::kString) return FindDistinct(x.values<std::string>());
  // These casts keep different elements different.
  SLUICE_ASSIGN_OR_RETURN(const Tensor keys,
                          x.Cast(IsFloating(x.dtype()) ? DType::kDouble : DType::kInt64));
  return IsFloating(x.dtype()) ? FindDistinct(keys.values<double>())
                               : FindDistinct(keys.values<int64_t>());
}

// Two rows are equal if the numbers of their elements among the distinct ones are.
absl::StatusOr<Distinct> FindDistinctRows(const Tensor& x) {
  SLUICE_ASSIGN_OR_RETURN(Distinct elements, FindDistinct(x));
  if (x.rank() == 1) return elements;
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(x.dim(0), "slices", {4, sizeof(std::string)}));
  const int64_t width = x.shape().num_elements(1, x.rank());
  std::vector<std::string> rows(x.dim(0));
  for (const int64_t* numbers = elements.numbers.data(); std::string & row : rows) {
    row.assign(reinterpret_cast<const char*>(numbers), width * sizeof(int64_t));
    numbers += width;
  }
  return FindDistinct<std::string>(rows);
}

// A second input may name the axis whose slices are compared.
absl::Status KeepUnique(KernelContext& c) {
  const int rank = c.input(0).rank();
  const bool has_axis = c.num_inputs() > 1 && c.input(1).size() > 0;
  SLUICE_ASSIGN_OR_RETURN(const int axis,
                          NormalizeAxis(has_axis ? ToInteger(c.input(1)) : 0, rank));
  SLUICE_ASSIGN_OR_RETURN(const Tensor rows, WithAxesSwapped(c, c.input(0), 0, axis));
  SLUICE_ASSIGN_OR_RETURN(const Distinct distinct, FindDistinctRows(rows));
  SLUICE_ASSIGN_OR_RETURN(const Tensor kept, TakeRows(rows, distinct.first_places));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, WithAxesSwapped(c, kept, 0, axis)));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, IntegerVector(OutputType(c, 1), distinct.numbers)));
  if (c.num_outputs() == 2) return absl::OkStatus();
  std::vector<int64_t> counts(distinct.first_places.size());
  for (const int64_t number : distinct.numbers) ++counts[number];
  return SetOutput(c, 2, IntegerVector(OutputType(c, 2), counts));
}

// With y put in front of x, an element that y lacks first comes after y's end.
absl::Status KeepDifference(KernelContext& c) {
  const Tensor& x = c.input(0);
  const Tensor& y = c.input(1);
  SLUICE_ASSIGN_OR_RETURN(Tensor both, Tensor::Allocate(x.dtype(), {y.size() + x.size()}));
  CopyElements(y.dtype(), y.data(), both.mutable_data(), y.size());
  CopyElements(x.dtype(), x.data(), MutableElements(both) + y.size(), x.size());
  SLUICE_ASSIGN_OR_RETURN(const Distinct distinct, FindDistinct(both));
  std::vector<int64_t> places;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (distinct.first_places[distinct.numbers[y.size() + i]] >= y.size()) places.push_back(i);
  }
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, TakeRows(x, places)));
  return SetOutput(c, 1, IntegerVector(OutputType(c, 1), places));
}

class WhereKernel final : public Kernel {
 public:
  explicit WhereKernel(const Attrs& attrs)
      : differs_(FindLoop<BinaryLoop>("NotEqual", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const Tensor zero, Tensor::Zeros(x.dtype(), {}));
    SLUICE_ASSIGN_OR_RETURN(Tensor mask, Tensor::Allocate(DType::kBool, x.shape()));
    Combine(c, differs_, x, zero, mask);
    const absl::Span<const bool> is_set = mask.values<bool>();
    SLUICE_ASSIGN_OR_RETURN(
        Tensor* const output,
        c.AllocateOutputOfShape(0, {std::ranges::count(is_set, true), x.rank()}));
    auto* point = MutableElements<int64_t>(*output);
    for (int64_t offset = 0; offset < x.size(); ++offset) {
      if (!is_set[offset]) continue;
      WriteCoordinates(x.shape().dims(), offset, point);
      point += x.rank();
    }
    return absl::OkStatus();
  }

 private:
  BinaryLoop differs_;
};

class SparseToDenseKernel final : public Kernel {
 public:
  explicit SparseToDenseKernel(const Attrs& attrs)
      : requires_order_(attrs.get<bool>("validate_indices")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape& shape = c.output_shape(0);
    const Tensor& values = c.input(2);
    const Integers coordinates(c.input(0));
    SLUICE_ASSIGN_OR_RETURN(Tensor dense, Filled(c, shape, c.input(3)));
    const RowCopier copy_element(dense.dtype(), {});
    int64_t previous = -1;
    for (int64_t i = 0; i < (c.input(0).rank() == 0 ? 1 : c.input(0).dim(0)); ++i) {
      const Dims index(coordinates.begin() + (i * shape.rank()),
                       coordinates.begin() + ((i + 1) * shape.rank()));
      const int64_t offset = OffsetOf(index, shape);
      if (offset < 0) {
        return InvalidArgument("sparse_indices[%d] is %s, which is outside shape %s", i,
                               Shape(index), shape);
      }
      if (requires_order_ && offset <= std::exchange(previous, offset)) {
        return InvalidArgument(
            "sparse_indices[%d] is %s, which is repeated or out of order. Sort the indices, or "
            "turn validate_indices off.",
            i, Shape(index));
      }
      copy_element(values, values.rank() == 0 ? 0 : i, dense, offset);
    }
    return SetOutput(c, 0, std::move(dense));
  }

 private:
  // Negative if the index is outside the shape.
  static int64_t OffsetOf(const Dims& index, const Shape& shape) {
    int64_t offset = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (index[axis] < 0 || index[axis] >= shape.dim(axis)) return -1;
      offset = (offset * shape.dim(axis)) + index[axis];
    }
    return offset;
  }

  bool requires_order_;
};

}  // namespace

void RegisterDynamicKernels(KernelRegistry& kernels) {
  kernels.Add("DynamicPartition", PartitionRows);
  kernels.Add("DynamicStitch", StitchRows);
  kernels.Add("ParallelDynamicStitch", StitchRows);
  for (const char* op : {"Unique", "UniqueV2", "UniqueWithCounts", "UniqueWithCountsV2"}) {
    kernels.Add(op, KeepUnique);
  }
  kernels.Add("ListDiff", KeepDifference);
  kernels.Add<WhereKernel>("Where");
  kernels.Add<SparseToDenseKernel>("SparseToDense");
}

}  // namespace sluice::internal
