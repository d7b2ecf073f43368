#include "session/kernel_maker.h"

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "core/wire/compact_tensor.h"
#include "session/partition.h"

namespace sluice::internal {

absl::StatusOr<std::shared_ptr<const Kernel>> KernelMaker::Make(
    const TypedNode& node, absl::Span<const Tensor> constant_inputs) {
  if (IsTransfer(node)) return MakeTransferKernel();
  std::unique_lock lock(mutex_, std::defer_lock);
  if (node.op->is_stateful) {
    lock.lock();
    if (const auto found = stateful_.find(node.name); found != stateful_.end())
      return found->second;
  }
  const KernelFactory* factory = registry_.Find(node.op->name, node.attrs);
  if (factory == nullptr) return Unimplemented("no kernel fits its dtypes");
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<const Kernel> kernel, CatchExceptions([&] {
                            return (*factory)({node.name, node.attrs, variables_, constant_inputs});
                          }));
  if (kernel == nullptr) return absl::InternalError("its kernel factory returned null");
  if (node.op->is_stateful) stateful_.emplace(node.name, kernel);
  return kernel;
}

absl::Status KernelMaker::Complete(TypedGraph& graph, Kernels& kernels, PreparedKernels* prepared) {
  kernels.resize(graph.nodes.size());
  for (size_t id = graph.num_feeds; id < kernels.size(); ++id) {
    TypedNode& node = graph.nodes[id];
    if (const absl::Status status = ExpandCompactTensors(node.attrs); !status.ok()) {
      return WithContext(node.Describe(), status);
    }
    const auto constant = [&](Endpoint input) {
      const TypedNode& producer = graph.nodes[input.node];
      return producer.op->name == "Const" ? producer.attrs.get<Tensor>("value") : Tensor();
    };
    const auto is_matrix = [&](Endpoint input) { return constant(input).rank() >= 2; };
    if (prepared != nullptr && !node.op->is_stateful &&
        std::ranges::any_of(node.inputs, is_matrix)) {
      std::vector<Tensor> constants(node.inputs.size());
      std::ranges::transform(node.inputs, constants.begin(), constant);
      SLUICE_ASSIGN_OR_RETURN(
          kernels[id],
          WithContext(node.Describe(), MakePrepared(node, std::move(constants), *prepared)));
    } else if (kernels[id] == nullptr) {
      auto kernel = Make(node);
      if (!kernel.ok()) return WithContext(node.Describe(), kernel.status());
      kernels[id] = *std::move(kernel);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Kernel>> KernelMaker::MakePrepared(
    const TypedNode& node, std::vector<Tensor> constants, PreparedKernels& prepared) {
  // A pass may have changed the op and the attrs of a node, but never a float among them.
  std::string key = absl::StrCat(node.name, " ", node.op->name);
  for (const auto& [name, value] : node.attrs)
    absl::StrAppend(&key, " ", name, "=", value.ToString());
  for (const Tensor& constant : constants)
    absl::StrAppendFormat(&key, " %p%s", constant.data(), constant.shape());
  PreparedKernel& entry = prepared[key];
  if (entry.kernel == nullptr) {
    SLUICE_ASSIGN_OR_RETURN(entry.kernel, Make(node, constants));
    entry.constants = std::move(constants);
  }
  return entry.kernel;
}

}  // namespace sluice::internal
