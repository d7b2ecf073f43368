// What the executor needs of the other tasks of a cluster.
#pragma once

#include <optional>

#include <absl/status/statusor.h>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

// One run's connection to the same run on the other tasks. A dead tensor crosses like any other.
// Nothing here blocks, and many threads may call it at once.
class Link {
 public:
  struct Arrival {
    int step;
    Tensor value;
  };

  virtual ~Link() = default;

  // `node` is a _RemoteSend or a _RemoteRecv.
  virtual absl::Status Send(const TypedNode& node, Tensor value) = 0;
  virtual void Expect(const TypedNode& node, int step) = 0;

  virtual bool is_expecting() const = 0;
  // Something that was expected, if it has come. An error if another task has failed.
  virtual absl::StatusOr<std::optional<Arrival>> Poll() = 0;
};

}  // namespace sluice::internal
