// The memory behind tensors. Freed blocks are kept by size class, so that a step that repeats takes
// nothing from the heap: small ones by each thread, and large ones for all, under a lock.
#pragma once

#include <cstddef>

namespace sluice::internal {

inline constexpr size_t kBlockAlignment = 64;

// Null if there is not that much memory.
void* AllocateBlock(size_t bytes);
// `bytes` is what was asked for. Any thread may free a block.
void FreeBlock(void* block, size_t bytes);

}  // namespace sluice::internal
