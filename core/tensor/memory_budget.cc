#include "core/tensor/memory_budget.h"

#include <algorithm>

#include <absl/strings/str_format.h>

namespace sluice::internal {

absl::Status CheckRoomFor(int64_t count, absl::string_view things,
                          std::initializer_list<int64_t> bytes_each) {
  const MemoryBudget* const budget = MemoryBudget::current();
  if (budget == nullptr) return absl::OkStatus();
  int64_t room = budget->limit();
  for (const int64_t factor : bytes_each) room /= std::max<int64_t>(factor, 1);
  if (count <= room) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "not enough memory for %d %s, with a limit of %d bytes", count, things, budget->limit()));
}

}  // namespace sluice::internal
