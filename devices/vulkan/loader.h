// Vulkan's functions, and the GPUs that they find. The loader is opened on first use, so programs
// start without it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <vulkan/vulkan_core.h>

namespace sluice::internal::vulkan {

// clang-format off
#define SLUICE_VULKAN_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) \
  X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) \
  X(CreateComputePipelines) X(CreateDevice) X(CreateFence) X(CreatePipelineLayout) \
  X(CreateQueryPool) X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDevice) \
  X(DestroyFence) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyQueryPool) \
  X(DestroyShaderModule) X(DeviceWaitIdle) X(EndCommandBuffer) X(EnumeratePhysicalDevices) \
  X(FreeCommandBuffers) X(FreeMemory) X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) \
  X(GetDeviceQueue) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties) \
  X(GetQueryPoolResults) X(MapMemory) X(QueueSubmit) X(ResetFences) X(WaitForFences)
// clang-format on

struct Api {
#define SLUICE_DECLARE(name) PFN_vk##name name;  // NOLINT(readability-identifier-naming)
  SLUICE_VULKAN_FUNCTIONS(SLUICE_DECLARE)
#undef SLUICE_DECLARE
};

// One of Vulkan's structures, with zeros in all fields but that of its type.
template <typename Structure>
Structure Blank(VkStructureType type) {
  Structure structure{};  // NOLINT(bugprone-invalid-enum-default-initialization)
  structure.sType = type;
  return structure;
}

absl::Status ToStatus(VkResult result);

// Those that the shaders need, as the chain of structures that Vulkan takes.
struct Features {
  Features();
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  VkPhysicalDeviceFeatures2 base;
  VkPhysicalDeviceVulkan12Features of_1_2;
  VkPhysicalDeviceVulkan13Features of_1_3;
};

struct PhysicalGpu {
  Api api;
  VkPhysicalDevice handle;
  std::string name;
  VkPhysicalDeviceType type;
  std::string lacks = {};  // What it would need to be of use.
  uint32_t queue_family = 0;
  uint32_t subgroup_size = 0;
  uint64_t timestamp_mask = 0;
  double nanoseconds_per_tick = 0;
  uint64_t memory_bytes = 0;
  VkPhysicalDeviceMemoryProperties memory = {};
};

// gpu:0, gpu:1 and so on: those with `wanted` in their names, in any case, or if that is empty all
// but software renderers. Discrete ones come first. Fewer than `least` are an error that says why.
absl::StatusOr<std::vector<PhysicalGpu>> ChooseGpus(const std::string& wanted, int least);

}  // namespace sluice::internal::vulkan
