// The nodes by which the contents of a mutable lookup table go to and from a checkpoint.
#pragma once

#include <array>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "sluice/graph.h"

namespace sluice::internal {

// The keys and the values are two tensors, which are named as TensorFlow 1 names them.
std::array<std::string, 2> StoredNamesOf(const Node& table);

// Each adds `table`, a node of `model`, and another node to `graph`, and returns the name of the
// latter. That of the first gives the keys and the values, and that of the second puts them in.
absl::StatusOr<std::string> AddTableExport(const Graph& model, const Node& table, Graph& graph);
absl::StatusOr<std::string> AddTableImport(const Graph& model, const Node& table,
                                           const Tensor& keys, const Tensor& values, Graph& graph);

}  // namespace sluice::internal
