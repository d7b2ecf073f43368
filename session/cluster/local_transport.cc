#include <deque>
#include <mutex>
#include <utility>

#include "session/cluster/transport.h"

namespace sluice::internal {
namespace {

struct Inbox {
  std::mutex mutex;
  std::deque<Message> messages;
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(int rank, std::shared_ptr<std::vector<Inbox>> inboxes)
      : rank_(rank), inboxes_(std::move(inboxes)) {}

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(inboxes_->size()); }

  void Send(Message message) override {
    Inbox& inbox = (*inboxes_)[std::exchange(message.task, rank_)];
    const std::scoped_lock lock(inbox.mutex);
    inbox.messages.push_back(std::move(message));
  }

  absl::StatusOr<std::optional<Message>> Receive() override {
    Inbox& inbox = (*inboxes_)[rank_];
    const std::scoped_lock lock(inbox.mutex);
    if (inbox.messages.empty()) return std::nullopt;
    Message message = std::move(inbox.messages.front());
    inbox.messages.pop_front();
    return message;
  }

  bool is_flushed() const override { return true; }

 private:
  const int rank_;
  const std::shared_ptr<std::vector<Inbox>> inboxes_;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> MakeLocalTransports(int size) {
  const auto inboxes = std::make_shared<std::vector<Inbox>>(size);
  std::vector<std::unique_ptr<Transport>> transports(size);
  for (int rank = 0; rank < size; ++rank) {
    transports[rank] = std::make_unique<LocalTransport>(rank, inboxes);
  }
  return transports;
}

}  // namespace sluice::internal
