#include "devices/vulkan/context.h"

#include <optional>

#include "sluice/status.h"

namespace sluice::internal::vulkan {
namespace {

// Vulkan lists the types of memory so that the first with some flags has no needless others.
std::optional<uint32_t> FindMemoryType(const PhysicalGpu& gpu, uint32_t allowed,
                                       VkMemoryPropertyFlags flags) {
  for (uint32_t type = 0; type < gpu.memory.memoryTypeCount; ++type) {
    const bool fits = (gpu.memory.memoryTypes[type].propertyFlags & flags) == flags;
    if (fits && ((allowed >> type) & 1U) != 0) return type;
  }
  return std::nullopt;
}

std::optional<uint32_t> MemoryTypeFor(const PhysicalGpu& gpu, uint32_t allowed,
                                      Context::Memory memory) {
  constexpr VkMemoryPropertyFlags kShared =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (memory == Context::Memory::kOnDevice) {
    return FindMemoryType(gpu, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  }
  // The host reads uncached memory very slowly.
  const auto cached = FindMemoryType(gpu, allowed, kShared | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  if (cached && memory == Context::Memory::kReadByHost) return cached;
  return FindMemoryType(gpu, allowed, kShared);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Context>> Context::Open(const PhysicalGpu& gpu) {
  const float priority = 1;
  auto queue = Blank<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = gpu.queue_family;
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  const Features features;
  auto info = Blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  info.pNext = &features.base;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  VkDevice device = VK_NULL_HANDLE;
  SLUICE_RETURN_IF_ERROR(ToStatus(gpu.api.CreateDevice(gpu.handle, &info, nullptr, &device)));
  std::unique_ptr<Context> context(new Context(gpu));
  context->device_ = {device,
                      [destroy = gpu.api.DestroyDevice](VkDevice own) { destroy(own, nullptr); }};

  const VkPushConstantRange arguments = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(VkDeviceAddress)};
  auto layout = Blank<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  layout.pushConstantRangeCount = 1;
  layout.pPushConstantRanges = &arguments;
  SLUICE_ASSIGN_OR_RETURN(context->layout_, context->Make(gpu.api.CreatePipelineLayout,
                                                          gpu.api.DestroyPipelineLayout, layout));
  return context;
}

absl::StatusOr<Slab> Context::NewSlab(size_t bytes, Memory memory) const {
  Slab slab = {};
  auto buffer = Blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  buffer.size = bytes;
  buffer.usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  SLUICE_ASSIGN_OR_RETURN(slab.buffer, Make(api().CreateBuffer, api().DestroyBuffer, buffer));
  VkMemoryRequirements needs;
  api().GetBufferMemoryRequirements(device(), slab.buffer.get(), &needs);
  const std::optional<uint32_t> type = MemoryTypeFor(gpu_, needs.memoryTypeBits, memory);
  if (!type) return absl::InternalError("it lacks a type of memory that Vulkan requires");

  auto flags = Blank<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags,
                                           needs.size, *type};
  SLUICE_ASSIGN_OR_RETURN(slab.memory, Make(api().AllocateMemory, api().FreeMemory, allocation));
  SLUICE_RETURN_IF_ERROR(
      ToStatus(api().BindBufferMemory(device(), slab.buffer.get(), slab.memory.get(), 0)));
  const VkBufferDeviceAddressInfo whole = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                           slab.buffer.get()};
  slab.address = api().GetBufferDeviceAddress(device(), &whole);
  if (memory == Memory::kOnDevice) return slab;
  void* mapped = nullptr;
  SLUICE_RETURN_IF_ERROR(
      ToStatus(api().MapMemory(device(), slab.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped)));
  slab.mapped = static_cast<std::byte*>(mapped);
  return slab;
}

absl::StatusOr<VkPipeline> Context::PipelineOf(const Shader& shader, const Constants& constants) {
  const std::scoped_lock lock(mutex_);
  Owned<VkPipeline>& pipeline = pipelines_[{shader.code.data(), constants}];
  if (pipeline == nullptr) {
    SLUICE_ASSIGN_OR_RETURN(pipeline, Compile(shader, constants));
  }
  return pipeline.get();
}

absl::StatusOr<Owned<VkPipeline>> Context::Compile(const Shader& shader,
                                                   const Constants& constants) const {
  constexpr uint32_t kWord = sizeof(uint32_t);
  auto code = Blank<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  code.codeSize = shader.code.size() * kWord;
  code.pCode = shader.code.data();
  SLUICE_ASSIGN_OR_RETURN(const Owned<VkShaderModule> module,
                          Make(api().CreateShaderModule, api().DestroyShaderModule, code));

  const auto count = static_cast<uint32_t>(constants.size());
  std::vector<VkSpecializationMapEntry> entries(count);
  for (uint32_t id = 0; id < count; ++id) entries[id] = {id, id * kWord, kWord};
  const VkSpecializationInfo values = {count, entries.data(), count * kWord, constants.data()};
  auto info = Blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
  info.layout = layout();
  info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                nullptr,
                0,
                VK_SHADER_STAGE_COMPUTE_BIT,
                module.get(),
                "main",
                &values};
  if (shader.is_one_subgroup) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  SLUICE_RETURN_IF_ERROR(ToStatus(
      api().CreateComputePipelines(device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline)));
  return Own(pipeline, api().DestroyPipeline);
}

}  // namespace sluice::internal::vulkan
