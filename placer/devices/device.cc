#include "placer/devices/device.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/str_cat.h>

namespace sluice::internal {

absl::StatusOr<std::vector<Device>> CpuDevices(int count, const KernelRegistry& kernels) {
  if (count < 1 || count > kMaxCpuDevices) {
    return InvalidArgument("the number of CPU devices is %d, but must be from 1 to %d", count,
                           kMaxCpuDevices);
  }
  const auto has_kernel = [&kernels](const TypedNode& node) {
    return kernels.Find(node.op->name, node.attrs) != nullptr;
  };
  std::vector<Device> devices;
  devices.reserve(count);
  for (int i = 0; i < count; ++i) devices.push_back({DeviceName::Local("CPU", i), has_kernel});
  return devices;
}

void SortByPriority(std::vector<Device>& devices) {
  std::ranges::sort(devices, {}, [](const Device& device) {
    const std::string& index = device.name.parts[DeviceName::kIndex];
    return std::tuple(device.is_cpu(), device.type() != "GPU", device.type(), index.size(), index);
  });
}

std::string DescribeMissingKernel(const Device& device, const TypedNode& node) {
  std::string text = absl::StrCat(device.name.ToShortString(), " has no ", node.op->name);
  const char* separator = " for ";
  for (const auto& [name, value] : node.attrs) {
    if (const auto* dtype = value.get_if<DType>()) {
      absl::StrAppend(&text, std::exchange(separator, ", "), name, "=", DTypeName(*dtype));
    }
  }
  return text;
}

}  // namespace sluice::internal
