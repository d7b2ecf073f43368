// An open GPU, and the Vulkan objects that are made on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

#include "devices/vulkan/loader.h"

namespace sluice::internal::vulkan {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

// A shader's specialisation constants, in the order of their ids.
using Constants = absl::InlinedVector<uint32_t, 16>;

struct Shader {
  absl::Span<const uint32_t> code;  // SPIR-V, which lasts as long as the process.
  bool is_one_subgroup = false;     // Whether each of its groups must be one full subgroup.
};

// One allocation of memory.
struct Slab {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  VkDeviceAddress address;
  std::byte* mapped;  // Null unless the host can see it.
};

// Safe to use from many threads. What it makes must not outlive it.
class Context {
 public:
  enum class Memory : uint8_t { kOnDevice, kWrittenByHost, kReadByHost };

  static absl::StatusOr<std::unique_ptr<Context>> Open(const PhysicalGpu& gpu);

  const PhysicalGpu& gpu() const { return gpu_; }
  const Api& api() const { return gpu_.api; }
  VkDevice device() const { return device_.get(); }
  // That of every pipeline: a shader gets the address of its arguments as a push constant.
  VkPipelineLayout layout() const { return layout_.get(); }

  absl::StatusOr<Slab> NewSlab(size_t bytes, Memory memory) const;
  // Compiles it on first use.
  absl::StatusOr<VkPipeline> PipelineOf(const Shader& shader, const Constants& constants);

  template <typename Handle, typename Info>
  absl::StatusOr<Owned<Handle>> Make(
      VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
      void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) const {
    Handle handle = VK_NULL_HANDLE;
    const VkResult result = create(device(), &info, nullptr, &handle);
    if (result != VK_SUCCESS) return ToStatus(result);
    return Own(handle, destroy);
  }

 private:
  explicit Context(PhysicalGpu gpu) : gpu_(std::move(gpu)) {}

  template <typename Handle>
  Owned<Handle> Own(Handle handle,
                    void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) const {
    return {handle, [owner = device(), destroy](Handle own) { destroy(owner, own, nullptr); }};
  }
  absl::StatusOr<Owned<VkPipeline>> Compile(const Shader& shader, const Constants& constants) const;

  const PhysicalGpu gpu_;
  Owned<VkDevice> device_;
  Owned<VkPipelineLayout> layout_;
  std::mutex mutex_;
  absl::flat_hash_map<std::pair<const uint32_t*, Constants>, Owned<VkPipeline>> pipelines_;
};

}  // namespace sluice::internal::vulkan
