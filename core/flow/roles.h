// The ops of TensorFlow's dataflow control, which the executor treats specially.
//
// A Switch leaves one of its outputs dead, and a node with a dead input is dead too, until a Merge.
// Enter passes a value into the frame of a loop, NextIteration to its next turn, and Exit out.
// The transfers between the tasks of a cluster pass deadness on.
#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>
#include <absl/strings/strip.h>

namespace sluice::internal {

enum class FlowRole : uint8_t {
  kNone,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kTrigger,
  kRemoteSend,  // The next two are roles of nodes, not of ops: see core/typed/transfers.h.
  kRemoteRecv
};

inline FlowRole FlowRoleOf(absl::string_view op) {
  absl::ConsumePrefix(&op, "Ref");
  if (op == "Switch") return FlowRole::kSwitch;
  if (op == "Merge") return FlowRole::kMerge;
  if (op == "Enter") return FlowRole::kEnter;
  if (op == "Exit") return FlowRole::kExit;
  if (op == "NextIteration") return FlowRole::kNextIteration;
  return op == "ControlTrigger" ? FlowRole::kTrigger : FlowRole::kNone;
}

}  // namespace sluice::internal
