// The ops of TensorFlow's dataflow control, which the executor treats specially.
//
// A Switch leaves one of its outputs dead, and a node with a dead input is dead too, until a Merge.
// Enter passes a value into the frame of a loop, NextIteration to its next turn, and Exit out.
// The transfers between the tasks of a cluster pass deadness on.
#pragma once

#include <cstdint>

namespace sluice::internal {

enum class FlowRole : uint8_t {
  kNone,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kTrigger,
  kRemoteSend,  // For the last two, see core/typed/transfers.h.
  kRemoteRecv
};

}  // namespace sluice::internal
