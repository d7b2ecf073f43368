// Ctrl-C during a call that has released the GIL. Python's own handler only notes the signal, and
// raises KeyboardInterrupt once the call has returned. This makes it return.
#pragma once

#include <absl/functional/function_ref.h>

namespace sluice::python {

// While it lives, SIGINT calls `stop` too, which must be safe in a signal handler. That is so only
// on the main thread, and unless the program has its own handler, which may want the call to go on.
// It is made and destroyed under the GIL.
class Interruptible {
 public:
  explicit Interruptible(absl::FunctionRef<void()> stop);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  const absl::FunctionRef<void()> stop_;
  const absl::FunctionRef<void()>* outer_ = nullptr;
  bool is_listening_ = false;
};

}  // namespace sluice::python
