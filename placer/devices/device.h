// What the placer knows of a device.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "placer/devices/device_name.h"
#include "sluice/device.h"
#include "sluice/kernel.h"

namespace sluice::internal {

inline constexpr int kMaxCpuDevices = 1024;

struct PlacerDevice {
  const std::string& type() const { return name.parts[DeviceName::kType]; }
  bool is_cpu() const { return type() == "CPU"; }
  bool CanRun(const TypedNode& node) const {
    return has_kernel(node) && !barred.contains(node.name);
  }
  // Whether a tensor at this port of one of its nodes is in a memory other than the host's.
  bool Keeps(const Port& port) const {
    return !is_cpu() && !port.arg->is_on_host && (!holds || holds(port.dtype));
  }

  DeviceName name;
  std::function<bool(const TypedNode&)> has_kernel;
  int rank = 0;  // Of its task, in a cluster.
  // Set if it is known from a table that leaves ops out. Of a node that it has no kernel for, tells
  // whether the table says so.
  std::function<bool(const TypedNode&)> refuses = {};
  // An accelerator's memory and speeds, as far as they are known.
  DeviceInfo info = {};
  // Whether an accelerator keeps tensors of a dtype in its own memory. If not set, it keeps all.
  std::function<bool(DType)> holds = {};
  // Whether its kernels are known only from the nodes that a log shows on it.
  bool is_from_log = false;
  bool is_profile = false;
  // Nodes that it has a kernel for but may not take, each with the kernel that it lacks.
  absl::flat_hash_map<std::string, std::string> barred = {};
};

// cpu:0 to cpu:<count - 1>. `kernels` must outlive them.
absl::StatusOr<std::vector<PlacerDevice>> CpuDevices(int count, const KernelRegistry& kernels);

// The order in which the placer wants them: GPUs, other accelerators, then CPUs, each by index.
void SortByPriority(std::vector<PlacerDevice>& devices);

// The position of cpu:0 of a task.
int FirstCpuOf(absl::Span<const PlacerDevice> devices, int rank);

// "Add for T=int64".
std::string DescribeKernel(const TypedNode& node);
// "gpu:0 has no Add for T=int64".
std::string DescribeMissingKernel(const PlacerDevice& device, const TypedNode& node);

}  // namespace sluice::internal
