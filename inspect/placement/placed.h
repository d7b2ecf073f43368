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
    EarlierDevices earlier = {};
  };

  static absl::StatusOr<std::shared_ptr<const Placed>> Of(Setting setting, const Request& request);

  const std::string& source() const { return setting_.graph->source(); }

  absl::StatusOr<PlacedGraph::Explanation> Explain(const std::string& text) const;
  double PredictSeconds() const;
  std::string Print(PlacedGraph::Report which, size_t most_rows) const;

 private:
  Placed(Setting setting, TypedGraph typed);

  absl::Status Place();
  // It is made on first use, since the reasons take much time and memory.
  const PlacementReport& report() const;
  std::string ListDevicesOfNodes() const;
  std::string CompareStrategies() const;

  const Setting setting_;
  const TypedGraph typed_;
  const Costs costs_;
  std::optional<Constraints> constraints_;
  Placement placement_;

  mutable std::mutex mutex_;
  mutable std::optional<PlacementReport> report_;
  mutable absl::flat_hash_map<absl::string_view, int>
      ids_;  // By name. It is filled with the report.
};

}  // namespace sluice::internal
