// Cost rules that several families of ops share.
#pragma once

#include <cstdint>
#include <vector>

#include "sluice/op.h"

namespace sluice::internal {

// A lookup costs what its result does, however large its table is.
inline Cost LookupCost(CostContext& c) { return {.elements = c.Count(c.output(0))}; }

// One operation for each element of each window. The attr "ksize" has the window's sizes.
inline Cost PoolCost(CostContext& c) {
  double operations = c.Count(c.output(0));
  for (const Dim size : c.attr<std::vector<int64_t>>("ksize")) operations *= c.Count(size);
  return {.operations = operations};
}

}  // namespace sluice::internal
