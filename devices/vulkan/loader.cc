#include "devices/vulkan/loader.h"

#include <dlfcn.h>

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal::vulkan {
namespace {

// Calls one of the functions that first count their items, and then list them.
template <typename Item, typename List>
std::vector<Item> Enumerate(const List& list) {
  uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

bool FindQueueFamily(PhysicalGpu& gpu) {
  const auto families = Enumerate<VkQueueFamilyProperties>([&](uint32_t* count, auto items) {
    gpu.api.GetPhysicalDeviceQueueFamilyProperties(gpu.handle, count, items);
  });
  const auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties& own) {
    return (own.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && own.timestampValidBits > 0;
  });
  if (family == families.end()) return false;
  gpu.queue_family = family - families.begin();
  gpu.timestamp_mask = UINT64_MAX >> (64 - family->timestampValidBits);
  return true;
}

// Completes the description of a GPU with Vulkan 1.3. Returns the first thing that it lacks.
const char* Examine(PhysicalGpu& gpu) {
  auto of_1_2 = Blank<VkPhysicalDeviceVulkan12Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  auto of_1_1 = Blank<VkPhysicalDeviceVulkan11Properties>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  auto base = Blank<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  base.pNext = &of_1_1;
  of_1_1.pNext = &of_1_2;
  gpu.api.GetPhysicalDeviceProperties2(gpu.handle, &base);
  gpu.subgroup_size = of_1_1.subgroupSize;
  gpu.nanoseconds_per_tick = base.properties.limits.timestampPeriod;

  gpu.api.GetPhysicalDeviceMemoryProperties(gpu.handle, &gpu.memory);
  for (const VkMemoryHeap& heap : absl::Span(gpu.memory.memoryHeaps, gpu.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    gpu.memory_bytes = std::max(gpu.memory_bytes, heap.size);
  }

  Features features;
  gpu.api.GetPhysicalDeviceFeatures2(gpu.handle, &features.base);
  for (const auto& [has, what] : std::initializer_list<std::pair<uint32_t, const char*>>{
           {features.base.features.shaderInt64, "64-bit integers"},
           {features.of_1_2.shaderInt8 & features.of_1_2.storageBuffer8BitAccess, "8-bit integers"},
           {of_1_2.shaderSignedZeroInfNanPreserveFloat32, "infinities and NaN"},
           {of_1_1.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT,
            "sums over a subgroup"},
           {base.properties.limits.maxComputeWorkGroupInvocations / 256, "groups of 256 threads"},
       }) {
    if (has == 0) return what;
  }
  return FindQueueFamily(gpu) ? "" : "a compute queue with timestamps";
}

PhysicalGpu Describe(const Api& api, VkPhysicalDevice handle) {
  auto base = Blank<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  api.GetPhysicalDeviceProperties2(handle, &base);
  PhysicalGpu gpu = {api, handle, base.properties.deviceName, base.properties.deviceType};
  gpu.lacks = base.properties.apiVersion < VK_API_VERSION_1_3 ? "Vulkan 1.3" : Examine(gpu);
  return gpu;
}

absl::StatusOr<std::vector<PhysicalGpu>> FindAllGpus() {
  void* const library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return FailedPrecondition("Vulkan's loader, libvulkan.so.1, is not installed");
  }
  const auto find =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
  auto application = Blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.pEngineName = "Sluice";
  application.apiVersion = VK_API_VERSION_1_3;
  auto info = Blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  static VkInstance instance = VK_NULL_HANDLE;  // It lasts as long as the process.
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  SLUICE_RETURN_IF_ERROR(ToStatus(create(&info, nullptr, &instance)));

  Api api{};
#define SLUICE_FIND(name) api.name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  SLUICE_VULKAN_FUNCTIONS(SLUICE_FIND)
#undef SLUICE_FIND
  std::vector<PhysicalGpu> gpus;
  for (VkPhysicalDevice handle : Enumerate<VkPhysicalDevice>([&](uint32_t* count, auto items) {
         if (api.EnumeratePhysicalDevices(instance, count, items) < 0) *count = 0;
       })) {
    gpus.push_back(Describe(api, handle));
  }
  std::ranges::stable_partition(gpus, [](const PhysicalGpu& gpu) {
    return gpu.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  });
  return gpus;
}

// Empty if it is not passed over.
std::string WhyPassedOver(const PhysicalGpu& gpu, const std::string& wanted) {
  if (!absl::StrContains(absl::AsciiStrToLower(gpu.name), absl::AsciiStrToLower(wanted))) {
    return absl::StrCat("does not match SLUICE_GPU, which is ", Quoted(wanted));
  }
  if (!gpu.lacks.empty()) return "lacks " + gpu.lacks;
  if (gpu.type != VK_PHYSICAL_DEVICE_TYPE_CPU || !wanted.empty()) return "";
  return "is a software renderer, which is used only if SLUICE_GPU has a part of its name";
}

}  // namespace

absl::Status ToStatus(VkResult result) {
  switch (result) {
    case VK_SUCCESS:
      return absl::OkStatus();
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return absl::ResourceExhaustedError("Vulkan is out of memory");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return FailedPrecondition("no Vulkan driver is installed");
    case VK_ERROR_DEVICE_LOST:
      return absl::UnavailableError(
          "the device was lost, with the values that it held. Its driver may have reset it. Start "
          "the program again, from a checkpoint if it has one.");
    default:
      return absl::InternalError(absl::StrCat("Vulkan failed with VkResult ", result));
  }
}

Features::Features()
    : base(Blank<decltype(base)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)),
      of_1_2(Blank<decltype(of_1_2)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)),
      of_1_3(Blank<decltype(of_1_3)>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)) {
  base.pNext = &of_1_2;
  of_1_2.pNext = &of_1_3;
  base.features.shaderInt64 = VK_TRUE;
  of_1_2.shaderInt8 = of_1_2.storageBuffer8BitAccess = of_1_2.bufferDeviceAddress = VK_TRUE;
  of_1_3.computeFullSubgroups = VK_TRUE;
}

absl::StatusOr<std::vector<PhysicalGpu>> ChooseGpus(const std::string& wanted, int least) {
  static const auto& all = *new absl::StatusOr(FindAllGpus());
  std::vector<PhysicalGpu> chosen;
  std::string reasons = all.ok() ? "" : absl::StrCat(": ", all.status().message());
  for (const PhysicalGpu& gpu : all.value_or(std::vector<PhysicalGpu>())) {
    const std::string why = WhyPassedOver(gpu, wanted);
    if (why.empty()) chosen.push_back(gpu);
    if (!why.empty()) absl::StrAppend(&reasons, ". ", Quoted(gpu.name), " ", why);
  }
  if (std::ssize(chosen) >= least) return chosen;
  return FailedPrecondition(
      "gpu:%d is asked for, but %s%s", chosen.size(),
      chosen.empty() ? "no GPU was found" : "there is only " + CountOf(std::ssize(chosen), "GPU"),
      reasons);
}

}  // namespace sluice::internal::vulkan
