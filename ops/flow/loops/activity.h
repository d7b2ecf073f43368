// Which of a loop's variables a gradient must pass through.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// A turn makes `results` of `arguments`. A variable is active if, in some turn, it depends on one
// that `is_source` at the start, and one that `is_sink` at the end depends on it.
std::vector<bool> FindActive(absl::Span<const Output> arguments, absl::Span<const Output> results,
                             const std::vector<bool>& is_source, const std::vector<bool>& is_sink);

}  // namespace sluice::internal
