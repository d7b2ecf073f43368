// What the placer knows of a device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/typed/typed_graph.h"
#include "placer/devices/device_name.h"
#include "sluice/kernel.h"

namespace sluice::internal {

inline constexpr int kMaxCpuDevices = 1024;

struct Device {
  const std::string& type() const { return name.parts[DeviceName::kType]; }
  bool is_cpu() const { return type() == "CPU"; }

  DeviceName name;
  std::function<bool(const TypedNode&)> has_kernel;
  int rank = 0;  // Of its task, in a cluster.
  // Set if it is known from a table that leaves ops out. Of a node that it has no kernel for, tells
  // whether the table says so.
  std::function<bool(const TypedNode&)> refuses = {};
};

// cpu:0 to cpu:<count - 1>. `kernels` must outlive them.
absl::StatusOr<std::vector<Device>> CpuDevices(int count, const KernelRegistry& kernels);

// The order in which the placer wants them: GPUs, other accelerators, then CPUs, each by index.
void SortByPriority(std::vector<Device>& devices);

// "Add for T=int64".
std::string DescribeKernel(const TypedNode& node);
// "gpu:0 has no Add for T=int64".
std::string DescribeMissingKernel(const Device& device, const TypedNode& node);

}  // namespace sluice::internal
