// Moving tensors between the tasks of a cluster.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/tensor.h"

namespace sluice::internal {

// What all tasks call one run: the numbers of its session, of its plan, and of itself.
using RunId = std::array<int64_t, 3>;

struct Message {
  int task;  // The rank of the other end.
  RunId run;
  int64_t channel;
  Tensor value;  // Numbers, strings, or no value.
};

// Messages from one task to another keep their order. Nothing blocks, and one thread at a time
// calls it.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // The value must not change afterwards.
  virtual void Send(Message message) = 0;
  // Also moves along what is being sent. After an error the transport is of no more use.
  virtual absl::StatusOr<std::optional<Message>> Receive() = 0;
  // Whether all that was sent gets there without further calls.
  virtual bool is_flushed() const = 0;
};

// For tasks that are threads of this process.
std::vector<std::unique_ptr<Transport>> MakeLocalTransports(int size);

}  // namespace sluice::internal
