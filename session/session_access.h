// What stands behind a Session and a Plan, for the parts of Sluice that are built on them.
#pragma once

#include <absl/status/statusor.h>

#include "session/session_state.h"
#include "sluice/session.h"

namespace sluice::internal {

class SessionAccess {
 public:
  // As Session::Create, which uses the simple placer.
  static absl::StatusOr<Session> Create(Graph graph, const SessionOptions& options,
                                        PlacementStrategy strategy);

  static const std::shared_ptr<SessionState>& StateOf(const Session& session) {
    return session.state_;
  }
  static const CompiledRun& RunOf(const Plan& plan) { return *plan.run_; }
};

}  // namespace sluice::internal
