// What a run needs of the other tasks of a cluster.
#pragma once

#include <functional>

#include <absl/status/statusor.h>

#include "core/typed/transfers.h"

namespace sluice::internal {

// One run's connection to the same run on the other tasks. A dead tensor crosses like any other.
// Nothing here blocks, and many threads may call it at once.
class Link {
 public:
  using Receiver = std::function<void(absl::StatusOr<Tensor>)>;

  virtual ~Link() = default;

  virtual absl::Status Send(const Route& route, Tensor value) = 0;
  // A later Poll or Abandon calls `receiver`.
  virtual void Receive(const Route& route, Receiver receiver) = 0;

  // Hands out what has come. An error if another task has failed.
  virtual absl::Status Poll() = 0;
  // Gives an error to each receiver that still waits.
  virtual void Abandon() = 0;
};

}  // namespace sluice::internal
