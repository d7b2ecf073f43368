#include "core/tensor/memory_pool.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

namespace sluice::internal {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestPooledBlock = size_t{4} << 20;

// A pooled block would hide a use after free from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kBytesKeptPerThread = 0;
#else
constexpr size_t kBytesKeptPerThread = size_t{64} << 20;
#endif

struct SizeClass {
  size_t index;
  size_t bytes;
};

// Four classes for each power of two, so at most a fifth of a block is wasted.
constexpr SizeClass ClassOf(size_t bytes) {
  const size_t last_unit = (std::max<size_t>(bytes, 1) - 1) / kBlockAlignment;
  const size_t shift = std::max<size_t>(std::bit_width(last_unit), 3) - 3;
  const size_t steps = last_unit >> shift;
  return {.index = (4 * shift) + steps, .bytes = ((steps + 1) << shift) * kBlockAlignment};
}

struct Link {
  Link* next;
};

// It has no destructor, so that a tensor that is freed while its thread ends can still look at it.
struct BlockCache {
  std::array<Link*, ClassOf(kLargestPooledBlock).index + 1> free_lists{};
  size_t room = kBytesKeptPerThread;
};
constinit thread_local BlockCache cache;

struct DrainAtThreadExit {
  ~DrainAtThreadExit() {
    cache.room = 0;
    for (Link*& list : cache.free_lists) {
      while (list != nullptr) std::free(std::exchange(list, list->next));
    }
  }
};

size_t MachineMemory() {
  struct sysinfo info{};
  sysinfo(&info);
  return (info.totalram + info.totalswap) * info.mem_unit;
}

void* AllocateLargeBlock(size_t bytes) {
  // An overcommitting system would grant more than it has, and kill the process later.
  if (bytes > MachineMemory()) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, kHugePage, bytes) != 0) return nullptr;
  // Random rows of a large table miss the TLB on every access with 4 KiB pages.
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace

void* AllocateBlock(size_t bytes) {
  if (bytes > kLargestPooledBlock) return AllocateLargeBlock(bytes);
  const SizeClass size_class = ClassOf(bytes);
  Link*& list = cache.free_lists[size_class.index];
  if (list != nullptr) {
    cache.room += size_class.bytes;
    return std::exchange(list, list->next);
  }
  void* block = nullptr;
  const size_t size = kBytesKeptPerThread == 0 ? bytes : size_class.bytes;
  return posix_memalign(&block, kBlockAlignment, size) == 0 ? block : nullptr;
}

void FreeBlock(void* block, size_t bytes) {
  const SizeClass size_class = ClassOf(bytes);
  if (bytes > kLargestPooledBlock || size_class.bytes > cache.room) {
    std::free(block);
    return;
  }
  thread_local const DrainAtThreadExit drain;
  Link*& list = cache.free_lists[size_class.index];
  list = new (block) Link{list};
  cache.room -= size_class.bytes;
}

}  // namespace sluice::internal
