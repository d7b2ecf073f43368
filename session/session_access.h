// What stands behind a Plan, for the parts of Sluice that are built on it.
#pragma once

#include "session/compiled_run.h"
#include "sluice/session.h"

namespace sluice::internal {

class SessionAccess {
 public:
  static const CompiledRun& RunOf(const Plan& plan) { return *plan.run_; }
};

}  // namespace sluice::internal
