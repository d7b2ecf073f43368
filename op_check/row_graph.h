// The graph that a row of llama.cpp's op table stands for.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/graph_builder.h"

namespace sluice::internal {

struct RowGraph {
  enum class Values : uint8_t { kNormal, kPositive, kNegative, kIndices, kDistinctIndices };
  struct Input {
    Output placeholder;
    std::string format;  // If it holds blocks.
    Values values;
    int64_t limit;  // Of indices. Distinct ones differ along the last axis.
  };

  // Fails for an op or a field that it does not know.
  static absl::StatusOr<RowGraph> Of(absl::string_view ggml_op, absl::string_view params);

  GraphBuilder graph;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

}  // namespace sluice::internal
