// The contents of lookup tables, taken out of a session and put into a graph as constants.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/graph.h"
#include "sluice/op.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// Whether `node` gives all of the contents to `table`, in `graph`.
bool FillsTable(const Graph& graph, const OpRegistry& ops, const Node& node, const Node& table);

// A node whose outputs are the keys and the values of `table`.
Node TableExporter(const Node& table, std::string name);

// Adds nodes that put the pairs into `table` if it is empty, and so only in a session's first run.
// Their names start with `scope`. Returns the one that the table's users must wait for.
absl::StatusOr<std::string> AddTableFiller(const Node& table, const Tensor& keys,
                                           const Tensor& values, const std::string& scope,
                                           Graph& graph);

}  // namespace sluice::internal
