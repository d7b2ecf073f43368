#include "session/compile/device_set.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/guard.h"
#include "core/system/machine.h"
#include "core/words.h"
#include "devices/cpu/cpu_devices.h"
#include "devices/gpus.h"
#include "placer/devices/tasks.h"
#include "sluice/cluster.h"

namespace sluice {
namespace internal {
namespace {

constexpr int kMaxThreads = 4096;
constexpr int kMaxGpus = 64;

absl::StatusOr<int> ThreadsFor(const SessionOptions& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    return InvalidArgument(
        "the number of threads is %d, but must be from 1 to %d, or 0 for one on each core",
        options.threads, kMaxThreads);
  }
  return options.threads > 0 ? options.threads : UsableCores();
}

absl::StatusOr<PlacerDevice> ForPlacer(const Device* device) {
  if (device == nullptr) return InvalidArgument("one of the session's devices is null");
  SLUICE_ASSIGN_OR_RETURN(const DeviceName given, DeviceName::ParseShort(device->info().name));
  PlacerDevice result = {.name = DeviceName::Local("CPU", 0),
                         .has_kernel =
                             [device](const TypedNode& node) {
                               return device->kernels().Find(node.op->name, node.attrs) != nullptr;
                             },
                         .info = device->info(),
                         .holds = [device](DType dtype) { return device->Holds(dtype); }};
  for (const DeviceName::Part part : {DeviceName::kType, DeviceName::kIndex}) {
    result.name.parts[part] = given.parts[part];
    if (!given.parts[part].empty() && !result.is_cpu()) continue;
    return InvalidArgument("a device is named %s, but needs a type other than cpu, and a number",
                           Quoted(device->info().name));
  }
  return result;
}

std::pair<std::string, std::string> WithinTask(const PlacerDevice& device) {
  return {device.type(), device.name.parts[DeviceName::kIndex]};
}

}  // namespace

absl::StatusOr<std::vector<PlacerDevice>> LocalDevices(const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(
      std::vector<PlacerDevice> devices,
      CpuDevices(options.cpu_devices,
                 options.kernels != nullptr ? *options.kernels : GlobalKernels()));
  if (options.gpu_devices < 0 || options.gpu_devices > kMaxGpus) {
    return InvalidArgument("the number of GPUs is %d, but must be from 0 to %d",
                           options.gpu_devices, kMaxGpus);
  }
  const auto gpu_has_kernel = [](const TypedNode& node) {
    return GpuKernels().Find(node.op->name, node.attrs) != nullptr;
  };
  for (int i = 0; i < options.gpu_devices; ++i) {
    devices.push_back(
        {.name = DeviceName::Local("GPU", i), .has_kernel = gpu_has_kernel, .holds = GpuHolds});
  }
  for (const Device* device : options.devices) {
    SLUICE_ASSIGN_OR_RETURN(PlacerDevice added, ForPlacer(device));
    if (std::ranges::count(devices, added.name, &PlacerDevice::name) > 0) {
      return InvalidArgument("two devices are named %s", added.name.ToShortString());
    }
    devices.push_back(std::move(added));
  }
  return devices;
}

absl::Span<const std::string> TasksToPlaceOn(const SessionOptions& options) {
  if (options.cluster == nullptr) return {};
  const absl::Span<const std::string> tasks = options.cluster->tasks();
  return options.replicate ? tasks.subspan(options.cluster->rank(), 1) : tasks;
}

absl::StatusOr<DeviceSet> DeviceSet::Start(const SessionOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const int threads, ThreadsFor(options));
  DeviceSet set;
  SLUICE_ASSIGN_OR_RETURN(set.for_placer_, LocalDevices(options));
  SLUICE_ASSIGN_OR_RETURN(set.cpus_,
                          StartCpuDevices(options.cpu_devices, threads, *options.kernels));
  SLUICE_ASSIGN_OR_RETURN(set.gpus_, StartGpus(options.gpu_devices));
  std::map<std::pair<std::string, std::string>, Device*> by_name;
  const auto add_next = [&](const auto& device) {
    PlacerDevice& known = set.for_placer_[by_name.size()];
    if (!known.is_cpu()) known.info = device->info();
    by_name.emplace(WithinTask(known), &*device);
  };
  std::ranges::for_each(set.cpus_, add_next);
  std::ranges::for_each(set.gpus_, add_next);
  std::ranges::for_each(options.devices, add_next);

  SortByPriority(set.for_placer_);
  int rank = 0;
  if (const Cluster* const cluster = options.cluster) {
    rank = options.replicate ? 0 : cluster->rank();
    set.for_placer_ = OnEachTask(set.for_placer_, TasksToPlaceOn(options));
  }
  for (const PlacerDevice& device : set.for_placer_) {
    set.by_number_.push_back(by_name.at(WithinTask(device)));
  }
  set.first_cpu_number_ = FirstCpuOf(set.for_placer_, rank);
  return set;
}

bool DeviceSet::is_own(int number) const {
  return for_placer_[number].is_cpu() ||
         std::ranges::count(gpus_, by_number_[number], &std::shared_ptr<Device>::get) > 0;
}

}  // namespace internal

absl::Status ParseDeviceCounts(absl::string_view list, SessionOptions& options) {
  std::map<std::string, int> counts;
  for (const absl::string_view item : absl::StrSplit(list, ',')) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(item)), absl::MaxSplits(':', 1));
    const auto& [type, number] = parts;
    int count = 0;
    if ((type != "cpu" && type != "gpu") || !absl::SimpleAtoi(number, &count) || count < 1) {
      return InvalidArgument("%s is not cpu:N or gpu:N, where N is how many, and at least 1",
                             internal::Quoted(item));
    }
    if (!counts.emplace(type, count).second) return InvalidArgument("it has %s twice", type);
  }
  options.cpu_devices = std::max(counts["cpu"], 1);
  options.gpu_devices = counts["gpu"];
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DeviceInfo>> ListDevices(const SessionOptions& options) {
  using internal::Topology;
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::vector<DeviceInfo>> {
    SLUICE_ASSIGN_OR_RETURN(const int threads, internal::ThreadsFor(options));
    SLUICE_RETURN_IF_ERROR(internal::LocalDevices(options));
    SLUICE_ASSIGN_OR_RETURN(const Topology topology, Topology::OfThisMachine());
    std::vector<DeviceInfo> devices = internal::DescribeCpuDevices(
        topology, internal::CoresOfThisThread(), options.cpu_devices, threads);
    SLUICE_ASSIGN_OR_RETURN(const auto gpus, internal::DescribeGpus(options.gpu_devices));
    devices.insert(devices.end(), gpus.begin(), gpus.end());
    for (const Device* device : options.devices) devices.push_back(device->info());
    return devices;
  });
}

}  // namespace sluice
