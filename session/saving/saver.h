// Moving a session's variables to and from checkpoints.
//
// A model's own saver says which tensor is which, but never touches a file: its Restore nodes are
// replaced by the values, and what its Save nodes would be given is fetched.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "session/session_state.h"

namespace sluice::internal {

absl::Status SaveVariables(SessionState& session, const std::filesystem::path& prefix);
absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path);

// Restores a SavedModel's variables, and runs its initialiser. Does nothing for other graphs.
absl::Status StartModel(SessionState& session);

}  // namespace sluice::internal
