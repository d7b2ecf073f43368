// Memory straight from the system, within what the process may use.
#pragma once

#include <cstddef>

namespace sluice::internal {

inline constexpr size_t kBlockAlignment = 64;

// Null if the process would then use more than UsableMemory(). The system would grant such a
// request, and kill the process once it touched the memory.
void* AllocateFromSystem(size_t bytes);
void FreeToSystem(void* block, size_t bytes);
// Of the blocks that have not been freed.
size_t BytesTakenFromSystem();

}  // namespace sluice::internal
