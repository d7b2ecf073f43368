#include "session/cluster/replicas.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/typed/transfers.h"
#include "core/words.h"

namespace sluice::internal {

absl::StatusOr<TaskGraph> ConnectReplicas(TaskGraph graph, int rank, int size) {
  std::vector<TypedNode>& nodes = graph.graph.nodes;
  const auto exchanges = [](const TypedNode& node) { return node.op->name == "Exchange"; };
  if (std::ranges::none_of(nodes, exchanges)) return graph;
  TaskGraph result = {.graph = {}, .device_of = {}, .traffic = std::move(graph.traffic)};
  std::vector<int> new_id;
  int64_t channel = 0;
  for (TypedNode& node : nodes) {
    const int device = graph.device_of[new_id.size()];
    for (Endpoint& input : node.inputs) input.node = new_id[input.node];
    for (int& input : node.control_inputs) input = new_id[input];
    if (exchanges(node)) {
      if (node.num_inputs() != size) {
        return InvalidArgument(
            "%s: it is for %s, but the session has %d. Give the session its cluster, and set "
            "`replicate`.",
            node.Describe(), CountOf(node.num_inputs(), "replica"), size);
      }
      const Payload payload = Payload::OfValue(node.input_ports[0].dtype, node.outputs[0]);
      absl::StrAppend(&result.traffic, node.name, " ", DTypeName(payload.port.dtype), "\n");
      ++channel;
      for (int task = 0; task < size; ++task) {
        if (task == rank) continue;
        const Route route = {task, channel};
        TypedNode send =
            SendNode(absl::StrCat(node.name, " to rank ", task), node.inputs[task], payload, route);
        send.control_inputs = node.control_inputs;
        TypedNode recv = RecvNode(absl::StrCat(node.name, " from rank ", task), route, payload);
        recv.control_inputs = {Append(result, std::move(send), device)};  // It may be in a loop.
        node.inputs[task] = {Append(result, std::move(recv), device), 0};
      }
    }
    new_id.push_back(Append(result, std::move(node), device));
  }
  result.graph.num_feeds = graph.graph.num_feeds;
  for (const Endpoint fetch : graph.graph.fetches) {
    result.graph.fetches.push_back({new_id[fetch.node], fetch.index});
  }
  return result;
}

}  // namespace sluice::internal
