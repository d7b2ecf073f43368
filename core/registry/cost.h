// Applying an op's cost rule to a node. The placer's estimates and a summary's FLOPs come from it.
#pragma once

#include <absl/types/span.h>

#include "core/registry/op_def.h"
#include "sluice/op.h"

namespace sluice::internal {

struct CostEstimate {
  Cost cost;
  bool is_lower_bound = false;  // A size that is not known was counted as 1, or the rule threw.
};

CostEstimate EstimateCost(const OpDef& op, const Attrs& attrs,
                          absl::Span<const PartialShape> inputs,
                          absl::Span<const PartialShape> outputs);

}  // namespace sluice::internal
