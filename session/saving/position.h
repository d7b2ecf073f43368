// A job's position in a checkpoint: its count of steps, and the state of each Resumable kernel.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>

#include "session/session_state.h"
#include "storage/checkpoint/checkpoint.h"

namespace sluice::internal {

// This task's part. The session's Services must be paused.
std::string OwnPosition(SessionState& session);

// What a checkpoint has of the parts of all tasks.
TensorToStore PositionToStore(SessionState& session, int64_t steps, std::vector<std::string> parts);

// Restores in two steps, as variables are.
class SavedPosition {
 public:
  SavedPosition() = default;  // Of a job that starts anew.
  static absl::StatusOr<SavedPosition> Read(SessionState& session, const Checkpoint& checkpoint,
                                            bool rewinds);

  // Whether the data starts again, though the checkpoint may have come further.
  bool is_ignored() const { return is_ignored_; }

  // The session's Services must be paused.
  absl::Status Apply(SessionState& session) &&;

 private:
  bool is_ignored_ = false;
  int64_t steps_ = 0;
  KernelMaker::States states_;
};

}  // namespace sluice::internal
