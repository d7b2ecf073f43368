// Storing the lookup tables of a graph in a block format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/graph.h"

namespace sluice::internal {

struct QuantizedTable {
  std::string name;
  Shape shape;
  int64_t bytes_before = 0;
  int64_t bytes_after = 0;  // If it is no less, the table was left as it is.
  double rms_error = 0;
  double greatest_error = 0;
  double rms = 0;  // Of the values.
};

struct QuantizedGraph {
  Graph graph;
  std::vector<QuantizedTable> tables;
};

// A table is a constant matrix of floats from which some node gathers rows. Such a node then
// decodes those rows alone, and every node keeps its name and its type. Rows are padded to whole
// blocks.
absl::StatusOr<QuantizedGraph> QuantizeTables(Graph graph, absl::string_view format);

}  // namespace sluice::internal
