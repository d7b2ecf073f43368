#include "placer/costs.h"

#include <algorithm>
#include <array>

#include <absl/strings/match.h>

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

// They share or describe their input, and touch none of its elements.
constexpr auto kFreeOps = std::to_array<absl::string_view>(
    {"Const", "ExpandDims", "Identity", "Placeholder", "Rank", "ReadVariableOp", "Reshape", "Shape",
     "Size", "Squeeze", "StopGradient"});

double AtLeastOne(Dim dim) { return dim == kUnknownDim ? 1 : static_cast<double>(dim); }

double ElementsOf(const PartialShape& shape) {
  double count = 1;
  for (const Dim dim : shape.dims()) count *= AtLeastOne(dim);
  return count;
}

// For each element of the output; 0 for an op that is no matrix product.
double MultiplyAdds(const TypedGraph& graph, const TypedNode& node) {
  if (node.num_inputs() != 2) return 0;
  const PartialShape& right = graph.facts(node.inputs[1]).shape;
  if (node.op->name == "Conv2D")
    return ElementsOf(right) / std::max(AtLeastOne(right.dim(-1)), 1.0);
  if (!absl::StrContains(node.op->name, "MatMul")) return 0;
  const bool is_transposed = node.attrs.get<bool>("transpose_b") || node.attrs.get<bool>("adj_y");
  return AtLeastOne(right.dim(is_transposed ? -1 : -2));
}

double EstimateCpuSeconds(const TypedGraph& graph, const TypedNode& node) {
  if (std::ranges::find(kFreeOps, node.op->name) != kFreeOps.end()) return 0;
  double written = 0;
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (!node.output_ports[i].is_state()) written += ElementsOf(node.outputs[i].shape);
  }
  if (const double depth = MultiplyAdds(graph, node); depth > 0) {
    return written * depth / kMultiplyAddsPerSecond;
  }
  // An update costs what its operands do, and a lookup what its result does, whatever the table.
  double read = 0;
  for (int i = absl::StrContains(node.op->name, "Gather") ? 1 : 0; i < node.num_inputs(); ++i) {
    if (!node.input_ports[i].is_state()) read += ElementsOf(graph.facts(node.inputs[i]).shape);
  }
  return std::max(read, written) / kElementsPerSecond;
}

}  // namespace

Costs::Costs(const TypedGraph& graph, const Measurements& measurements) : graph_(graph) {
  for (const TypedNode& node : graph.nodes) {
    const auto found = measurements.find(node.name);
    const Measurement* measured = found == measurements.end() ? nullptr : &found->second;
    const bool is_feed = std::ssize(measured_) < graph.num_feeds;
    measured_.push_back(measured);
    const double estimate = is_feed ? 0 : EstimateCpuSeconds(graph, node);
    cpu_seconds_.push_back(measured != nullptr ? measured->seconds : estimate);
  }
}

ByteCount Costs::SizeOf(Endpoint tensor) const {
  const Measurement* measured = measured_[tensor.node];
  if (measured != nullptr && tensor.index < std::ssize(measured->output_bytes) &&
      measured->output_bytes[tensor.index] > 0) {
    return {static_cast<double>(measured->output_bytes[tensor.index])};
  }
  const PartialShape& shape = graph_.facts(tensor).shape;
  return {ElementsOf(shape) * static_cast<double>(DTypeSize(graph_.port(tensor).dtype)),
          !shape.known().has_value()};
}

double Costs::RunSeconds(int node, const Device& device) const {
  const double work = cpu_seconds_[node];
  if (device.is_cpu() || work == 0) return kSecondsPerNode + work;
  return kAcceleratorLaunchSeconds + (work / kAcceleratorSpeedup);
}

double Costs::TransferSeconds(double bytes, const Device& from, const Device& to) {
  const double latency = from.is_cpu() && to.is_cpu() ? kCpuTransferSeconds : kBusTransferSeconds;
  return latency + (bytes / kBytesPerSecond);
}

}  // namespace sluice::internal
