#include "core/memory/system_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "core/system/machine.h"
#include "sluice/device.h"

namespace sluice::internal {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
// Asking the system costs about as much as touching a few pages does.
constexpr size_t kBytesPerInquiry = size_t{4} << 20;
// This share of the limit is left for the program's code and for kernels' working space.
constexpr int64_t kSpareShare = 16;

constinit std::atomic<size_t> bytes_in_blocks = 0;
constinit std::atomic<size_t> bytes_since_inquiry = 0;

bool HasRoomFor(size_t bytes) {
  if (bytes < kBytesPerInquiry && bytes_since_inquiry.fetch_add(bytes) + bytes < kBytesPerInquiry) {
    return true;
  }
  // The system does not count a block until it is touched, and the blocks are not all that there
  // is.
  const size_t in_use = std::max<size_t>(bytes_in_blocks, AnonymousMemoryInUse());
  const size_t limit = UsableMemory() - (UsableMemory() / kSpareShare);
  if (bytes > limit || in_use > limit - bytes) return false;
  bytes_since_inquiry = 0;
  return true;
}

}  // namespace

void* AllocateFromSystem(size_t bytes) {
  const bool is_huge = bytes >= 2 * kHugePage;
  void* block = nullptr;
  if (!HasRoomFor(bytes) ||
      posix_memalign(&block, is_huge ? kHugePage : kBlockAlignment, bytes) != 0) {
    return nullptr;
  }
  bytes_in_blocks += bytes;
  // Random rows of a large table miss the TLB on every access with 4 KiB pages.
  if (is_huge) madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void FreeToSystem(void* block, size_t bytes) {
  std::free(block);
  bytes_in_blocks -= bytes;
}

size_t BytesTakenFromSystem() { return bytes_in_blocks; }

}  // namespace sluice::internal
