// What this process has of the machine. UsableCores and UsableMemory are in sluice/device.h.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/types/span.h>

namespace sluice::internal {

// The cores that the calling thread may run on, by the operating system's numbers.
std::vector<int> CoresOfThisThread();
// Where the system does not allow it, the thread stays as it is.
void BindThisThread(absl::Span<const int> cores);

// The bytes of this process that are in memory, and that the system cannot drop: mapped files do
// not count.
int64_t AnonymousMemoryInUse();

}  // namespace sluice::internal
