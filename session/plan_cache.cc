#include "session/plan_cache.h"

#include <utility>

namespace sluice::internal {
namespace {

// In nodes, of which each takes about a kilobyte.
constexpr int64_t kCapacity = 100'000;
constexpr int64_t kOverheadPerPlan = 16;
// However large they are, so that a loop over a few plans never compiles.
constexpr size_t kFewestPlans = 16;

int64_t SizeOf(const CompiledRun& plan) { return kOverheadPerPlan + plan.num_nodes(); }

}  // namespace

PlanCache::PlanPtr PlanCache::Find(const Request& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_request_.find(request);
  if (found == by_request_.end()) return nullptr;
  plans_.splice(plans_.begin(), plans_, found->second);
  return plans_.front();
}

PlanCache::PlanPtr PlanCache::Add(PlanPtr plan) {
  std::list<PlanPtr> dropped;  // They are freed after the lock is released.
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_request_.find(plan->request()); found != by_request_.end()) {
    return *found->second;
  }
  size_ += SizeOf(*plan);
  plans_.push_front(std::move(plan));
  by_request_.emplace(plans_.front()->request(), plans_.begin());
  while (size_ > kCapacity && plans_.size() > kFewestPlans) {
    size_ -= SizeOf(*plans_.back());
    by_request_.erase(plans_.back()->request());
    dropped.splice(dropped.end(), plans_, std::prev(plans_.end()));
  }
  return plans_.front();
}

void PlanCache::Clear() {
  std::list<PlanPtr> dropped;  // As above.
  const std::scoped_lock lock(mutex_);
  dropped.swap(plans_);
  by_request_.clear();
  size_ = 0;
}

}  // namespace sluice::internal
