#include "inspect/summary/summary.h"

#include <algorithm>
#include <set>

#include <absl/strings/str_cat.h>

#include "inspect/outline/roles.h"

namespace sluice::internal {
namespace {

Ids SignatureInputsOf(const Inspected& model) {
  std::set<int> inputs;
  for (const auto& [name, signature] : model.graph.signatures()) {
    for (const auto& [key, tensor] : signature.inputs) inputs.insert(*model.outline.Find(tensor));
  }
  return {inputs.begin(), inputs.end()};
}

std::vector<Summary::Entry> EntriesOf(const Outline& outline, const Ids& ids) {
  std::vector<Summary::Entry> entries;
  for (const int id : ids) {
    const Outline::Value& value = outline.values[id];
    if (value.is_defined) entries.push_back({value.name, value.dtype, value.shape});
  }
  return entries;
}

// With the batch at 1, shape inference gets past the Reshape of a computed shape.
FlopCount CountFlopsOfOneExample(const Inspected& model) {
  Ids outputs = LikelyOutputsOf(model.outline);
  if (model.outline.listing) return CountFlops(model.outline, outputs);
  const auto* signature = MainSignatureOf(model.graph);
  if (signature != nullptr && model.options.outputs.empty()) {
    outputs.clear();
    for (const auto& [key, tensor] : signature->second.outputs) {
      if (const std::optional<int> id = model.outline.Find(tensor)) outputs.push_back(*id);
    }
  }
  // Some models cannot take a batch of 1.
  const Outline of_one = OutlineOf(model.graph, *model.options.ops, /*batch=*/1);
  return CountFlops(of_one.faults.size() > model.outline.faults.size() ? model.outline : of_one,
                    outputs);
}

}  // namespace

Summary Summarize(const Inspected& model) {
  const Outline& outline = model.outline;
  Summary summary;
  summary.inputs = EntriesOf(
      outline, model.graph.signatures().empty() ? InputsOf(outline) : SignatureInputsOf(model));
  summary.outputs = EntriesOf(outline, LikelyOutputsOf(outline));
  const Amount parameters = AmountOf(outline, ParametersOf(outline));
  summary.parameter_count = parameters.elements;
  summary.parameter_bytes = parameters.bytes;
  const FlopCount count = CountFlopsOfOneExample(model);
  summary.flops = count.flops;
  summary.flops_are_lower_bound = count.is_lower_bound || outline.HasImportFaults();
  std::set<std::string> missing;
  for (const Outline::Node& node : outline.nodes) {
    if (node.is_function) ++summary.functions_by_op[node.op];
    if (node.def == nullptr) missing.insert(node.op);
  }
  summary.missing_ops.assign(missing.begin(), missing.end());
  if (!outline.listing && !outline.HasImportFaults()) summary.run_command = RunCommandFor(model);
  return summary;
}

const std::pair<const std::string, Signature>* MainSignatureOf(const Graph& graph) {
  const auto& signatures = graph.signatures();
  if (signatures.empty()) return nullptr;
  const auto usual = signatures.find("serving_default");
  return &*(usual != signatures.end() ? usual : signatures.begin());
}

Ids ParametersOf(const Outline& outline) {
  const bool is_frozen =
      !outline.listing &&
      std::ranges::count(outline.values, TensorKind::kVariable, &Outline::Value::kind) == 0;
  return ValuesWhere(outline, [&](int id) {
    const Outline::Value& value = outline.values[id];
    if (!is_frozen) return value.is_trainable;
    return value.kind == TensorKind::kConstant && IsFloating(value.dtype) && value.shape.rank() > 0;
  });
}

Ids StateOf(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) {
    return outline.values[id].kind == TensorKind::kVariable && !outline.values[id].is_trainable;
  });
}

VariableRow VariableRowOf(const Outline& outline, int value) {
  const Outline::Value& of = outline.values[value];
  const std::string kind(kTensorKindNames[static_cast<int>(of.kind)]);
  if (outline.listing && of.is_defined) {
    const Listing::Variable& row = outline.listing->variables[value];
    return {of, kind, row.dtype, row.output_of, row.input_to};
  }
  std::string output_of = "<none>";
  for (const int id : of.producers) {
    const Outline::Node& node = outline.nodes[id];
    if (node.is_function) output_of = absl::StrCat(node.name, "(", node.op, ")");
  }
  return {of, kind, of.dtype == DType::kInvalid ? "" : DTypeName(of.dtype), output_of,
          NodeNames(outline, of.readers)};
}

Ids VariablesOf(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) { return outline.values[id].is_defined; });
}

Ids FunctionsOf(const Outline& outline) {
  return NodesWhere(outline, [&](int id) { return outline.nodes[id].is_function; });
}

}  // namespace sluice::internal
