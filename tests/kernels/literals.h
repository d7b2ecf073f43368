// Short ways to write tensors of int64 and of strings.
#pragma once

#include "tests/test_kit.h"

namespace sluice::testing {

inline Tensor Longs(const Dims& values) { return Tensor::Vector<int64_t>(values); }
inline Tensor Longs(const Shape& shape, absl::Span<const int64_t> values) {
  return Tensor::Of(shape, values);
}
inline Tensor Long(int64_t value) { return Tensor::Scalar(value); }

// The indices of a sparse matrix: a row, a column, the next row, and so on.
inline Tensor Pairs(const Dims& coordinates) {
  return Longs({std::ssize(coordinates) / 2, 2}, coordinates);
}

inline Tensor Text(const std::string& text) { return Tensor::Scalar(text); }
inline Tensor Texts(std::initializer_list<std::string> texts) {
  return Tensor::Vector<std::string>(texts);
}

// Matches what RunOpForAll returns.
inline auto GivesAll(const std::vector<Tensor>& expected) {
  std::vector<::testing::Matcher<const Tensor&>> matchers;
  matchers.reserve(expected.size());
  for (const Tensor& tensor : expected) matchers.push_back(TensorNear(tensor));
  return IsOkAndHolds(::testing::ElementsAreArray(matchers));
}

}  // namespace sluice::testing
