#pragma once

#include <cstdint>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// How many true classes each example has. If shape inference does not know, the graph fails.
int64_t NumTrue(const Output& true_classes);

}  // namespace sluice::internal
