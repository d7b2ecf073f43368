// Placement logs, as TensorFlow's log_device_placement writes them.
#pragma once

#include <string>

#include <absl/strings/string_view.h>

#include "placer/devices/device_name.h"

namespace sluice::internal {

// "NAME: /job:localhost/replica:0/task:0/cpu:0", with a line end.
std::string PlacementLine(absl::string_view node, const DeviceName& device);

// Writes that line to stdout, and its twin in log form to stderr.
void LogPlacement(absl::string_view node, const DeviceName& device);

}  // namespace sluice::internal
