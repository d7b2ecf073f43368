// Finding the loops of a graph.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

// The nodes that run once in each iteration of a loop. All numbers are positions in the graph.
struct Frame {
  static constexpr int kOutermost = -1;

  int parent = kOutermost;
  std::vector<int> enters;  // They run in the parent, and the rest in this frame.
  std::vector<int> next_iterations;
  std::vector<int> exits;
};

struct Frames {
  std::vector<Frame> frames;
  std::vector<int> frame_of;  // For each node, unless there are no frames.
  absl::flat_hash_map<std::string, int> next_iteration_named;
};

// A frame is told by how its nodes are connected, and not by its name alone: two copies of one
// model in a graph have the same names for their frames.
//
// A user's graph must bring a constant into a loop as it does any value. Passes need not, since a
// plan keeps the value of a Const in the slots of its consumers.
enum class Constants : uint8_t { kMustEnter, kAreEverywhere };
absl::StatusOr<Frames> FindFrames(const TypedGraph& graph,
                                  Constants constants = Constants::kMustEnter);

}  // namespace sluice::internal
