// Making the kernels of a session's nodes.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "core/state/archive.h"
#include "session/compile/device_set.h"
#include "session/compile/partition.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// A stateful node gets the same kernel each time. Safe to use from many threads.
class KernelMaker {
 public:
  using States = std::map<std::string, std::string>;  // Those of Resumable kernels, by node.

  KernelMaker(const DeviceSet& devices, VariableStore& variables)
      : devices_(devices), variables_(variables) {}

  const DeviceSet& devices() const { return devices_; }

  bool HasKernel(const OpDef& op, const Attrs& attrs, int device) const {
    return devices_[device].kernels().Find(op.name, attrs) != nullptr;
  }
  bool IsBuiltIn(const TypedNode& node, int device) const;

  // Not for a transfer.
  absl::StatusOr<std::shared_ptr<const Kernel>> Make(const TypedNode& node, int device,
                                                     absl::Span<const Tensor> constant_inputs = {});
  // Makes those that are missing, and fills in the constants that a file gave in compact form.
  absl::Status Complete(PartitionedGraph& graph);
  // Gives each node that has a constant matrix among its inputs a kernel that knows so.
  absl::Status PrepareFromConstants(PartitionedGraph& graph);

  absl::StatusOr<States> SaveStates();
  // A kernel that is made later gets its state then.
  absl::Status LoadStates(States states);

 private:
  std::vector<std::pair<std::string, const Resumable*>> ResumableKernels();
  const KernelFactory* Find(const TypedNode& node, int device) const {
    return devices_[device].kernels().Find(node.op->name, node.attrs);
  }

  const DeviceSet& devices_;
  VariableStore& variables_;
  std::mutex mutex_;
  // By node and accelerator, since saving runs on a CPU what a run may have placed elsewhere.
  absl::flat_hash_map<std::pair<std::string, const Device*>, std::shared_ptr<const Kernel>>
      stateful_;
  States states_to_load_;
};

}  // namespace sluice::internal
