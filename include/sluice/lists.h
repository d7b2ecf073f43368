// Feeding a ragged or a sparse input, which a graph takes as several tensors: its parts.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/graph.h"
#include "sluice/session.h"
#include "sluice/tensor.h"

namespace sluice {

// The keys of an input's parts, in the order in which the functions below give them. TensorFlow 2
// calls them "x", "x_1" and so on, and does not record whether those belong together.
std::vector<std::string> PartsOfInput(const Signature& signature, const std::string& key);

// The values and the row splits.
template <Element T>
std::vector<Tensor> RaggedParts(const std::vector<std::vector<T>>& rows) {
  absl::InlinedVector<T, 1> values;  // A std::vector would pack bools.
  std::vector<int64_t> splits = {0};
  for (const std::vector<T>& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
    splits.push_back(std::ssize(values));
  }
  return {Tensor::Vector<T>(values), Tensor::Vector<int64_t>(splits)};
}

// The indices, the values and the dense shape of a matrix whose rows start with these values.
template <Element T>
std::vector<Tensor> SparseParts(const std::vector<std::vector<T>>& rows) {
  std::vector<int64_t> indices;
  int64_t width = 0;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    for (int64_t j = 0; j < std::ssize(rows[i]); ++j) indices.insert(indices.end(), {i, j});
    width = std::max<int64_t>(width, std::ssize(rows[i]));
  }
  return {Tensor::Of<int64_t>({std::ssize(indices) / 2, 2}, indices), RaggedParts(rows)[0],
          Tensor::Vector<int64_t>({std::ssize(rows), width})};
}

// Reads lists within lists from a JSON file, such as [[1, 2], [], [3]], for these of a plan's
// feeds. Their dtypes and shapes tell whether they make a dense, a ragged or a sparse tensor. In a
// sparse one, null stands for an element that is absent.
absl::StatusOr<std::vector<Tensor>> LoadLists(const std::filesystem::path& path,
                                              absl::Span<const TensorSpec> parts);

}  // namespace sluice
