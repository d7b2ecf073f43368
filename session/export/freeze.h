// Turning a model into one graph that needs no checkpoint.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "session/session_state.h"

namespace sluice::internal {

// What `outputs` need of the session's graph, with calls and control flow spelled out, and with
// constants for the variables. If it has tables, the node that fills them is kept too.
absl::StatusOr<Graph> Freeze(SessionState& session, const std::vector<std::string>& outputs);

}  // namespace sluice::internal
