// What stands behind both a TF_Session and a TFE_Context: a session whose graph grows, and whose
// saver may use the paths that it is fed.
#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "bindings/c/run/devices.h"
#include "core/state/fed_paths.h"
#include "core/typed/resolve.h"
#include "sluice/session.h"

namespace sluice::c_api {

// Safe to use from many threads.
class Runner {
 public:
  static absl::StatusOr<Runner> Start(Graph graph, const SessionOptions& options);

  absl::Status Extend(Graph more) const;
  // A `timeout` above zero takes the place of the session's.
  absl::StatusOr<std::vector<Tensor>> Run(const internal::Request& request,
                                          absl::Span<const Tensor> feeds,
                                          std::chrono::milliseconds timeout = {}) const;
  void Cancel() const { session_.Cancel(); }

  const TF_DeviceList& devices() const { return devices_; }

 private:
  Runner(Session session, TF_DeviceList devices);

  Session session_;
  TF_DeviceList devices_;
  std::shared_ptr<internal::FedPaths> fed_paths_;
};

}  // namespace sluice::c_api
