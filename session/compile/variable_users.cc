#include "session/compile/variable_users.h"

#include <algorithm>
#include <utility>

#include "core/words.h"
#include "placer/colocation.h"

namespace sluice::internal {
namespace {

// Enough of the graph to find its groups, without the checks that only a run's nodes must pass. A
// node that cannot be bound has no op.
TypedGraph Sketch(const Graph& graph, const OpRegistry& ops) {
  TypedGraph sketch;
  for (const Node& node : graph.nodes()) {
    const int id = static_cast<int>(sketch.nodes.size());
    TypedNode& typed = sketch.nodes.emplace_back();
    if (const OpDef* const op = ops.Find(node.op))
      typed = TypedNode::Bind(node, *op).value_or(typed);
    for (const TensorName& input : node.inputs) {
      typed.inputs.push_back({graph.IndexOf(input.node).value_or(id), input.index});
    }
    typed.inputs.resize(typed.num_inputs(), {id, 0});
  }
  return sketch;
}

}  // namespace

void BarVariablesWithUnfitUsers(const Graph& graph, const SessionOptions& options,
                                absl::Span<PlacerDevice> devices) {
  if (options.gpu_devices == 0 && options.devices.empty()) return;
  const TypedGraph sketch = Sketch(graph, *options.ops);
  const Colocation groups = Colocation::Of(sketch, /*ignore_requests=*/true).value();
  const auto may_be_barred = [&](const TypedNode& node) {
    return node.op != nullptr && node.op->traits.declares_variable() &&
           (node.requested_device.empty() || options.soft_placement || options.clear_devices);
  };
  for (PlacerDevice& device : devices) {
    if (device.is_cpu() || device.is_profile) continue;
    absl::flat_hash_map<int, const TypedNode*> unfit_by_group;
    for (int id = 0; id < std::ssize(sketch.nodes); ++id) {
      const TypedNode& node = sketch.nodes[id];
      if (node.op == nullptr || device.has_kernel(node)) continue;
      unfit_by_group.try_emplace(groups.leader_of(id), &node);
    }
    for (int id = 0; id < std::ssize(sketch.nodes); ++id) {
      const TypedNode& node = sketch.nodes[id];
      const auto unfit = unfit_by_group.find(groups.leader_of(id));
      if (!may_be_barred(node) || unfit == unfit_by_group.end() || !device.has_kernel(node))
        continue;
      device.barred[node.name] =
          absl::StrFormat("%s, which %s needs beside the variable", DescribeKernel(*unfit->second),
                          Quoted(unfit->second->name));
    }
  }
}

}  // namespace sluice::internal
