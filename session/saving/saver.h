// Moving a session's variables to and from checkpoints.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "session/session_state.h"

namespace sluice::internal {

absl::Status SaveVariables(SessionState& session, const std::filesystem::path& prefix);
absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path,
                              const RestoreOptions& options = {});

// Restores a SavedModel's variables, and runs its initialiser. Does nothing for other graphs.
absl::Status StartModel(SessionState& session);

}  // namespace sluice::internal
