#include "core/threads/background.h"

#include <utility>

#include <absl/status/statusor.h>

#include "core/guard.h"

namespace sluice::internal {
namespace {

constinit thread_local const Background* turn_of_thread = nullptr;
constinit thread_local int undisturbed_scopes = 0;

// A job that runs out of memory here does so again for whoever needs its result.
bool GiveTurn(const Background& background, std::weak_ptr<Background::Job> job) {
  turn_of_thread = &background;
  const absl::StatusOr<bool> has_worked = CatchExceptions([&]() -> absl::StatusOr<bool> {
    const std::shared_ptr<Background::Job> alive = std::exchange(job, {}).lock();
    return alive != nullptr && alive->TakeTurn();
  });
  turn_of_thread = nullptr;
  return has_worked.value_or(false);
}

}  // namespace

Background::Undisturbed::Undisturbed() { ++undisturbed_scopes; }
Background::Undisturbed::~Undisturbed() { --undisturbed_scopes; }

void Background::Add(std::weak_ptr<Job> job) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(jobs_, [](const std::weak_ptr<Job>& other) { return other.expired(); });
  jobs_.push_back(std::move(job));
}

void Background::Wake() {
  const RunLimits* const limits = RunLimits::current();
  if (!has_helpers() || limits == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (has_ended_) return;
  limits_.emplace(*limits);
  has_news_ = true;
  if (helpers_ < most_helpers_) ScheduleHelper();
}

// A task for each turn lets the pool's other tasks in between.
void Background::ScheduleHelper() {
  pool_.Schedule([this] { RunHelper(); });
  ++helpers_;
}

void Background::RunHelper() {
  std::unique_lock lock(mutex_);
  const RunLimits limits = *limits_;
  has_news_ = false;
  lock.unlock();
  bool has_worked = false;
  {
    const RunLimits::Scope scope(&limits);
    has_worked = RunLimits::Check().ok() && Help();
  }
  lock.lock();
  --helpers_;
  calmed_.notify_all();
  if (has_ended_ || !(has_worked || has_news_)) return;
  CatchExceptions([this] {
    ScheduleHelper();
    return absl::OkStatus();
  }).IgnoreError();
}

bool Background::Help() {
  if (undisturbed_scopes > 0 || turn_of_thread != nullptr) return false;
  std::unique_lock lock(mutex_);
  bool has_worked = false;
  const size_t first = next_job_++;
  for (size_t i = 0; i < jobs_.size() && !has_worked && pauses_ == 0; ++i) {
    std::weak_ptr<Job> job = jobs_[(first + i) % jobs_.size()];
    ++turns_;
    lock.unlock();
    has_worked = GiveTurn(*this, std::move(job));
    lock.lock();
    if (--turns_ == 0) calmed_.notify_all();
  }
  return has_worked;
}

void Background::Pause() {
  std::unique_lock lock(mutex_);
  ++pauses_;
  // Two turns that paused would wait for each other.
  if (turn_of_thread == nullptr) calmed_.wait(lock, [this] { return turns_ == 0; });
}

bool Background::ShouldYield() {
  return turn_of_thread != nullptr && undisturbed_scopes == 0 &&
         turn_of_thread->pauses_.load(std::memory_order_relaxed) > 0;
}

void Background::End() {
  std::unique_lock lock(mutex_);
  ++pauses_;
  has_ended_ = true;
  calmed_.wait(lock, [this] { return turns_ == 0 && helpers_ == 0; });
}

}  // namespace sluice::internal
