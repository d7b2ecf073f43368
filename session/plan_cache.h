// The plans that a session was asked for most recently.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "core/typed/resolve.h"
#include "session/compiled_run.h"

namespace sluice::internal {

// It is bounded by the number of nodes in its plans. One that it drops lives on for as long as a
// user holds it. Safe to use from many threads.
class PlanCache {
 public:
  using PlanPtr = std::shared_ptr<const CompiledRun>;

  // Null if there is none.
  PlanPtr Find(const Request& request);
  // Returns `plan`, or the one that another thread has added for the same request meanwhile.
  PlanPtr Add(PlanPtr plan);
  void Clear();

 private:
  std::mutex mutex_;
  std::list<PlanPtr> plans_;  // The most recent first.
  std::map<Request, std::list<PlanPtr>::iterator> by_request_;
  int64_t size_ = 0;
};

}  // namespace sluice::internal
