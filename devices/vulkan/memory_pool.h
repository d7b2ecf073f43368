// The memory of a GPU: blocks that are cut from large slabs, since Vulkan allocates slowly.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "devices/vulkan/stream.h"
#include "sluice/device.h"

namespace sluice::internal::vulkan {

// Tensors have the GPU's addresses in the place of pointers.
inline uint64_t AddressOf(const void* block) { return reinterpret_cast<uintptr_t>(block); }

// A block may be freed and used again while the stream still has work on it, since whatever touches
// it next comes later in the stream.
class MemoryPool final : public Allocator {
 public:
  // Shaders count elements in 32 bits, and a grid may end some groups past them.
  static constexpr size_t kLargestBlock = (size_t{1} << 32) - (size_t{1} << 20);

  MemoryPool(const Context& context, Stream& stream) : context_(context), stream_(stream) {}

  void* Allocate(size_t bytes) override;
  void Free(void* block, size_t bytes) override;
  void Copy(const void* from, void* to, size_t bytes) override {
    stream_.Copy(AddressOf(from), AddressOf(to), bytes);
  }

  // Gives the slabs that have no block in use back to the driver.
  void Trim();
  size_t bytes_reserved();

 private:
  struct Reserved {
    Slab slab;
    size_t bytes;
  };

  // These need the mutex.
  bool Grow(size_t bytes);
  void ReleaseIdleSlabs();
  void AddGap(uint64_t address, size_t bytes);
  void RemoveGap(uint64_t address, size_t bytes);

  const Context& context_;
  Stream& stream_;
  std::mutex mutex_;
  std::map<uint64_t, Reserved> slabs_;  // By address, as are the gaps.
  std::map<uint64_t, size_t> gaps_;
  std::set<std::pair<size_t, uint64_t>> gaps_by_size_;
  size_t bytes_reserved_ = 0;
};

}  // namespace sluice::internal::vulkan
