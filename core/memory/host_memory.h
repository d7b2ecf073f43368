// The memory behind the host's tensors. Freed blocks are kept by size class, so that a step that
// repeats takes nothing from the system: small ones by each thread, and large ones by NUMA node.
//
// A page lies on the node of the thread that first touches it. So it is enough that the threads of
// a device are bound to its cores, and that a large block goes back to the pool that it came from.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "sluice/device.h"

namespace sluice::internal {

class HostMemory final : public Allocator {
 public:
  // While it lives, this thread's new tensors come from `memory`.
  class Scope {
   public:
    explicit Scope(HostMemory& memory) : outer_(std::exchange(of_this_thread, &memory)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { of_this_thread = outer_; }

   private:
    HostMemory* const outer_;
  };

  // These are never destroyed, since a tensor may outlive its session.
  static HostMemory& OfNode(int numa_node);
  static HostMemory& current() { return of_this_thread != nullptr ? *of_this_thread : OfNode(0); }

  HostMemory();
  ~HostMemory() override;

  // Any thread may free a block.
  void* Allocate(size_t bytes) override;
  void Free(void* block, size_t bytes) override;
  void Copy(const void* from, void* to, size_t bytes) override;

 private:
  class LargeBlocks;

  static inline constinit thread_local HostMemory* of_this_thread = nullptr;

  void* AllocateAnew(size_t bytes);

  const std::unique_ptr<LargeBlocks> large_blocks_;
};

}  // namespace sluice::internal
