#include "session/export/frozen_tables.h"

#include <utility>

#include "core/registry/op_traits.h"
#include "core/state/variable_store.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// The ops of the first version take a table by reference, and those of the second by handle.
std::string OpOn(const Node& table, const std::string& op) {
  return table.op.ends_with("V2") ? op + "V2" : op;
}

// The node that makes a tensor, behind those that hand it on. Null if there is none.
const Node* SourceOf(const Graph& graph, const OpRegistry& ops, TensorName tensor) {
  for (size_t hops = 0; hops < graph.nodes().size(); ++hops) {
    const Node* const node = graph.Find(tensor.node);
    if (node == nullptr || !TraitsOf(ops, node->op).is_identity ||
        tensor.index >= std::ssize(node->inputs)) {
      return node;
    }
    tensor = node->inputs[tensor.index];
  }
  return nullptr;
}

std::pair<std::string, std::string> IdentityOf(const Node& table) {
  return {table.attrs.get<std::string>("container"),
          VariableStore::SharedName(table.name, table.attrs)};
}

}  // namespace

bool FillsTable(const Graph& graph, const OpRegistry& ops, const Node& node, const Node& table) {
  if (node.inputs.empty() || TraitsOf(ops, node.op).state != StateRole::kFillsTable) {
    return false;
  }
  const Node* const filled = SourceOf(graph, ops, node.inputs.front());
  return filled != nullptr && TraitsOf(ops, filled->op).declares_table() &&
         IdentityOf(*filled) == IdentityOf(table);
}

Node TableExporter(const Node& table, std::string name) {
  return {.name = std::move(name),
          .op = OpOn(table, "LookupTableExport"),
          .inputs = {{table.name}},
          .attrs = {{"Tkeys", table.attrs.get<DType>("key_dtype")},
                    {"Tvalues", table.attrs.get<DType>("value_dtype")}}};
}

absl::StatusOr<std::string> AddTableFiller(const Node& table, const Tensor& keys,
                                           const Tensor& values, const std::string& scope,
                                           Graph& graph) {
  absl::Status status;
  const auto add = [&](const char* name, std::string op, std::vector<TensorName> inputs,
                       Attrs attrs, std::vector<std::string> after = {}) {
    status.Update(graph.AddNode({scope + "/" + name, std::move(op), std::move(inputs),
                                 std::move(after), table.device, std::move(attrs)}));
    return TensorName{scope + "/" + name};
  };
  const auto constant = [&](const char* name, const Tensor& value) {
    // It waits for the table, to be in the same loop or branch.
    return add(name, "Const", {}, {{"dtype", value.dtype()}, {"value", value}}, {table.name});
  };
  const TensorName handle = {table.name};
  const Attrs of_bools = {{"T", DType::kBool}};
  const TensorName size = add("size", OpOn(table, "LookupTableSize"), {handle}, {});
  const TensorName is_empty =
      add("is_empty", "Equal", {size, constant("zero", Tensor::Scalar<int64_t>(0))},
          {{"T", DType::kInt64}});
  const TensorName if_filled = add("switch", "Switch", {is_empty, is_empty}, of_bools);
  const TensorName if_empty = add("if_empty", "Identity", {{if_filled.node, 1}}, of_bools);
  const TensorName put = add("import", OpOn(table, "LookupTableImport"),
                             {handle, constant("keys", keys), constant("values", values)},
                             {{"Tin", keys.dtype()}, {"Tout", values.dtype()}}, {if_empty.node});
  const TensorName done = add("imported", "Identity", {if_empty}, of_bools, {put.node});
  const TensorName ready =
      add("ready", "Merge", {if_filled, done}, {{"T", DType::kBool}, {"N", 2}});
  SLUICE_RETURN_IF_ERROR(status);
  return ready.node;
}

}  // namespace sluice::internal
