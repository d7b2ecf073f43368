#include "session/saving/tables.h"

#include "core/typed/prune.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// `user` has no name yet, and takes the table's handle before its other inputs.
absl::StatusOr<std::string> AddUserOf(const Graph& model, const Node& table, Node user,
                                      Graph& graph) {
  // A dense table has inputs: the keys that mark its free buckets.
  std::vector<int> roots;
  for (const TensorName& input : table.inputs) {
    SLUICE_ASSIGN_OR_RETURN(roots.emplace_back(), FindNode(model, input.node, "make a table of"));
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(model, roots));
  for (const LinkedNode& linked : needed) {
    const Node& node = model.nodes()[linked.index];
    if (graph.Find(node.name) == nullptr) SLUICE_RETURN_IF_ERROR(graph.AddNode(node));
  }
  SLUICE_RETURN_IF_ERROR(graph.AddNode(
      {.name = table.name, .op = table.op, .inputs = table.inputs, .attrs = table.attrs}));
  user.name = table.name + " (" + user.op + ")";
  if (table.op.ends_with("V2")) user.op += "V2";
  user.inputs.insert(user.inputs.begin(), {table.name});
  SLUICE_RETURN_IF_ERROR(graph.AddNode(user));
  return user.name;
}

}  // namespace

std::array<std::string, 2> StoredNamesOf(const Node& table) {
  return {table.name + "-keys", table.name + "-values"};
}

absl::StatusOr<std::string> AddTableExport(const Graph& model, const Node& table, Graph& graph) {
  return AddUserOf(model, table,
                   {.name = "",
                    .op = "LookupTableExport",
                    .attrs = {{"Tkeys", table.attrs.get<DType>("key_dtype")},
                              {"Tvalues", table.attrs.get<DType>("value_dtype")}}},
                   graph);
}

absl::StatusOr<std::string> AddTableImport(const Graph& model, const Node& table,
                                           const Tensor& keys, const Tensor& values, Graph& graph) {
  Node filler = {.name = "",
                 .op = "LookupTableImport",
                 .attrs = {{"Tin", keys.dtype()}, {"Tout", values.dtype()}}};
  for (const auto& [role, value] : {std::pair(" (keys)", keys), std::pair(" (values)", values)}) {
    filler.inputs.push_back({table.name + role});
    SLUICE_RETURN_IF_ERROR(graph.AddNode({.name = filler.inputs.back().node,
                                          .op = "Const",
                                          .attrs = {{"dtype", value.dtype()}, {"value", value}}}));
  }
  return AddUserOf(model, table, std::move(filler), graph);
}

}  // namespace sluice::internal
