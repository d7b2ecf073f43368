// The transport between the ranks of MPI_COMM_WORLD.
#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "session/cluster/transport.h"

namespace sluice::internal {

// Loads and starts MPI unless the program has, and then also ends it when the process exits.
// Whoever ends it, `before_end` is called first. Fails in a build without MPI.
absl::StatusOr<std::unique_ptr<Transport>> MakeMpiTransport(void (*before_end)());

}  // namespace sluice::internal
