#include "core/tensor/memory_pool.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

namespace sluice::internal {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Small blocks are kept by each thread, and larger ones for all, since one thread often frees what
// another took.
constexpr size_t kLargestOwnBlock = size_t{32} << 10;
constexpr size_t kLargestSharedBlock = size_t{256} << 20;

// A pooled block would hide a use after free from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kBytesKeptPerThread = 0;
constexpr size_t kBytesKeptForAll = 0;
#else
constexpr size_t kBytesKeptPerThread = size_t{16} << 20;
constexpr size_t kBytesKeptForAll = size_t{1} << 30;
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
  std::array<Link*, ClassOf(kLargestOwnBlock).index + 1> free_lists{};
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

void* AllocateFromSystem(size_t bytes) {
  const bool is_huge = bytes >= 2 * kHugePage;
  // An overcommitting system would grant more than it has, and kill the process later.
  if (is_huge && bytes > MachineMemory()) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, is_huge ? kHugePage : kBlockAlignment, bytes) != 0) return nullptr;
  // Random rows of a large table miss the TLB on every access with 4 KiB pages.
  if (is_huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

// It keeps a block only once a size has been asked for again after one was given back. So the
// temporaries of a step stay, and those of loading or initialising do not.
class SharedBlocks {
 public:
  void* Take(SizeClass size_class) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[size_class.index];
    if (shelf.blocks != nullptr) {
      ++shelf.room;
      return std::exchange(shelf.blocks, shelf.blocks->next);
    }
    if (shelf.given_back > 0 && size_class.bytes <= room_) {
      --shelf.given_back;
      ++shelf.room;
      room_ -= size_class.bytes;
    }
    return nullptr;
  }

  bool Keep(void* block, SizeClass size_class) {
    const std::scoped_lock lock(mutex_);
    Shelf& shelf = shelves_[size_class.index];
    if (shelf.room == 0) {
      ++shelf.given_back;
      return false;
    }
    --shelf.room;
    shelf.blocks = new (block) Link{shelf.blocks};
    return true;
  }

 private:
  struct Shelf {
    Link* blocks = nullptr;
    size_t room = 0;  // For more blocks.
    size_t given_back = 0;
  };

  std::mutex mutex_;
  std::array<Shelf, ClassOf(kLargestSharedBlock).index + 1> shelves_{};
  size_t room_ = kBytesKeptForAll;
};
constinit SharedBlocks shared_blocks;

}  // namespace

void* AllocateBlock(size_t bytes) {
  if (bytes > kLargestSharedBlock || kBytesKeptForAll == 0) return AllocateFromSystem(bytes);
  const SizeClass size_class = ClassOf(bytes);
  if (bytes > kLargestOwnBlock) {
    void* block = shared_blocks.Take(size_class);
    return block != nullptr ? block : AllocateFromSystem(size_class.bytes);
  }
  Link*& list = cache.free_lists[size_class.index];
  if (list != nullptr) {
    cache.room += size_class.bytes;
    return std::exchange(list, list->next);
  }
  return AllocateFromSystem(size_class.bytes);
}

void FreeBlock(void* block, size_t bytes) {
  const SizeClass size_class = ClassOf(bytes);
  if (bytes > kLargestOwnBlock || size_class.bytes > cache.room) {
    const bool is_shared = bytes > kLargestOwnBlock && bytes <= kLargestSharedBlock;
    if (!is_shared || !shared_blocks.Keep(block, size_class)) std::free(block);
    return;
  }
  thread_local const DrainAtThreadExit drain;
  Link*& list = cache.free_lists[size_class.index];
  list = new (block) Link{list};
  cache.room -= size_class.bytes;
}

}  // namespace sluice::internal
