// A limit on the memory of the tensors that some threads make.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace sluice::internal {

// Each tensor holds a share of its budget, which it may outlive the session by.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  explicit MemoryBudget(int64_t limit) : limit_(limit) {}

  // What this thread's new tensors are charged to, if anything.
  static inline constinit thread_local MemoryBudget* current = nullptr;

  int64_t limit() const { return limit_; }

  // False if that would pass the limit.
  bool Take(size_t bytes) {
    if (bytes > static_cast<size_t>(limit_)) return false;
    if (used_.fetch_add(bytes) + bytes <= static_cast<size_t>(limit_)) return true;
    GiveBack(bytes);
    return false;
  }
  void GiveBack(size_t bytes) { used_ -= bytes; }

 private:
  const int64_t limit_;
  std::atomic<size_t> used_ = 0;
};

// Gives this thread a budget of its own for as long as it lives, unless `limit` is 0.
class ScopedMemoryLimit {
 public:
  explicit ScopedMemoryLimit(int64_t limit)
      : budget_(limit > 0 ? std::make_shared<MemoryBudget>(limit) : nullptr) {
    if (budget_ != nullptr) MemoryBudget::current = budget_.get();
  }
  ScopedMemoryLimit(const ScopedMemoryLimit&) = delete;
  ScopedMemoryLimit& operator=(const ScopedMemoryLimit&) = delete;
  ~ScopedMemoryLimit() { MemoryBudget::current = outer_; }

 private:
  const std::shared_ptr<MemoryBudget> budget_;
  MemoryBudget* const outer_ = MemoryBudget::current;
};

}  // namespace sluice::internal
