// The list of devices, for people and as JSON.

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "inspect/json.h"
#include "inspect/table.h"
#include "sluice/support.h"

namespace sluice {
namespace internal {
namespace {

// "0-3,8", as taskset takes them.
std::string AsRanges(absl::Span<const int> numbers) {
  std::string text;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    absl::StrAppend(&text, first > 0 ? "," : "", numbers[first]);
    if (last > first) absl::StrAppend(&text, "-", numbers[last]);
  }
  return text;
}

std::string DevicesToText(absl::Span<const DeviceInfo> devices) {
  Table table({"device", ">threads", "cores", "NUMA nodes", ">memory", "description"});
  for (const DeviceInfo& device : devices) {
    const auto bytes = static_cast<double>(device.memory_bytes);
    table.AddRow({device.name, device.threads > 0 ? absl::StrCat(device.threads) : "",
                  AsRanges(device.cores), AsRanges(device.numa_nodes),
                  bytes > 0 ? FormatBytes({bytes}) : "", device.description});
  }
  return table.ToString();
}

// The layout is a promise: see docs/cli.md.
std::string DevicesToJson(absl::Span<const DeviceInfo> devices) {
  Json list = Json::array();
  for (const DeviceInfo& device : devices) {
    list.push_back({{"name", device.name},
                    {"description", device.description},
                    {"memory_bytes", device.memory_bytes},
                    {"threads", device.threads},
                    {"cores", device.cores},
                    {"numa_nodes", device.numa_nodes}});
  }
  return JsonText({{"devices", list}}) + "\n";
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::string> PrintDevices(absl::Span<const DeviceInfo> devices,
                                         DevicesReport report) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    return report == DevicesReport::kJson ? internal::DevicesToJson(devices)
                                          : internal::DevicesToText(devices);
  });
}

}  // namespace sluice
