#include "ops/training/ancestors.h"

#include <utility>

#include <absl/container/flat_hash_set.h>

namespace sluice::internal {

std::vector<Operation> AncestorsOf(const Operation& last) {
  std::vector<Operation> ordered;
  absl::flat_hash_set<absl::string_view> seen = {last.name()};
  std::vector<std::pair<Operation, int>> path = {{last, 0}};  // With the next input to follow.
  while (!path.empty()) {
    auto& [operation, next_input] = path.back();
    if (next_input == operation.num_inputs()) {
      ordered.push_back(std::move(operation));
      path.pop_back();
      continue;
    }
    Operation producer = operation.input(next_input++).operation();
    if (seen.insert(producer.name()).second) path.emplace_back(std::move(producer), 0);
  }
  return ordered;
}

}  // namespace sluice::internal
