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

std::string DescribeKernel(const TypedNode& node) {
  std::string text = node.op->name;
  const char* separator = " for ";
  for (const auto& [name, value] : node.attrs) {
    std::string shown = name == "format" ? node.attrs.get<std::string>(name) : "";
    if (const auto* dtype = value.get_if<DType>()) shown = DTypeName(*dtype);
    if (!shown.empty()) absl::StrAppend(&text, std::exchange(separator, ", "), name, "=", shown);
  }
  return text;
}

std::string DescribeMissingKernel(const Device& device, const TypedNode& node) {
  const char* verb = " has no ";
  if (device.refuses) verb = device.refuses(node) ? "'s table refuses " : "'s table is silent on ";
  return absl::StrCat(device.name.ToShortString(), verb, DescribeKernel(node));
}

}  // namespace sluice::internal
