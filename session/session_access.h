// What stands behind a Session and a Plan, for the parts of Sluice that are built on it.
#pragma once

#include "session/compiled_run.h"
#include "sluice/session.h"

namespace sluice::internal {

class SessionAccess {
 public:
  static SessionState& StateOf(const Session& session) { return *session.state_; }
  static const CompiledRun& RunOf(const Plan& plan) { return *plan.run_; }
};

}  // namespace sluice::internal
