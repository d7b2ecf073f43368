#include "session/compile/kernel_maker.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/graph/attrs_identity.h"
#include "core/guard.h"
#include "core/registry/built_in_kernels.h"
#include "core/wire/compact_tensor.h"
#include "core/words.h"
#include "session/compile/transfer_kernels.h"

namespace sluice::internal {

bool KernelMaker::IsBuiltIn(const TypedNode& node, int device) const {
  if (IsTransfer(node)) return true;
  const KernelFactory* const factory = Find(node, device);
  return factory != nullptr && KernelRegistryAccess::IsBuiltIn(*factory);
}

absl::StatusOr<std::shared_ptr<const Kernel>> KernelMaker::Make(
    const TypedNode& node, int device, absl::Span<const Tensor> constant_inputs) {
  Device* const accelerator =
      devices_[device].thread_pool() == nullptr ? &devices_[device] : nullptr;
  std::unique_lock lock(mutex_, std::defer_lock);
  if (node.op->is_stateful) {
    lock.lock();
    const auto found = stateful_.find(std::pair(node.name, accelerator));
    if (found != stateful_.end()) return found->second;
  }
  const KernelFactory* const factory = Find(node, device);
  if (factory == nullptr) return Unimplemented("no kernel fits its dtypes");
  const KernelSetup setup = {node.name, node.attrs, variables_, constant_inputs, accelerator};
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<const Kernel> kernel,
                          CatchExceptions([&] { return (*factory)(setup); }));
  if (kernel == nullptr) return absl::InternalError("its kernel factory returned null");
  if (!node.op->is_stateful) return kernel;
  if (const auto* resumable = dynamic_cast<const Resumable*>(kernel.get())) {
    if (const auto state = states_to_load_.find(node.name); state != states_to_load_.end()) {
      SLUICE_RETURN_IF_ERROR(resumable->LoadState(state->second));
      states_to_load_.erase(state);
    }
  }
  stateful_.emplace(std::pair(node.name, accelerator), kernel);
  return kernel;
}

// They are used without the lock, since one may wait for a thread that makes a kernel.
std::vector<std::pair<std::string, const Resumable*>> KernelMaker::ResumableKernels() {
  std::vector<std::pair<std::string, const Resumable*>> kernels;
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, kernel] : stateful_) {
    const auto* const resumable = dynamic_cast<const Resumable*>(kernel.get());
    if (resumable != nullptr) kernels.emplace_back(key.first, resumable);
  }
  return kernels;
}

absl::StatusOr<KernelMaker::States> KernelMaker::SaveStates() {
  States states;
  for (const auto& [node, kernel] : ResumableKernels()) {
    SLUICE_ASSIGN_OR_RETURN(std::string state,
                            WithContext("node " + Quoted(node), kernel->SaveState()));
    if (!state.empty()) states[node] = std::move(state);
  }
  const std::scoped_lock lock(mutex_);
  states.insert(states_to_load_.begin(), states_to_load_.end());
  return states;
}

absl::Status KernelMaker::LoadStates(States states) {
  for (const auto& [node, kernel] : ResumableKernels()) {
    const auto state = states.extract(node);
    if (state)
      SLUICE_RETURN_IF_ERROR(
          WithContext("node " + Quoted(node), kernel->LoadState(state.mapped())));
  }
  const std::scoped_lock lock(mutex_);
  states_to_load_ = std::move(states);
  return absl::OkStatus();
}

absl::Status KernelMaker::Complete(PartitionedGraph& graph) {
  graph.kernels.resize(graph.graph.nodes.size());
  // By op, attrs and device. A stateless kernel of Sluice's own depends on nothing else.
  absl::flat_hash_map<std::tuple<const OpDef*, const void*, int>, size_t> first_alike;
  for (size_t id = graph.graph.num_feeds; id < graph.kernels.size(); ++id) {
    TypedNode& node = graph.graph.nodes[id];
    if (const absl::Status status = ExpandCompactTensors(node.attrs); !status.ok()) {
      return WithContext(node.Describe(), status);
    }
    if (graph.kernels[id] != nullptr) continue;
    const int device = graph.device_of[id];
    if (IsTransfer(node)) {
      const int source = node.inputs.empty() ? device : graph.device_of[node.inputs[0].node];
      graph.kernels[id] = MakeTransferKernel(node, devices_[source], devices_[device]);
      continue;
    }
    const std::tuple key(node.op, IdentityOf(node.attrs), device);
    if (const auto alike = first_alike.find(key); alike != first_alike.end()) {
      graph.kernels[id] = graph.kernels[alike->second];
      continue;
    }
    auto kernel = Make(node, device);
    if (!kernel.ok()) return WithContext(node.Describe(), kernel.status());
    if (!node.op->is_stateful && IsBuiltIn(node, device)) first_alike.emplace(key, id);
    graph.kernels[id] = *std::move(kernel);
  }
  return absl::OkStatus();
}

absl::Status KernelMaker::PrepareFromConstants(PartitionedGraph& graph) {
  const auto constant = [&](Endpoint input) {
    const TypedNode& producer = graph.graph.nodes[input.node];
    return producer.op->name == "Const" ? producer.attrs.get<Tensor>("value") : Tensor();
  };
  const auto is_matrix = [&](Endpoint input) { return constant(input).rank() >= 2; };
  for (size_t id = 0; id < graph.kernels.size(); ++id) {
    const TypedNode& node = graph.graph.nodes[id];
    if (node.op->is_stateful || IsTransfer(node) || std::ranges::none_of(node.inputs, is_matrix)) {
      continue;
    }
    std::vector<Tensor> constants(node.inputs.size());
    std::ranges::transform(node.inputs, constants.begin(), constant);
    SLUICE_ASSIGN_OR_RETURN(
        graph.kernels[id],
        WithContext(node.Describe(), Make(node, graph.device_of[id], constants)));
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
