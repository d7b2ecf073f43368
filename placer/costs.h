// What a node costs to run, and a tensor to move. docs/placement.md lists the assumptions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/typed/typed_graph.h"
#include "placer/devices/device.h"

namespace sluice::internal {

// What a trace showed of one node.
struct Measurement {
  // Of its median call.
  double seconds = 0;
  std::vector<int64_t> output_bytes = {};  // 0 where it showed nothing.

  // Of all calls together, which is what counts in a loop.
  int64_t calls = 1;
  double total_seconds = 0;
  std::vector<double> total_bytes = {};
};
using Measurements = absl::flat_hash_map<std::string, Measurement>;  // By node name.

struct ByteCount {
  ByteCount& operator+=(const ByteCount& other) {
    bytes += other.bytes;
    is_lower_bound |= other.is_lower_bound;
    return *this;
  }

  double bytes = 0;  // Not an integer: the sum over a graph that never runs can overflow.
  bool is_lower_bound = false;  // Sizes or turns of a loop that are not known were counted as 1.
};

// Measured where there is a measurement, and otherwise estimated from shapes. Each cost is that of
// a whole step, with all turns of its loops.
class Costs {
 public:
  // `graph` and `measurements` must outlive it.
  Costs(const TypedGraph& graph, const Measurements& measurements);

  ByteCount SizeOf(Endpoint tensor) const;
  double RunSeconds(int node, const PlacerDevice& device) const;
  // `tensor` may be a control edge.
  double TransferSeconds(Endpoint tensor, const PlacerDevice& from, const PlacerDevice& to) const;

  // Whether there is a loop that was not measured, and so counts as one turn.
  bool is_lower_bound() const;

 private:
  struct NodeCost {
    // Whether it takes its inputs, or gives its outputs, inside a loop.
    bool is_in_loop() const { return is_exit || loop_depth > 0; }
    bool are_turns_unknown() const { return loop_depth > 0 && traced_steps == 0; }

    const Measurement* measured = nullptr;
    int loop_depth = 0;  // Of its outputs.
    bool is_exit = false;
    int64_t traced_steps = 0;  // How often the trace enters the outermost of its loops.
    double calls = 1;          // In a step.
    double cpu_seconds = 0;    // For all of those.
  };

  // Takes the loops and the number of calls from the node's inputs.
  NodeCost Inherit(const TypedNode& node) const;

  const TypedGraph& graph_;
  std::vector<NodeCost> nodes_;
};

}  // namespace sluice::internal
