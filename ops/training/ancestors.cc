#include "ops/training/ancestors.h"

#include <utility>

#include <absl/container/flat_hash_set.h>

namespace sluice::internal {

std::vector<Operation> AncestorsOf(absl::Span<const Output> last) {
  std::vector<Operation> ordered;
  absl::flat_hash_set<absl::string_view> seen;
  std::vector<std::pair<Operation, int>> path;  // With the next input to follow.
  const auto reach = [&](const Output& output) {
    if (seen.insert(output.operation().name()).second) path.emplace_back(output.operation(), 0);
  };
  while (!path.empty() || !last.empty()) {
    if (path.empty()) {
      reach(last.front());
      last.remove_prefix(1);
      continue;
    }
    auto& [operation, next_input] = path.back();
    if (next_input == operation.num_inputs()) {
      ordered.push_back(std::move(operation));
      path.pop_back();
      continue;
    }
    reach(operation.input(next_input++));
  }
  return ordered;
}

}  // namespace sluice::internal
