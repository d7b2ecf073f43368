#include "placer/devices/device.h"

#include <algorithm>
#include <tuple>

#include <absl/strings/str_cat.h>

namespace sluice::internal {

absl::StatusOr<std::vector<PlacerDevice>> CpuDevices(int count, const KernelRegistry& kernels) {
  if (count < 1 || count > kMaxCpuDevices) {
    return InvalidArgument("the number of CPU devices is %d, but must be from 1 to %d", count,
                           kMaxCpuDevices);
  }
  const auto has_kernel = [&kernels](const TypedNode& node) {
    return kernels.Find(node.op->name, node.attrs) != nullptr;
  };
  std::vector<PlacerDevice> devices;
  devices.reserve(count);
  for (int i = 0; i < count; ++i) devices.push_back({DeviceName::Local("CPU", i), has_kernel});
  return devices;
}

void SortByPriority(std::vector<PlacerDevice>& devices) {
  std::ranges::sort(devices, {}, [](const PlacerDevice& device) {
    const std::string& index = device.name.parts[DeviceName::kIndex];
    return std::tuple(device.is_cpu(), device.type() != "GPU", device.type(), index.size(), index);
  });
}

int FirstCpuOf(absl::Span<const PlacerDevice> devices, int rank) {
  const auto is_it = [&](const PlacerDevice& device) {
    return device.rank == rank && device.is_cpu();
  };
  return static_cast<int>(std::ranges::find_if(devices, is_it) - devices.begin());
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

std::string DescribeMissingKernel(const PlacerDevice& device, const TypedNode& node) {
  if (const auto barred = device.barred.find(node.name); barred != device.barred.end()) {
    return absl::StrCat(device.name.ToShortString(), " has no ", barred->second);
  }
  const char* verb = " has no ";
  if (device.is_from_log) verb = "'s log shows no ";
  if (device.refuses) verb = device.refuses(node) ? "'s table refuses " : "'s table is silent on ";
  return absl::StrCat(device.name.ToShortString(), verb, DescribeKernel(node));
}

}  // namespace sluice::internal
