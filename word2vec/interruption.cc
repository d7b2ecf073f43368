#include "word2vec/interruption.h"

#include <atomic>

namespace sluice::word2vec {
namespace {

std::atomic<bool>& SignalWasNoted() {
  static constinit std::atomic<bool> value = false;
  return value;
}

}  // namespace

Interruption::Interruption() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    Handle(signal, [](int /*signal*/) { SignalWasNoted() = true; });
  for (const int signal : {SIGPIPE, SIGXFSZ}) Handle(signal, SIG_IGN);
}

Interruption::~Interruption() {
  for (const auto& [signal, action] : earlier_) sigaction(signal, &action, nullptr);
  SignalWasNoted() = false;
}

bool Interruption::has_come() { return SignalWasNoted(); }

void Interruption::Handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // That is nohup's wish.
  earlier_.emplace_back(signal, action);
  // Without SA_RESTART, so that a signal ends the wait for a pipe that nobody reads.
  action = {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

}  // namespace sluice::word2vec
