// Devices that are known only by a table of the ops that they support. See docs/placement.md.
#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "core/typed/resolve.h"
#include "placer/devices/device.h"

namespace sluice::internal {

// `table` is the content of a CSV file. Its rows name ops of `ops` or of ggml; others are skipped.
absl::StatusOr<PlacerDevice> ParseProfile(DeviceName name, std::string table, const OpRegistry& ops,
                                          const WarningSink& warn);

}  // namespace sluice::internal
