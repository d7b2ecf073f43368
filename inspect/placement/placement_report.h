// A placement, from the placer or from a log, in the form that summaries and pictures read.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

#include "core/typed/resolve.h"
#include "placer/costs/costs.h"
#include "placer/costs/simulator.h"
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
    int blame = 0;           // A crossing counts for the cause of whichever end has more blame.
    bool is_selected = true;
    std::vector<Input> inputs = {};
    double seconds = 0;  // As predicted, for all of its calls in a step.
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

  // These are empty until AddPrediction is called.
  Prediction prediction = {};
  bool is_prediction_lower_bound = false;
  std::vector<int> critical_path = {};
};

// `costs` gives the sizes of tensors.
PlacementReport ReportPlacement(const Constraints& constraints, const Placement& placement,
                                const Costs& costs);

// Adds times and memory to a report that ReportPlacement has made.
void AddPrediction(PlacementReport& report, const Constraints& constraints, const Costs& costs);

// It has no edges. Its nodes are in the order of the log's.
PlacementReport ReportLog(const PlacementLog& log);

// Adds the edges and ops of `graph` to the nodes of the same names in the report of `log`, and
// works out their reasons. If Sluice cannot check the graph, there are no sizes and no reasons, and
// `warn` is told why. Fails if no name is the same.
absl::Status AddGraph(PlacementReport& report, const PlacementLog& log, const Graph& graph,
                      const OpRegistry& ops, const WarningSink& warn);

// "#rrggbb", light enough for black text.
std::string DeviceColor(int device);

}  // namespace sluice::internal
