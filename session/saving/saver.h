// Moving a session's variables to and from checkpoints, and out to the caller.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

#include "session/session_state.h"

namespace sluice::internal {

absl::Status SaveVariables(SessionState& session, const std::filesystem::path& prefix,
                           const SaveOptions& options);
// Writes what the saver of `model` names, and nothing if that is nothing. Each of those variables
// and tables must be the session's, and have a value.
absl::Status SaveForModel(SessionState& session, const Graph& model,
                          const std::filesystem::path& prefix);
absl::Status RestoreVariables(SessionState& session, const std::filesystem::path& path,
                              const RestoreOptions& options = {});

// As Session::ListVariables and Session::ValueOf.
std::vector<TensorSpec> ListVariablesOf(const SessionState& session);
absl::StatusOr<Tensor> ValueOfVariable(SessionState& session, const std::string& name);

// Restores a SavedModel's variables, and runs its initialiser. Does nothing for other graphs.
absl::Status StartModel(SessionState& session);

}  // namespace sluice::internal
