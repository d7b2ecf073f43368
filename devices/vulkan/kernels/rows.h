// Tensors as rows, some of which indices pick. The indices are on the host, and have been checked
// there as a CPU's kernel checks them.
#pragma once

#include "devices/vulkan/kernels/formula.h"
#include "kernels/indices.h"

namespace sluice::internal::vulkan {

// Index i goes with source i. A negative index is left out.
inline std::vector<RowPair> PairsOf(const Indices& indices) {
  std::vector<RowPair> pairs;
  pairs.reserve(indices.size());
  for (int64_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= 0)
      pairs.push_back({static_cast<uint32_t>(indices[i]), static_cast<uint32_t>(i)});
  }
  return pairs;
}

inline Operand TableOf(const Array& array, Dim row_size) {
  return {array, {{row_size, 1}}, /*is_table=*/true};
}

// A scalar stands for all rows.
inline Operand RowsOf(const Tensor& x, Dim row_size) {
  return {x, {x.rank() == 0 ? Dims{0, 0} : Dims{row_size, 1}}};
}

}  // namespace sluice::internal::vulkan
