// A placement, from the placer or from a log, in the form that summaries and pictures read.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

#include "core/typed/resolve.h"
#include "placer/costs.h"
#include "placer/logs/log_reader.h"
#include "placer/simple_placer.h"

namespace sluice::internal {

struct PlacementReport {
  struct Input {
    Endpoint source;
    ByteCount size;
  };

  struct Node {
    std::string name;
    std::string op;  // May be empty, in a log.
    int device = 0;
    std::string reason = {};
    std::string cause = {};  // Empty in a log.
    int blame = 0;           // A crossing is put down to the cause of the end that has more.
    bool is_selected = true;
    std::vector<Input> inputs = {};
  };

  // A tensor, or the news that a node has finished, on its way to one other device.
  struct Crossing {
    Input input;
    std::vector<int> consumers;
  };

  // Those with a selected node at either end, the largest first.
  std::vector<Crossing> FindCrossings() const;
  std::string NameOf(Endpoint source) const;  // "node", "node:1" or "^node".

  std::string title;
  std::vector<std::string> devices;  // Short names.
  std::vector<Node> nodes;
};

// `costs` gives the sizes of tensors.
PlacementReport ReportPlacement(const Constraints& constraints, const Placement& placement,
                                const Costs& costs);

// It has no edges. Its nodes are in the order of the log's.
PlacementReport ReportLog(const PlacementLog& log);

// Adds the edges and ops of `graph` to the nodes of the same names. If Sluice cannot infer its
// shapes, the edges have no sizes, and `warn` is told why. Fails if no name is the same.
absl::Status AddEdges(PlacementReport& report, const Graph& graph, const OpRegistry& ops,
                      const WarningSink& warn);

// "#rrggbb", light enough for black text.
std::string DeviceColor(int device);

}  // namespace sluice::internal
