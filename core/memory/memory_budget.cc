#include "core/memory/memory_budget.h"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "sluice/device.h"

namespace sluice::internal {

int64_t MemoryLimit() {
  const MemoryBudget* const budget = MemoryBudget::current();
  return budget == nullptr ? UsableMemory() : std::min(budget->limit(), UsableMemory());
}

absl::Status NotEnoughMemoryFor(absl::string_view what) {
  return absl::ResourceExhaustedError(
      absl::StrFormat("not enough memory for %s, with a limit of %d bytes", what, MemoryLimit()));
}

absl::Status CheckRoomFor(int64_t count, absl::string_view things,
                          std::initializer_list<int64_t> bytes_each) {
  int64_t room = MemoryLimit();
  for (const int64_t factor : bytes_each) room /= std::max<int64_t>(factor, 1);
  if (count <= room) return absl::OkStatus();
  return NotEnoughMemoryFor(absl::StrFormat("%d %s", count, things));
}

}  // namespace sluice::internal
