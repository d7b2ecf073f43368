// What the placer is told about the runs of a graph, besides the graph itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "sluice/shape.h"

namespace sluice::internal {

// What a trace showed of one node.
struct Measurement {
  // Of its median call.
  double seconds = 0;
  std::vector<int64_t> output_bytes = {};  // 0 where the trace showed nothing.

  // Of all calls together, which is what counts in a loop.
  int64_t calls = 1;
  double total_seconds = 0;
  std::vector<double> total_bytes = {};
};
using Measurements = absl::flat_hash_map<std::string, Measurement>;  // By node name.

struct Workload {
  const Measurements* measurements = nullptr;
  absl::flat_hash_map<std::string, Shape> feed_shapes = {};  // By tensor: "x" or "split:1".
  int64_t batch = 0;                                         // 0 if it is not known.
  int64_t loop_turns = 0;                                    // 0 if it is not known.
  bool is_optimized = true;  // Whether the passes will fold and fuse its nodes.
  int threads_per_cpu = 1;
  // Which nodes run in a step, if not all do. The others cost nothing, but their variables still
  // take memory.
  std::vector<bool> is_in_step = {};
};

}  // namespace sluice::internal
