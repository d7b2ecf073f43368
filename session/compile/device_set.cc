#include "session/compile/device_set.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "core/guard.h"
#include "core/system/machine.h"
#include "core/words.h"
#include "devices/cpu/cpu_devices.h"
#include "placer/devices/tasks.h"
#include "sluice/cluster.h"

namespace sluice {
namespace internal {
namespace {

constexpr int kMaxThreads = 4096;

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
  std::map<std::pair<std::string, std::string>, Device*> by_name;
  for (size_t i = 0; i < set.for_placer_.size(); ++i) {
    by_name[WithinTask(set.for_placer_[i])] =
        i < set.cpus_.size() ? set.cpus_[i].get() : options.devices[i - set.cpus_.size()];
  }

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

}  // namespace internal

absl::StatusOr<std::vector<DeviceInfo>> ListDevices(const SessionOptions& options) {
  using internal::Topology;
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::vector<DeviceInfo>> {
    SLUICE_ASSIGN_OR_RETURN(const int threads, internal::ThreadsFor(options));
    SLUICE_RETURN_IF_ERROR(internal::LocalDevices(options));
    SLUICE_ASSIGN_OR_RETURN(const Topology topology, Topology::OfThisMachine());
    std::vector<DeviceInfo> devices = internal::DescribeCpuDevices(
        topology, internal::CoresOfThisThread(), options.cpu_devices, threads);
    for (const Device* device : options.devices) devices.push_back(device->info());
    return devices;
  });
}

}  // namespace sluice
