// Sorts a task's messages by run, and lets the tasks agree on how each run has ended.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <absl/types/span.h>

#include "core/runtime/link.h"
#include "session/cluster/transport.h"

namespace sluice::internal {

// Safe to use from many threads.
class Mailroom {
 public:
  explicit Mailroom(std::unique_ptr<Transport> transport);

  int rank() const { return transport_->rank(); }
  int size() const { return transport_->size(); }
  int64_t NextSessionNumber() { return sessions_++; }

  // Makes the others fail rather than wait for this task, and waits until all have left.
  void Leave();

 private:
  friend class RunLink;

  using Sender = std::pair<int, int64_t>;  // A task and a channel.

  struct Box {
    std::map<Sender, std::deque<Tensor>> early;  // What has come before it was expected.
    std::map<Sender, Link::Receiver> expected;
    std::vector<std::pair<Link::Receiver, Tensor>> arrivals;
    std::map<int, absl::StatusOr<std::string>> ends;  // A task sends nothing after its end.
  };

  // These need the lock.
  void Collect();
  void Sort(Message message);
  void SendToOthers(const RunId& run, int64_t channel, const Tensor& value);

  const std::unique_ptr<Transport> transport_;
  std::atomic<int64_t> sessions_ = 0;
  std::mutex mutex_;  // Guards the transport and all that follows.
  std::map<RunId, Box> boxes_;
  std::vector<bool> has_left_;
  absl::Status broken_;
};

// Every task makes one with the same id, and finishes it.
class RunLink final : public Link {
 public:
  // `tasks` are their names, for errors.
  RunLink(Mailroom& mailroom, absl::Span<const std::string> tasks, const RunId& id);

  absl::Status Send(const Route& route, Tensor value) override;
  void Receive(const Route& route, Receiver receiver) override;
  absl::Status Poll() override;
  void Abandon() override;

  // Waits for all tasks, and returns what each has given here, or the first one's error. Only
  // this thread's limits end it sooner.
  absl::StatusOr<std::vector<std::string>> Finish(absl::StatusOr<std::string> own) &&;

 private:
  // These need the lock.
  absl::Status Refresh();
  absl::Status CheckOtherTasks();
  absl::Status OfTask(int task, const absl::Status& error) const;

  Mailroom& mailroom_;
  const absl::Span<const std::string> tasks_;
  const RunId id_;
  Mailroom::Box& box_;
  bool was_stopped_by_another_ = false;
};

}  // namespace sluice::internal
