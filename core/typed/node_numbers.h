// A number for some of a graph's nodes.
#pragma once

#include <cstddef>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace sluice::internal {

// Its cost follows the nodes that have one, however large the graph is. It is a hash map until
// they are so many that an array costs no more, and is faster.
class NodeNumbers {
 public:
  static constexpr int kNone = -1;

  explicit NodeNumbers(size_t graph_size) : graph_size_(graph_size) {}

  int operator[](int node) const {
    if (!dense_.empty()) return dense_[node];
    const auto found = sparse_.find(node);
    return found != sparse_.end() ? found->second : kNone;
  }

  void Set(int node, int number) {
    constexpr size_t kArraySlotsPerMapEntry = 64;
    if (dense_.empty() && (sparse_.size() + 1) * kArraySlotsPerMapEntry >= graph_size_) {
      dense_.assign(graph_size_, kNone);
      for (const auto& [earlier, its_number] : sparse_) dense_[earlier] = its_number;
    }
    (dense_.empty() ? sparse_[node] : dense_[node]) = number;
  }

 private:
  size_t graph_size_;
  absl::flat_hash_map<int, int> sparse_;
  std::vector<int> dense_;
};

}  // namespace sluice::internal
