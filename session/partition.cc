#include "session/partition.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/flow/roles.h"

namespace sluice::internal {
namespace {

const OpDef& SendOp() {
  static const OpDef& op = *new OpDef(*OpDef::Parse({.name = "_Send"}));
  return op;
}

const OpDef& RecvOp() {
  static const OpDef& op = *new OpDef(*OpDef::Parse({.name = "_Recv"}));
  return op;
}

class TransferKernel final : public Kernel {
 public:
  absl::Status Compute(KernelContext& c) const override {
    if (c.num_inputs() > 0) c.SetOutput(0, c.TakeInput(0));
    return absl::OkStatus();
  }
};

class Partitioner {
 public:
  explicit Partitioner(absl::Span<const Device> devices) : devices_(devices) {}

  PartitionedGraph Partition(TypedGraph graph, absl::Span<const int> device_of) && {
    std::vector<int> new_id;
    new_id.reserve(graph.nodes.size());
    result_.graph.nodes.reserve(graph.nodes.size());
    for (TypedNode& node : graph.nodes) {
      const int device = device_of[new_id.size()];
      for (Endpoint& input : node.inputs) input = Reach({new_id[input.node], input.index}, device);
      for (int& input : node.control_inputs)
        input = Reach({new_id[input], Endpoint::kControl}, device).node;
      new_id.push_back(Add(std::move(node), device));
    }
    result_.graph.num_feeds = graph.num_feeds;
    for (const Endpoint fetch : graph.fetches) {
      result_.graph.fetches.push_back({new_id[fetch.node], fetch.index});
    }
    return std::move(result_);
  }

 private:
  int Add(TypedNode node, int device) {
    result_.graph.nodes.push_back(std::move(node));
    result_.device_of.push_back(device);
    return static_cast<int>(result_.device_of.size()) - 1;
  }

  // What stands for `source` on `device`.
  Endpoint Reach(Endpoint source, int device) {
    const int home = result_.device_of[source.node];
    if (home == device) return source;
    const auto [entry, is_new] = received_.try_emplace({source, device});
    if (is_new) {
      const std::string& producer = result_.graph.nodes[source.node].name;
      const std::string name = absl::StrCat(source.index == Endpoint::kControl
                                                ? "^" + producer
                                                : absl::StrCat(producer, ":", source.index),
                                            " to ", devices_[device].name.ToShortString());
      entry->second =
          AddTransfer(RecvOp(), name, AddTransfer(SendOp(), name, source, home), device);
    }
    return entry->second;
  }

  // A reference crosses as a reference, so that each consumer still reads the variable after its
  // own control inputs, as it would on one device.
  Endpoint AddTransfer(const OpDef& op, const std::string& name, Endpoint source, int device) {
    TypedNode node;
    node.name = name;
    node.op = &op;
    if (source.index == Endpoint::kControl) {
      node.control_inputs = {source.node};
      return {Add(std::move(node), device), Endpoint::kControl};
    }
    node.inputs = {source};
    node.input_ports = node.output_ports = {result_.graph.port(source)};
    node.outputs = {result_.graph.facts(source)};
    return {Add(std::move(node), device), 0};
  }

  absl::Span<const Device> devices_;
  PartitionedGraph result_;
  absl::flat_hash_map<std::pair<Endpoint, int>, Endpoint> received_;  // By source and device.
};

}  // namespace

PartitionedGraph Partition(TypedGraph graph, absl::Span<const int> device_of,
                           absl::Span<const Device> devices) {
  return Partitioner(devices).Partition(std::move(graph), device_of);
}

std::vector<int> DevicesOf(const Placement& placement) {
  std::vector<int> devices(placement.size());
  std::ranges::transform(placement, devices.begin(), &Choice::device);
  return devices;
}

bool IsTransfer(const TypedNode& node) {
  const FlowRole role = FlowRoleOf(node.op->name);
  return node.op == &SendOp() || node.op == &RecvOp() || role == FlowRole::kSend ||
         role == FlowRole::kRecv;
}

std::shared_ptr<const Kernel> MakeTransferKernel() { return std::make_shared<TransferKernel>(); }

}  // namespace sluice::internal
