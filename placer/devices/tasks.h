// The tasks of a cluster, and their devices.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "placer/devices/device.h"

namespace sluice::internal {

// From "ps:1,worker:2", the full name of each task by rank.
absl::StatusOr<std::vector<std::string>> ParseJobs(absl::string_view jobs);

// Gives each task such devices as this process has. Those of the job "worker" come first, so that a
// node that asks for nothing goes to its first task.
std::vector<PlacerDevice> OnEachTask(absl::Span<const PlacerDevice> local,
                                     absl::Span<const std::string> tasks);

}  // namespace sluice::internal
