// Keeping a variable off an accelerator that could not run all of its users.
#pragma once

#include <absl/types/span.h>

#include "placer/devices/device.h"
#include "sluice/session.h"

namespace sluice::internal {

// A run is placed by the nodes that it needs, and a variable stays where its first run put it. That
// is often its initialiser, which any device can run. So the whole graph says where it may go.
void BarVariablesWithUnfitUsers(const Graph& graph, const SessionOptions& options,
                                absl::Span<PlacerDevice> devices);

}  // namespace sluice::internal
