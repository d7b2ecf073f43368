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
  double seconds = 0;
  std::vector<int64_t> output_bytes = {};  // 0 where it showed nothing.
};
using Measurements = absl::flat_hash_map<std::string, Measurement>;  // By node name.

struct ByteCount {
  ByteCount& operator+=(const ByteCount& other) {
    bytes += other.bytes;
    is_lower_bound |= other.is_lower_bound;
    return *this;
  }

  double bytes = 0;  // Not an integer: the sum over a graph that never runs can overflow.
  bool is_lower_bound = false;  // Sizes that are not known were counted as 1.
};

// Measured where there is a measurement, and otherwise estimated from shapes.
class Costs {
 public:
  // `graph` and `measurements` must outlive it.
  Costs(const TypedGraph& graph, const Measurements& measurements);

  ByteCount SizeOf(Endpoint tensor) const;
  double RunSeconds(int node, const Device& device) const;
  static double TransferSeconds(double bytes, const Device& from, const Device& to);

 private:
  const TypedGraph& graph_;
  std::vector<const Measurement*> measured_;  // Null for a node that was not.
  std::vector<double> cpu_seconds_;
};

}  // namespace sluice::internal
