// What `run` and `place` make of their PlacementFlags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "cli/commands.h"
#include "core/typed/resolve.h"
#include "placer/costs.h"
#include "placer/simple_placer.h"

namespace sluice::internal::cli {

// Prints warnings about a file.
internal::WarningSink WarnAbout(const std::string& file);

// The CPUs and the profiled devices, in order of priority.
absl::StatusOr<std::vector<PlacerDevice>> LoadDevices(const PlacementFlags& flags);

// None without --costs. Fails if the trace has no node of `graph`.
absl::StatusOr<Measurements> LoadMeasurements(const PlacementFlags& flags, const Graph& graph);

// The simple placer's answer, and the balanced one's if that strategy is chosen.
struct Placements {
  Placements(const Constraints& constraints, const Costs& costs, const PlacementFlags& flags);

  const Placement& chosen() const { return balanced ? *balanced : simple; }
  // A table of their predicted step times and traffic.
  std::string Compare(const Constraints& constraints, const Costs& costs) const;

  Placement simple;
  std::optional<Placement> balanced;
};

}  // namespace sluice::internal::cli
