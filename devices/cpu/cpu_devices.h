// The devices cpu:0 to cpu:N-1, among which the cores and the threads are divided.
#pragma once

#include <memory>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "devices/cpu/topology.h"
#include "sluice/device.h"

namespace sluice::internal {

// Each device has threads in proportion to its cores. With more devices than threads, device i
// shares those of device i - threads. `count` and `threads` are positive.
std::vector<DeviceInfo> DescribeCpuDevices(const Topology& topology, absl::Span<const int> cores,
                                           int count, int threads);

// For the cores that this thread may use. `kernels` must outlive the devices.
absl::StatusOr<std::vector<std::unique_ptr<Device>>> StartCpuDevices(int count, int threads,
                                                                     const KernelRegistry& kernels);

}  // namespace sluice::internal
