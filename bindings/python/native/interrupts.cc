#include "bindings/python/native/interrupts.h"

#include <atomic>
#include <csignal>
#include <thread>

#include "bindings/python/native/calls.h"

namespace sluice::python {
namespace {

using SignalHandler = void (*)(int);

std::atomic<const absl::FunctionRef<void()>*> stop_of_main_thread = nullptr;
std::atomic<SignalHandler> pythons_handler = nullptr;
std::atomic<int> handlers_under_way = 0;  // The signal may come to any thread.

void OnInterrupt(int signal) {
  pythons_handler.load()(signal);
  ++handlers_under_way;
  if (const auto* const stop = stop_of_main_thread.load()) (*stop)();
  --handlers_under_way;
}

bool IsMainThread() {
  static const auto main_thread =
      nb::cast<uint64_t>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  return PyThread_get_thread_ident() == main_thread;
}

// Puts OnInterrupt before Python's default handler. Each signal.signal takes it out again, as a
// notebook does before each cell.
bool Listen() {
  const SignalHandler current = PyOS_getsig(SIGINT);
  if (current == OnInterrupt) return true;
  if (current == SIG_DFL || current == SIG_IGN) return false;
  const nb::module_ signals = nb::module_::import_("signal");
  if (!signals.attr("getsignal")(SIGINT).is(signals.attr("default_int_handler"))) return false;
  // Another library's handler may pass the signal on to this one, and so must not be called by it.
  if (pythons_handler != nullptr && pythons_handler != current) return false;
  pythons_handler = current;
  PyOS_setsig(SIGINT, OnInterrupt);
  return true;
}

}  // namespace

Interruptible::Interruptible(absl::FunctionRef<void()> stop)
    : stop_(stop), is_listening_(IsMainThread() && Listen()) {
  if (is_listening_) outer_ = stop_of_main_thread.exchange(&stop_);
}

Interruptible::~Interruptible() {
  if (!is_listening_) return;
  stop_of_main_thread = outer_;
  while (handlers_under_way > 0) std::this_thread::yield();
}

}  // namespace sluice::python
