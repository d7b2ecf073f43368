// The memory behind tensors. Each thread keeps the blocks that it frees, by size class, so that a
// step that repeats takes nothing from the heap and no lock.
#pragma once

#include <cstddef>

namespace sluice::internal {

inline constexpr size_t kBlockAlignment = 64;

// Null if there is not that much memory.
void* AllocateBlock(size_t bytes);
// `bytes` is what was asked for. Any thread may free a block.
void FreeBlock(void* block, size_t bytes);

}  // namespace sluice::internal
