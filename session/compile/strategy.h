// What a session's options mean to the placer.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "placer/costs/workload.h"
#include "placer/simple_placer.h"
#include "sluice/session.h"

namespace sluice::internal {

class Costs;
class TimedCpu;

// What stands behind MeasuredCosts.
struct TracedCosts {
  std::string file;
  Measurements measurements;
};

// Fails if the options speak of nodes that `graph` lacks, or of devices that are not among these.
absl::Status CheckPlacerOptions(const PlacerOptions& options, const Graph& graph,
                                absl::Span<const PlacerDevice> devices);

ConstraintOptions RulesOf(const SessionOptions& options);

// Places the runs of one graph by the strategy that the options name. Safe to use from many
// threads.
class Planner {
 public:
  // `graph` has been lowered, and `options` has its ops set. All must outlive the planner.
  Planner(const Graph& graph, const SessionOptions& options,
          absl::Span<const PlacerDevice> devices);
  ~Planner();

  // For a run that is the only one.
  absl::StatusOr<Placement> Place(const Constraints& constraints) const;
  // For one of the runs of a session. A variable stays where its first run puts it, and that run is
  // usually an initialiser. So the balanced strategy chooses the devices of all variables ahead.
  absl::StatusOr<Placement> PlaceInSession(const Constraints& constraints) const;

  // With round figures for the speeds, which is quick and enough for the sizes of tensors.
  std::unique_ptr<const Costs> EstimateCosts(const TypedGraph& graph) const;
  // With the speeds of this machine.
  std::unique_ptr<const Costs> MeasureCosts(const TypedGraph& graph,
                                            std::vector<bool> is_in_step = {}) const;
  // In bytes, for each device. 0 is no limit.
  const std::vector<double>& memory_limits() const { return memory_limits_; }

 private:
  absl::StatusOr<Placement> Place(const Constraints& constraints,
                                  const EarlierDevices& planned) const;
  absl::Status CheckFits(const Constraints& constraints, const Costs& costs,
                         const Placement& placement) const;
  absl::StatusOr<EarlierDevices> PlanVariables(bool with_whole_graph) const;
  Workload DescribeWorkload() const;

  const Graph& graph_;
  const SessionOptions& options_;
  const absl::Span<const PlacerDevice> devices_;
  std::vector<double> memory_limits_;

  mutable std::mutex cpu_mutex_;
  const std::unique_ptr<TimedCpu> cpu_;
  mutable std::mutex planned_mutex_;
  mutable EarlierDevices planned_variables_;
  mutable size_t num_nodes_planned_ = 0;  // A session's graph can grow.
};

}  // namespace sluice::internal
