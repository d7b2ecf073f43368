// Calling Sluice from Python: errors become exceptions, and long calls let other threads run.
#pragma once

#include <string>
#include <utility>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <nanobind/nanobind.h>

namespace sluice::python {

namespace nb = nanobind;

// Raises the class of sluice.errors for the code. A signal that is waiting comes first, since it
// may be what has ended the call.
[[noreturn]] void Raise(const absl::Status& error);

inline void Check(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  if (!result.ok()) Raise(result.status());
  return *std::move(result);
}

// Bytes that are not UTF-8, as a name from a file may have, are shown as escapes.
nb::str ToText(const std::string& bytes);

// Any thread may call this. The warning is issued once a call that has released the GIL returns.
void KeepWarning(absl::string_view warning);
void IssueWarnings();

// Runs `call`, which returns a Status or a StatusOr, without the GIL.
template <typename Call>
auto WithoutGil(const Call& call) {
  auto result = [&] {
    const nb::gil_scoped_release released;
    return call();
  }();
  IssueWarnings();
  return Check(std::move(result));
}

}  // namespace sluice::python
