#include "session/session_state.h"

namespace sluice::internal {

absl::StatusOr<std::shared_ptr<const CompiledRun>> SessionState::Compile(const Request& request) {
  if (PlanCache::PlanPtr cached = plans_.Find(request)) return cached;
  SLUICE_ASSIGN_OR_RETURN(PlanCache::PlanPtr plan,
                          CompiledRun::Create(runtime_, request, runtime_->options().optimize));
  return plans_.Add(std::move(plan));
}

absl::Status SessionState::Extend(Graph more) {
  const bool had_fixed_shapes = !runtime_->compiler().references_may_change_shape();
  SLUICE_RETURN_IF_ERROR(runtime_->Extend(std::move(more)));
  if (had_fixed_shapes && runtime_->compiler().references_may_change_shape()) plans_.Clear();
  return absl::OkStatus();
}

absl::Status SessionState::RunOnce(const std::string& target) {
  SLUICE_ASSIGN_OR_RETURN(const PlanCache::PlanPtr plan,
                          CompiledRun::Create(runtime_, {.targets = {target}}, /*optimize=*/false));
  return plan->Run({}).status();
}

absl::StatusOr<std::vector<Tensor>> SessionState::RunUnplaced(const Graph& graph,
                                                              const Request& request,
                                                              absl::Span<const Tensor> feeds) {
  const RunLimits limits(runtime_->limits(), RunLimits::Cancellation::kIgnored);
  const RunLimits::Scope scope(&limits);
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, Resolve(graph, request, ops()));
  SLUICE_RETURN_IF_ERROR(runtime_->stateful_nodes().CheckAreUsable(typed));
  std::vector<int> device_of(typed.nodes.size(), runtime_->devices().first_cpu_number());
  SLUICE_ASSIGN_OR_RETURN(
      const std::shared_ptr<const Program> program,
      runtime_->compiler().Assemble({std::move(typed), std::move(device_of), {}}));
  return program->executor.Run(feeds);
}

absl::StatusOr<std::shared_ptr<VariableState>> SessionState::VariableOf(const Node& node) {
  const std::optional<VariableState::Kind> kind =
      VariableState::KindDeclaredBy(TraitsOf(ops(), node.op));
  if (!kind) return nullptr;
  return WithContext(DescribeNode(node.name, node.op),
                     runtime_->variables().Declare(*kind, node.name, node.attrs));
}

int SessionState::RankOf(const std::string& node) {
  return runtime_->devices().for_placer()[runtime_->stateful_nodes().DeviceOf(node)].rank;
}

}  // namespace sluice::internal
