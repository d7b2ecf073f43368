// A limit on the memory of the tensors that a session makes.
#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

// Each tensor holds a share of its budget, which it may outlive the session by.
class MemoryBudget : public std::enable_shared_from_this<MemoryBudget> {
 public:
  // Charges this thread's new tensors to a budget, or to none if it is null, while it lives.
  class Scope {
   public:
    explicit Scope(MemoryBudget* budget) : outer_(std::exchange(of_this_thread, budget)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { of_this_thread = outer_; }

   private:
    MemoryBudget* const outer_;
  };

  // Null for 0, which is no limit.
  static std::shared_ptr<MemoryBudget> Of(int64_t limit) {
    return limit > 0 ? std::make_shared<MemoryBudget>(limit) : nullptr;
  }
  static MemoryBudget* current() { return of_this_thread; }

  explicit MemoryBudget(int64_t limit) : limit_(limit) {}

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
  static inline constinit thread_local MemoryBudget* of_this_thread = nullptr;

  const int64_t limit_;
  std::atomic<size_t> used_ = 0;
};

// The tighter of this thread's budget and the memory that the process may use.
int64_t MemoryLimit();

absl::Status NotEnoughMemoryFor(absl::string_view what);

// Refuses working space that would pass the limit by itself, and charges nothing. It is for space
// of a size that a graph merely declares. `bytes_each` comes as factors, since their product may
// overflow.
absl::Status CheckRoomFor(int64_t count, absl::string_view things,
                          std::initializer_list<int64_t> bytes_each);

// Gives this thread a budget of its own for as long as it lives, unless `limit` is 0.
class ScopedMemoryLimit {
 public:
  explicit ScopedMemoryLimit(int64_t limit)
      : budget_(MemoryBudget::Of(limit)),
        scope_(budget_ != nullptr ? budget_.get() : MemoryBudget::current()) {}

 private:
  const std::shared_ptr<MemoryBudget> budget_;
  const MemoryBudget::Scope scope_;
};

}  // namespace sluice::internal
