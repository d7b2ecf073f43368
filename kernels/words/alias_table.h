// Drawing an index in proportion to its weight, in constant time, by Walker's alias method.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace sluice::internal {

class AliasTable {
 public:
  // There must be a weight above zero, and none below.
  explicit AliasTable(std::vector<double> weights) : columns_(weights.size()) {
    const double per_column = std::reduce(weights.begin(), weights.end()) / size();
    const auto next = [&](int32_t from, bool is_large) {
      while (from < size() && (weights[from] >= per_column) != is_large) ++from;
      return from;
    };
    for (int32_t i = 0; i < size(); ++i) columns_[i] = {0, i};
    // A large weight tops up the columns of small ones, and its own is topped up once it is small.
    int32_t large = next(0, true);
    int32_t scanned = next(0, false);
    for (int32_t small = scanned; small < size() && large < size();) {
      columns_[small] = {static_cast<uint32_t>(weights[small] / per_column * UINT32_MAX), large};
      weights[large] -= per_column - weights[small];
      const bool is_spent = weights[large] < per_column;
      // The scan has passed a spent one, or else will find it.
      small = is_spent&& large < scanned ? large : scanned = next(scanned + 1, false);
      if (is_spent) large = next(large + 1, true);
    }
  }

  int32_t size() const { return static_cast<int32_t>(columns_.size()); }

  // Takes 64 random bits.
  int32_t Draw(uint64_t bits) const {
    const auto index = static_cast<int32_t>(((bits >> 32U) * columns_.size()) >> 32U);
    const Column column = columns_[index];
    const int32_t is_own = static_cast<uint32_t>(bits) < column.own_part ? -1 : 0;
    return column.alias + ((index - column.alias) & is_own);  // A branch would be hard to predict.
  }

 private:
  struct Column {
    uint32_t own_part;  // Of 2^32.
    int32_t alias;      // It has the rest.
  };

  std::vector<Column> columns_;
};

}  // namespace sluice::internal
