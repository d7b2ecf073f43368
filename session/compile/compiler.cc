#include "session/compile/compiler.h"

#include <algorithm>
#include <utility>

#include "core/state/variable.h"
#include "session/cluster/extract_task.h"
#include "session/cluster/replicas.h"
#include "session/passes/passes.h"
#include "session/passes/variables.h"
#include "sluice/cluster.h"

namespace sluice::internal {
namespace {

// Whether it may give a variable another shape than that was declared with.
bool Reshapes(const Node& node) {
  return node.op == "Assign" && !node.attrs.get<bool>("validate_shape", true);
}

void ForgetShapesOfReferences(TypedGraph& graph) {
  for (TypedNode& node : graph.nodes) {
    if (node.op->traits.state == StateRole::kDeclaresReference ||
        RoleOf(node) == FlowRole::kRemoteRecv) {
      node.outputs[0] = {};
    }
  }
}

}  // namespace

Compiler::Compiler(const Graph& graph, const SessionOptions& options, KernelMaker& kernels)
    : graph_(graph),
      options_(options),
      kernels_(kernels),
      planner_(graph, options, kernels.devices().for_placer()) {
  NoteNodes(graph.nodes());
}

void Compiler::NoteNodes(absl::Span<const Node> nodes) {
  if (std::ranges::any_of(nodes, Reshapes)) references_may_change_shape_ = true;
}

absl::StatusOr<TypedGraph> Compiler::Resolve(const Request& request) const {
  return internal::Resolve(graph_, request, *options_.ops);
}

absl::StatusOr<Placement> Compiler::Place(const TypedGraph& graph,
                                          const EarlierDevices& earlier) const {
  SLUICE_ASSIGN_OR_RETURN(
      const Constraints constraints,
      Constraints::Of(graph, kernels_.devices().for_placer(), RulesOf(options_), earlier));
  return planner_.PlaceInSession(constraints);
}

absl::StatusOr<OwnPart> Compiler::Partition(TypedGraph graph, std::vector<int> device_of) const {
  const DeviceSet& devices = kernels_.devices();
  const Cluster* const cluster = options_.cluster;
  const bool has_other_tasks = cluster != nullptr && cluster->size() > 1;
  const bool has_replicas = has_other_tasks && options_.replicate;
  SLUICE_ASSIGN_OR_RETURN(TaskGraph own, ConnectReplicas({std::move(graph), std::move(device_of)},
                                                         has_replicas ? cluster->rank() : 0,
                                                         has_replicas ? cluster->size() : 1));
  if (has_other_tasks && !has_replicas) {
    SLUICE_ASSIGN_OR_RETURN(own,
                            ExtractTask(own, devices.for_placer(), cluster->rank(), *options_.ops));
  }
  if (references_may_change_shape_) ForgetShapesOfReferences(own.graph);
  return OwnPart{
      internal::Partition(std::move(own.graph), std::move(own.device_of), devices.for_placer()),
      std::move(own.traffic)};
}

absl::StatusOr<PartitionedGraph> Compiler::Optimize(PartitionedGraph graph,
                                                    const Assumptions& assumptions) const {
  for (int id = 0; assumptions.feed_shapes && id < graph.graph.num_feeds; ++id) {
    TypedNode& feed = graph.graph.nodes[id];
    if (feed.output_ports[0].dtype == DType::kResource) continue;
    feed.outputs[0].shape = (*assumptions.feed_shapes)[id];
  }
  GraphEditor editor(std::move(graph), kernels_, *options_.ops);
  if (!assumptions.variables.empty()) FoldVariables(editor, assumptions.variables);
  internal::Optimize(editor);
  graph = std::move(editor).Finish();
  SLUICE_RETURN_IF_ERROR(kernels_.PrepareFromConstants(graph));
  return graph;
}

absl::StatusOr<std::shared_ptr<const Program>> Compiler::Assemble(
    PartitionedGraph graph, std::optional<int> callers_device) const {
  SLUICE_RETURN_IF_ERROR(kernels_.Complete(graph));
  const DeviceSet& devices = kernels_.devices();
  ExecutionPlan plan(std::move(graph.graph), std::move(graph.kernels),
                     devices[callers_device.value_or(devices.first_cpu_number())],
                     [&](int node) -> Device& { return devices[graph.device_of[node]]; });
  return std::shared_ptr<const Program>(
      new Program{std::move(graph.device_of), Executor(std::move(plan))});
}

}  // namespace sluice::internal
