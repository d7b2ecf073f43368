// The best loops that this CPU can run, by op and dtype.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

template <typename Loop>
using LoopTable = std::map<std::pair<std::string, DType>, Loop>;

// For each kind of loop in loop_types.h.
template <typename Loop>
const LoopTable<Loop>& AllLoops();

// For a kernel's constructor, not for each call. The op's signature must have made sure that the
// loop exists.
template <typename Loop>
Loop FindLoop(const std::string& op, DType dtype) {
  return AllLoops<Loop>().at({op, dtype});
}

}  // namespace sluice::internal
