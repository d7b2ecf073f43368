// What stands behind a PlacedGraph: a placement, with all that its reports need.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "inspect/placement/placement_report.h"
#include "session/compile/strategy.h"
#include "sluice/placement.h"

namespace sluice::internal {

// Its members refer to one another, so it never moves. Safe to use from many threads.
class Placed {
 public:
  struct Setting {
    std::shared_ptr<const Graph> graph;         // It has been lowered.
    std::shared_ptr<const OpRegistry> own_ops;  // For a listing.
    std::vector<PlacerDevice> devices;          // In order of priority.
    SessionOptions options;                     // With `ops` set.
    // These are set for a run that a session has placed.
    EarlierDevices earlier = {};
    std::shared_ptr<const Planner> planner = {};
    std::optional<Placement> placement = {};
  };

  static absl::StatusOr<std::shared_ptr<const Placed>> Of(Setting setting, const Request& request);

  const std::string& source() const { return setting_.graph->source(); }

  absl::StatusOr<PlacedGraph::Explanation> Explain(const std::string& text) const;
  absl::StatusOr<std::vector<std::string>> Find(absl::string_view part_of_name) const;
  double PredictSeconds() const;
  std::string Print(PlacedGraph::Report which, size_t most_rows) const;

 private:
  Placed(Setting setting, TypedGraph typed);

  absl::Status Place();
  // It is made on first use, since the reasons take much time and memory.
  const PlacementReport& report() const;
  std::string ListDevicesOfNodes() const;
  std::string CompareStrategies() const;
  std::string DrawPage() const;

  Setting setting_;
  const TypedGraph typed_;
  std::optional<Constraints> constraints_;
  Placement placement_;

  mutable std::mutex mutex_;
  mutable std::optional<PlacementReport> report_;
  // By name. It is filled together with the report.
  mutable absl::flat_hash_map<absl::string_view, int> ids_;
};

}  // namespace sluice::internal
