#include "devices/vulkan/memory_pool.h"

#include <algorithm>

namespace sluice::internal::vulkan {
namespace {

constexpr size_t kUsualSlab = size_t{64} << 20;

size_t BlockSizeFor(size_t bytes) { return (bytes + 255) / 256 * 256; }

}  // namespace

void* MemoryPool::Allocate(size_t bytes) {
  if (bytes > kLargestBlock) return nullptr;
  bytes = BlockSizeFor(bytes);
  const std::scoped_lock lock(mutex_);
  const auto best_fit = [&] { return gaps_by_size_.lower_bound({bytes, 0}); };
  if (best_fit() == gaps_by_size_.end() && !Grow(std::max(bytes, kUsualSlab))) {
    ReleaseIdleSlabs();
    if (!Grow(bytes)) return nullptr;
  }
  const auto [size, address] = *best_fit();
  RemoveGap(address, size);
  if (size > bytes) AddGap(address + bytes, size - bytes);
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Slabs may be neighbours, but a gap lies within one.
void MemoryPool::Free(void* block, size_t bytes) {
  uint64_t begin = AddressOf(block);
  uint64_t end = begin + BlockSizeFor(bytes);
  const std::scoped_lock lock(mutex_);
  if (const auto after = gaps_.find(end); after != gaps_.end() && !slabs_.contains(end)) {
    end += after->second;
    RemoveGap(after->first, after->second);
  }
  if (const auto next = gaps_.lower_bound(begin); next != gaps_.begin()) {
    const auto [address, size] = *std::prev(next);
    if (address + size == begin && !slabs_.contains(begin)) {
      begin = address;
      RemoveGap(address, size);
    }
  }
  AddGap(begin, end - begin);
}

void MemoryPool::Trim() {
  const std::scoped_lock lock(mutex_);
  ReleaseIdleSlabs();
}

size_t MemoryPool::bytes_reserved() {
  const std::scoped_lock lock(mutex_);
  return bytes_reserved_;
}

// Some drivers grant more than the device has, and fail only when it is used.
bool MemoryPool::Grow(size_t bytes) {
  if (bytes_reserved_ + bytes > context_.gpu().memory_bytes) return false;
  absl::StatusOr<Slab> slab = context_.NewSlab(bytes, Context::Memory::kOnDevice);
  if (!slab.ok()) return false;
  const uint64_t address = slab->address;
  slabs_.emplace(address, Reserved{*std::move(slab), bytes});
  bytes_reserved_ += bytes;
  AddGap(address, bytes);
  return true;
}

void MemoryPool::ReleaseIdleSlabs() {
  stream_.Finish().IgnoreError();  // Each run reports it.
  std::erase_if(slabs_, [&](const auto& entry) {
    const auto& [address, reserved] = entry;
    if (!gaps_by_size_.contains({reserved.bytes, address})) return false;
    RemoveGap(address, reserved.bytes);
    bytes_reserved_ -= reserved.bytes;
    return true;
  });
}

void MemoryPool::AddGap(uint64_t address, size_t bytes) {
  gaps_.emplace(address, bytes);
  gaps_by_size_.emplace(bytes, address);
}

void MemoryPool::RemoveGap(uint64_t address, size_t bytes) {
  gaps_.erase(address);
  gaps_by_size_.erase({bytes, address});
}

}  // namespace sluice::internal::vulkan
