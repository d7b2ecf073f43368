// From absl::Status to TF_Status.
#pragma once

#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "core/guard.h"
#include "sluice/status.h"
#include "tensorflow/c/tf_status.h"

struct TF_Status {
  void Set(absl::Status to) {
    status = std::move(to);
    message.assign(status.message().data(), status.message().size());
  }

  absl::Status status;
  std::string message;  // With a terminating zero.
};

namespace sluice::c_api {

// Runs the body of a C function, which returns a Status. No exception gets past it.
template <typename Body>
void Report(TF_Status* status, const Body& body) {
  status->Set(internal::CatchExceptions([&]() -> absl::Status { return body(); }));
}

// The same for a body that returns a StatusOr<T>. After an error, the function returns `otherwise`.
template <typename T, typename Body>
T ReportOr(T otherwise, TF_Status* status, const Body& body) {
  absl::StatusOr<T> result =
      internal::CatchExceptions([&]() -> absl::StatusOr<T> { return body(); });
  status->Set(result.status());
  return result.ok() ? *std::move(result) : otherwise;
}

// For a function that makes an object for its caller, from a body that returns a StatusOr<T>.
template <typename T, typename Body>
T* ReportNew(TF_Status* status, const Body& body) {
  return ReportOr<T*>(nullptr, status, [&]() -> absl::StatusOr<T*> {
    SLUICE_ASSIGN_OR_RETURN(T made, absl::StatusOr<T>(body()));
    return new T(std::move(made));
  });
}

}  // namespace sluice::c_api
