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

// Gives the loops of the baseline, and then those of the widest set that is allowed. That set has
// loops only where it gains.
void ListActiveLoops(LoopSink& sink);

template <typename Loop>
const LoopTable<Loop>& AllLoops() {
  struct Collector final : LoopSink {
    Collector() { ListActiveLoops(*this); }

    LoopTable<Loop> table;

   private:
    void Take(const std::type_info& kind, const char* op, DType dtype, const void* loop) override {
      if (kind == typeid(Loop))
        table.insert_or_assign({op, dtype}, *static_cast<const Loop*>(loop));
    }
  };
  static const Collector& collector = *new Collector;
  return collector.table;
}

// For a kernel's constructor, not for each call. The op's signature must have made sure that the
// loop exists.
template <typename Loop>
Loop FindLoop(const std::string& op, DType dtype) {
  return AllLoops<Loop>().at({op, dtype});
}

}  // namespace sluice::internal
