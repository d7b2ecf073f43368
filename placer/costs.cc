#include "placer/costs.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "core/flow/roles.h"
#include "core/registry/cost.h"
#include "placer/colocation.h"

namespace sluice::internal {
namespace {

// Round figures for one core and for a card on a bus. A profile says nothing of speed.
constexpr double kSecondsPerNode = 0.1e-6;
constexpr double kElementsPerSecond = 2e9;
constexpr double kMultiplyAddsPerSecond = 20e9;
constexpr double kAcceleratorSpeedup = 20;
constexpr double kAcceleratorLaunchSeconds = 5e-6;
constexpr double kCpuTransferSeconds = 2e-6;
constexpr double kBusTransferSeconds = 10e-6;
constexpr double kBytesPerSecond = 10e9;

double AtLeastOne(Dim dim) { return dim == kUnknownDim ? 1 : static_cast<double>(dim); }

double ElementsOf(const PartialShape& shape) {
  double count = 1;
  for (const Dim dim : shape.dims()) count *= AtLeastOne(dim);
  return count;
}

using Shapes = absl::InlinedVector<PartialShape, 3>;

// A variable counts for nothing: an update costs what its operands do.
double ElementsOfValues(const Shapes& shapes, const Ports& ports) {
  double count = 0;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (!ports[i].is_state()) count += ElementsOf(shapes[i]);
  }
  return count;
}

double EstimateCpuSeconds(const TypedGraph& graph, const TypedNode& node) {
  Shapes inputs;
  for (const Endpoint input : node.inputs) inputs.push_back(graph.facts(input).shape);
  Shapes outputs;
  for (const TensorFacts& output : node.outputs) outputs.push_back(output.shape);
  const Cost cost = EstimateCost(*node.op, node.attrs, inputs, outputs).cost;
  // The speed of a product includes the reading of its factors.
  const double usual_elements = cost.multiply_adds > 0
                                    ? 0
                                    : std::max(ElementsOfValues(inputs, node.input_ports),
                                               ElementsOfValues(outputs, node.output_ports));
  return (cost.multiply_adds / kMultiplyAddsPerSecond) +
         (std::max(cost.operations, cost.elements.value_or(usual_elements)) / kElementsPerSecond);
}

const Measurement* Find(const Measurements& measurements, const TypedNode& node) {
  const auto found = measurements.find(node.name);
  return found == measurements.end() ? nullptr : &found->second;
}

// How many turns the trace has of each loop, by the name of its frame.
absl::flat_hash_map<std::string, int64_t> CountTurns(const TypedGraph& graph,
                                                     const Measurements& measurements) {
  absl::flat_hash_map<std::string, int64_t> turns;
  for (const TypedNode& node : graph.nodes) {
    if (node.back_edges.empty() || node.inputs.empty()) continue;
    if (const Measurement* const merge = Find(measurements, node)) {
      turns[graph.nodes[node.inputs[0].node].attrs.get<std::string>("frame_name")] = merge->calls;
    }
  }
  return turns;
}

}  // namespace

Costs::Costs(const TypedGraph& graph, const Measurements& measurements) : graph_(graph) {
  const absl::flat_hash_map<std::string, int64_t> turns = CountTurns(graph, measurements);
  nodes_.reserve(graph.nodes.size());
  for (const TypedNode& node : graph.nodes) {
    NodeCost cost = Inherit(node);
    const Measurement* const measured = cost.measured = Find(measurements, node);
    const FlowRole role = node.op->traits.flow;
    if (role == FlowRole::kEnter && cost.loop_depth++ == 0) {
      cost.traced_steps = measured != nullptr ? measured->calls : 0;
    }
    cost.is_exit = role == FlowRole::kExit && cost.loop_depth > 0;
    if (cost.is_exit) --cost.loop_depth;

    const auto steps = static_cast<double>(cost.traced_steps);
    if (measured != nullptr && cost.is_in_loop() && steps > 0) {
      cost.calls = static_cast<double>(measured->calls) / steps;
      cost.cpu_seconds = measured->total_seconds / steps;
      // A constant of a loop enters it once, but goes to its users in each turn.
      if (role == FlowRole::kEnter && node.attrs.get<bool>("is_constant")) {
        const auto own = turns.find(node.attrs.get<std::string>("frame_name"));
        if (own != turns.end()) cost.calls = static_cast<double>(own->second) / steps;
      }
    } else if (measured != nullptr) {
      cost.cpu_seconds = cost.calls * measured->seconds;
    } else if (std::ssize(nodes_) >= graph.num_feeds) {
      cost.cpu_seconds = cost.calls * EstimateCpuSeconds(graph, node);
    }
    nodes_.push_back(cost);
  }
}

Costs::NodeCost Costs::Inherit(const TypedNode& node) const {
  NodeCost cost;
  const auto take = [&](const NodeCost& input) {
    if (input.loop_depth == 0) return;
    cost.calls = cost.loop_depth == 0 ? input.calls : std::min(cost.calls, input.calls);
    cost.loop_depth = input.loop_depth;
    cost.traced_steps = std::max(cost.traced_steps, input.traced_steps);
  };
  for (const Endpoint input : node.inputs) take(nodes_[input.node]);
  for (const int input : node.control_inputs) take(nodes_[input]);
  return cost;
}

bool Costs::is_lower_bound() const {
  return std::ranges::any_of(nodes_, &NodeCost::are_turns_unknown);
}

ByteCount Costs::SizeOf(Endpoint tensor) const {
  const NodeCost& cost = nodes_[tensor.node];
  const Measurement* const measured = cost.measured;
  if (measured != nullptr && cost.is_in_loop() &&
      tensor.index < std::ssize(measured->total_bytes) && measured->total_bytes[tensor.index] > 0) {
    return {cost.calls * measured->total_bytes[tensor.index] / static_cast<double>(measured->calls),
            cost.are_turns_unknown()};
  }
  if (measured != nullptr && tensor.index < std::ssize(measured->output_bytes) &&
      measured->output_bytes[tensor.index] > 0) {
    return {static_cast<double>(measured->output_bytes[tensor.index])};
  }
  const PartialShape& shape = graph_.facts(tensor).shape;
  return {
      cost.calls * ElementsOf(shape) * static_cast<double>(DTypeSize(graph_.port(tensor).dtype)),
      !shape.known().has_value() || cost.are_turns_unknown()};
}

double Costs::RunSeconds(int node, const PlacerDevice& device) const {
  const double calls = nodes_[node].calls;
  const double work = nodes_[node].cpu_seconds;
  if (device.is_cpu() || work == 0) return (calls * kSecondsPerNode) + work;
  return (calls * kAcceleratorLaunchSeconds) + (work / kAcceleratorSpeedup);
}

double Costs::TransferSeconds(Endpoint tensor, const PlacerDevice& from,
                              const PlacerDevice& to) const {
  const double latency = from.is_cpu() && to.is_cpu() ? kCpuTransferSeconds : kBusTransferSeconds;
  const double bytes = tensor.index == Endpoint::kControl ? 0 : SizeOf(tensor).bytes;
  return (nodes_[tensor.node].calls * latency) + (bytes / kBytesPerSecond);
}

}  // namespace sluice::internal
