// Making the kernels of a session's nodes.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "session/partition.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// Kernels that have been told of constant matrices, which they may have packed, for programs to
// share.
struct PreparedKernel {
  std::vector<Tensor> constants;  // Held, since their addresses are in the key.
  std::shared_ptr<const Kernel> kernel;
};
using PreparedKernels = absl::flat_hash_map<std::string, PreparedKernel>;

// A stateful node gets the same kernel each time. Safe to use from many threads.
class KernelMaker {
 public:
  KernelMaker(const KernelRegistry& registry, VariableStore& variables)
      : registry_(registry), variables_(variables) {}

  bool HasKernel(const TypedNode& node) const {
    return registry_.Find(node.op->name, node.attrs) != nullptr;
  }
  absl::StatusOr<std::shared_ptr<const Kernel>> Make(const TypedNode& node,
                                                     absl::Span<const Tensor> constant_inputs = {});
  // Makes those that are missing. With `prepared`, a node that has a constant matrix among its
  // inputs gets a kernel that knows so.
  absl::Status Complete(TypedGraph& graph, Kernels& kernels, PreparedKernels* prepared = nullptr);

 private:
  absl::StatusOr<std::shared_ptr<const Kernel>> MakePrepared(const TypedNode& node,
                                                             std::vector<Tensor> constants,
                                                             PreparedKernels& prepared);

  const KernelRegistry& registry_;
  VariableStore& variables_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Kernel>> stateful_;  // By node.
};

}  // namespace sluice::internal
