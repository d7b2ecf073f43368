// Devices: where nodes run, and where their tensors live. See docs/devices.md.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "sluice/dtype.h"

namespace sluice {
namespace internal {
class ThreadPool;
}  // namespace internal

class KernelRegistry;

struct DeviceInfo {
  std::string name;  // A type and a number, such as "cpu:0".
  std::string description = {};
  int64_t memory_bytes = 0;  // 0 if it is not known.
  // For a CPU. Cores and NUMA nodes have the numbers that the operating system gives them.
  int threads = 0;
  std::vector<int> cores = {};
  std::vector<int> numa_nodes = {};
  // For the placer, which makes its own estimate of a speed that is 0.
  double multiply_adds_per_second = 0;
  double bytes_per_second = 0;  // Through its memory.
};

// Reports the end of work that finishes later. It must be called once, and any thread may do so.
using Done = std::function<void(absl::Status)>;

// The memory of a device. Sluice never reads or writes at its addresses, unless it is a CPU's.
// Many threads may call it at once.
class Allocator {
 public:
  virtual ~Allocator() = default;

  // Null if there is not that much memory.
  virtual void* Allocate(size_t bytes) = 0;
  virtual void Free(void* block, size_t bytes) = 0;
  // From one block to another, before it returns. Variables need it, and a task of the device may
  // be the caller.
  virtual void Copy(const void* from, void* to, size_t bytes) = 0;
};

// Derive from this to add a device, and list it in SessionOptions::devices. Many threads may call
// it at once.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  // A node can be placed here if one of these fits it.
  virtual const KernelRegistry& kernels() const = 0;
  virtual Allocator& allocator() = 0;

  // Whether its memory takes tensors of this dtype of numbers or bools. Its kernels find all other
  // tensors in the host's memory, and leave them there.
  virtual bool Holds(DType /*dtype*/) const { return true; }

  // Runs `task` on one of the device's threads. Its kernels are called from such tasks.
  virtual void Schedule(std::function<void()> task) = 0;

  // These copy between the host's memory and the device's. Both stay valid until `done`.
  virtual void Upload(const void* from, void* to, size_t bytes, Done done) = 0;
  virtual void Download(const void* from, void* to, size_t bytes, Done done) = 0;

  // For a device whose kernels put their work in a queue and return. Waits until the queue is
  // empty, and returns how long the device has worked since the last call. Each run calls it at its
  // end, and a traced run after each node.
  virtual absl::StatusOr<std::chrono::nanoseconds> Finish() { return std::chrono::nanoseconds(0); }

  // For Sluice's own CPU devices, and null for any other.
  virtual const internal::ThreadPool* thread_pool() const { return nullptr; }
};

// Adds the kernels that suit any device, since they touch no element: those of constants,
// identities, reshapes, shapes and control flow, and those that declare, read and assign variables.
void AddDeviceIndependentKernels(KernelRegistry& kernels);

// What this process may use of the machine, given its affinity and its cgroup.
int UsableCores();
int64_t UsableMemory();  // In bytes.
// The most that SessionOptions::gpu_devices may be.
int UsableGpus();

}  // namespace sluice
