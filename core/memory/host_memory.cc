#include "core/memory/host_memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <new>

#include "core/memory/system_memory.h"

namespace sluice::internal {
namespace {

// Each thread keeps blocks of its own, which it takes with no lock. Those that are not small are
// also kept for all, since one thread often frees what another took. Beside the time that it takes
// to fill a large one, the lock is nothing.
constexpr size_t kLargestSmallBlock = size_t{32} << 10;
constexpr size_t kLargestOwnBlock = size_t{1} << 20;
constexpr size_t kLargestPooledBlock = size_t{256} << 20;
// On a machine with more NUMA nodes, some share a pool.
constexpr size_t kNumPools = 16;

// A pooled block would hide a use after free from AddressSanitizer.
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kMostBytesPerThread = 0;
constexpr size_t kMostBytesPerPool = 0;
#else
constexpr size_t kMostBytesPerThread = size_t{16} << 20;
constexpr size_t kMostBytesPerPool = size_t{1} << 30;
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

// Free blocks of up to kLargest bytes. Room for a block is made only when its size is asked for
// again after one was given back. So the temporaries of a step stay, and those of loading do not.
//
// What has lain unused through kTakesPerSweep requests goes back to the system. Otherwise each size
// would keep what its busiest moment ever needed, and the sum would creep up for as long as a
// process with many threads or many shapes lives.
template <size_t kLargest, size_t kTakesPerSweep>
class Shelves {
 public:
  constexpr explicit Shelves(size_t most_bytes) : spare_bytes_(most_bytes) {}

  // Null if there is none.
  void* Take(SizeClass size_class) {
    if (++takes_ % kTakesPerSweep == 0) Sweep();
    Shelf& shelf = shelves_[size_class.index];
    if (shelf.blocks != nullptr) {
      shelf.unused = std::min(shelf.unused, --shelf.count);
      return std::exchange(shelf.blocks, shelf.blocks->next);
    }
    if (shelf.turned_away > 0 && size_class.bytes <= spare_bytes_) {
      --shelf.turned_away;
      ++shelf.capacity;
      spare_bytes_ -= size_class.bytes;
    }
    return nullptr;
  }

  bool Keep(void* block, SizeClass size_class) {
    Shelf& shelf = shelves_[size_class.index];
    if (shelf.count == shelf.capacity) {
      ++shelf.turned_away;
      return false;
    }
    ++shelf.count;
    shelf.blocks = new (block) FreeBlock{shelf.blocks, size_class.bytes};
    return true;
  }

  // Gives all blocks back to the system, and starts again with `most_bytes`.
  void Reset(size_t most_bytes) {
    for (Shelf& shelf : shelves_) {
      Shrink(shelf, shelf.count);
      shelf = {};
    }
    spare_bytes_ = most_bytes;
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
    size_t bytes;
  };
  struct Shelf {
    FreeBlock* blocks = nullptr;
    size_t count = 0;
    size_t capacity = 0;
    size_t unused = 0;  // The least count since the last sweep.
    size_t turned_away = 0;
  };

  [[gnu::noinline]] void Sweep() {
    for (Shelf& shelf : shelves_) {
      Shrink(shelf, shelf.unused);
      shelf.unused = shelf.count;
    }
  }

  void Shrink(Shelf& shelf, size_t blocks) {
    for (; blocks > 0; --blocks, --shelf.count, --shelf.capacity) {
      FreeBlock* const block = std::exchange(shelf.blocks, shelf.blocks->next);
      spare_bytes_ += block->bytes;
      FreeToSystem(block, block->bytes);
    }
  }

  std::array<Shelf, ClassOf(kLargest).index + 1> shelves_{};
  size_t spare_bytes_;
  size_t takes_ = 0;
};

// It has no destructor, so that a tensor that is freed while its thread ends can still look at it.
constinit thread_local Shelves<kLargestOwnBlock, size_t{1} << 17> own_blocks(kMostBytesPerThread);

struct DrainAtThreadExit {
  ~DrainAtThreadExit() { own_blocks.Reset(/*most_bytes=*/0); }
};

bool IsPooled(size_t bytes) { return bytes <= kLargestPooledBlock && kMostBytesPerPool > 0; }

}  // namespace

class HostMemory::LargeBlocks {
 public:
  std::mutex mutex;
  Shelves<kLargestPooledBlock, size_t{1} << 15> shelves{kMostBytesPerPool};
};

HostMemory& HostMemory::OfNode(int numa_node) {
  static auto& pools = *new std::array<HostMemory, kNumPools>;
  return pools[numa_node % kNumPools];
}

HostMemory::HostMemory() : large_blocks_(std::make_unique<LargeBlocks>()) {}
HostMemory::~HostMemory() = default;

void* HostMemory::Allocate(size_t bytes) {
  if (!IsPooled(bytes)) return AllocateAnew(bytes);
  const SizeClass size_class = ClassOf(bytes);
  void* block = bytes <= kLargestOwnBlock ? own_blocks.Take(size_class) : nullptr;
  if (block != nullptr) return block;
  // A thread has room to keep a block only after it has come here.
  thread_local const DrainAtThreadExit drain;
  if (bytes > kLargestSmallBlock) {
    const std::scoped_lock lock(large_blocks_->mutex);
    block = large_blocks_->shelves.Take(size_class);
  }
  return block != nullptr ? block : AllocateAnew(size_class.bytes);
}

void* HostMemory::AllocateAnew(size_t bytes) {
  if (void* const block = AllocateFromSystem(bytes)) return block;
  const std::scoped_lock lock(large_blocks_->mutex);
  large_blocks_->shelves.Reset(kMostBytesPerPool);
  return AllocateFromSystem(bytes);
}

void HostMemory::Free(void* block, size_t bytes) {
  if (!IsPooled(bytes)) {
    FreeToSystem(block, bytes);
    return;
  }
  const SizeClass size_class = ClassOf(bytes);
  if (bytes <= kLargestOwnBlock && own_blocks.Keep(block, size_class)) return;
  if (bytes > kLargestSmallBlock) {
    const std::scoped_lock lock(large_blocks_->mutex);
    if (large_blocks_->shelves.Keep(block, size_class)) return;
  }
  FreeToSystem(block, size_class.bytes);
}

void HostMemory::Copy(const void* from, void* to, size_t bytes) {
  if (bytes > 0) std::memmove(to, from, bytes);
}

}  // namespace sluice::internal
