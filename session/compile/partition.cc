#include "session/compile/partition.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

namespace sluice::internal {
namespace {

class Partitioner {
 public:
  explicit Partitioner(absl::Span<const PlacerDevice> devices) : devices_(devices) {}

  PartitionedGraph Partition(TypedGraph graph, std::vector<int> device_of) && {
    KeepBackEdgesInOneMemory(graph, device_of);
    std::vector<int> new_id;
    new_id.reserve(graph.nodes.size());
    for (TypedNode& node : graph.nodes) {
      int device = device_of[new_id.size()];
      // What goes between tasks goes from host to host.
      if (RouteOf(node) && !devices_[device].is_cpu()) device = HostOf(device);
      for (int& input : node.control_inputs) input = new_id[input];
      for (int i = 0; i < std::ssize(node.inputs); ++i) {
        node.inputs[i].node = new_id[node.inputs[i].node];
        node.inputs[i] = InputFor(node, i, device);
      }
      for (int& input : node.control_inputs) input = After(input, device);
      new_id.push_back(Add(std::move(node), device));
    }
    result_.graph.num_feeds = graph.num_feeds;
    for (const Endpoint fetch : graph.fetches) {
      result_.graph.fetches.push_back(OnHost({new_id[fetch.node], fetch.index}));
    }
    return std::move(result_);
  }

 private:
  bool ShareMemory(int a, int b) const {
    return a == b || (devices_[a].is_cpu() && devices_[b].is_cpu());
  }

  int HostOf(int device) const { return FirstCpuOf(devices_, devices_[device].rank); }

  int HolderOf(const Port& port, int device) const {
    const bool is_elsewhere = !devices_[device].is_cpu() && !devices_[device].Keeps(port);
    return is_elsewhere ? HostOf(device) : device;
  }

  // A back edge has no transfer, so its NextIteration must run beside its Merge.
  void KeepBackEdgesInOneMemory(const TypedGraph& graph, std::vector<int>& device_of) const {
    absl::flat_hash_map<absl::string_view, int> device_of_merge;
    for (size_t id = 0; id < graph.nodes.size(); ++id) {
      for (const BackEdge& edge : graph.nodes[id].back_edges) {
        device_of_merge.emplace(edge.next_iteration, device_of[id]);
      }
    }
    for (size_t id = 0; id < graph.nodes.size() && !device_of_merge.empty(); ++id) {
      const auto merge = device_of_merge.find(graph.nodes[id].name);
      if (merge != device_of_merge.end() && !ShareMemory(merge->second, device_of[id])) {
        device_of[id] = merge->second;
      }
    }
  }

  int Add(TypedNode node, int device) {
    result_.graph.nodes.push_back(std::move(node));
    result_.device_of.push_back(device);
    return static_cast<int>(result_.device_of.size()) - 1;
  }

  // A reference variable is read after the reader's control inputs. Among CPUs the reference itself
  // crosses, and the reader reads it. Between memories the sender must read it, and so waits too.
  Endpoint InputFor(const TypedNode& consumer, int index, int device) {
    const Endpoint source = consumer.inputs[index];
    const Port& wanted = consumer.input_ports[index];
    const Port port = result_.graph.port(source);
    const int from = HolderOf(port, result_.device_of[source.node]);
    const int to = HolderOf(wanted, device);
    if (from == to) return source;
    const TensorFacts facts = result_.graph.facts(source);
    if (!port.arg->is_reference || wanted.arg->is_reference || ShareMemory(from, to)) {
      return SharedTransfer(source, {port, facts}, from, to);
    }
    std::vector<int> waits_for;
    for (const int input : consumer.control_inputs) waits_for.push_back(After(input, from));
    const Payload value = Payload::OfValue(port.dtype, facts);
    return waits_for.empty() ? SharedTransfer(source, value, from, to)
                             : AddTransfer(source, value, from, to, waits_for);
  }

  // A fetch crosses with the other tensors of its device. A reference is read only after the run.
  Endpoint OnHost(Endpoint fetch) {
    const Port port = result_.graph.port(fetch);
    const int from = result_.device_of[fetch.node];
    if (!devices_[from].Keeps(port) || port.is_state()) return fetch;
    return SharedTransfer(fetch, {port, result_.graph.facts(fetch)}, from, HostOf(from));
  }

  // The node that stands for the end of `node` on `device`.
  int After(int node, int device) {
    const int home = result_.device_of[node];
    if (home == device) return node;
    return SharedTransfer({node, Endpoint::kControl}, {}, home, device).node;
  }

  Endpoint SharedTransfer(Endpoint source, const Payload& payload, int from, int to) {
    const auto [entry, is_new] = received_.try_emplace({source, to});
    if (is_new) entry->second = AddTransfer(source, payload, from, to, {});
    return entry->second;
  }

  Endpoint AddTransfer(Endpoint source, const Payload& payload, int from, int to,
                       absl::Span<const int> waits_for) {
    const bool is_control = source.index == Endpoint::kControl;
    const int output = is_control ? Endpoint::kControl : 0;
    const std::string& producer = result_.graph.nodes[source.node].name;
    const std::string name =
        absl::StrCat(is_control ? "^" + producer : absl::StrCat(producer, ":", source.index),
                     " to ", devices_[to].name.ToShortString());
    TypedNode send = SendNode(name, source, payload);
    std::ranges::copy(waits_for, std::back_inserter(send.control_inputs));
    return {Add(RecvNode(name, Endpoint{Add(std::move(send), from), output}, payload), to), output};
  }

  absl::Span<const PlacerDevice> devices_;
  PartitionedGraph result_;
  absl::flat_hash_map<std::pair<Endpoint, int>, Endpoint> received_;  // By source and device.
};

}  // namespace

PartitionedGraph Partition(TypedGraph graph, std::vector<int> device_of,
                           absl::Span<const PlacerDevice> devices) {
  const bool is_on_one_cpu =
      std::ranges::adjacent_find(device_of, std::not_equal_to()) == device_of.end() &&
      (device_of.empty() || devices[device_of.front()].is_cpu());
  if (is_on_one_cpu) return {std::move(graph), std::move(device_of), {}};
  return Partitioner(devices).Partition(std::move(graph), std::move(device_of));
}

std::vector<int> DevicesOf(const Placement& placement) {
  std::vector<int> devices(placement.size());
  std::ranges::transform(placement, devices.begin(), &Choice::device);
  return devices;
}

}  // namespace sluice::internal
