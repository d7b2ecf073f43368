// A summary and the findings of lint as JSON. What a file cannot tell is null.

#include <algorithm>

#include "inspect/inspected.h"
#include "inspect/json.h"
#include "inspect/lint/facts.h"
#include "inspect/summary/summary.h"

namespace sluice::internal {
namespace {

bool HasKinds(const Outline& outline) { return !outline.listing || outline.listing->has_types; }

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json TensorToJson(const Outline& outline, const std::string& name) {
  Json tensor = {{"name", name}, {"dtype", nullptr}, {"shape", nullptr}};
  if (const std::optional<int> id = outline.Find(name)) {
    const PartialShape& shape = outline.values[*id].shape;
    tensor["dtype"] = OrNull(VariableRowOf(outline, *id).dtype);
    if (shape.has_rank()) tensor["shape"] = std::vector(shape.dims().begin(), shape.dims().end());
  }
  return tensor;
}

Json TensorsToJson(const Outline& outline, const std::vector<Summary::Entry>& entries) {
  Json list = Json::array();
  for (const Summary::Entry& entry : entries) list.push_back(TensorToJson(outline, entry.name));
  return list;
}

Json SignaturesToJson(const Inspected& model) {
  Json signatures = Json::object();
  for (const auto& [name, signature] : model.graph.signatures()) {
    for (const auto* side : {&signature.inputs, &signature.outputs}) {
      Json& tensors = signatures[name][side == &signature.inputs ? "inputs" : "outputs"];
      tensors = Json::object();
      for (const auto& [key, tensor] : *side) tensors[key] = TensorToJson(model.outline, tensor);
    }
  }
  return signatures;
}

Json LossesToJson(const Outline& outline) {
  if (outline.losses.empty() && !(outline.listing && outline.listing->losses)) return {};
  return ValueNames(outline, outline.losses);
}

void AddCounts(const Outline& outline, Json& json) {
  std::map<std::string, int64_t> by_kind;
  std::map<std::string, int64_t> by_dtype;
  const Ids variables = VariablesOf(outline);
  for (const int id : variables) {
    const VariableRow row = VariableRowOf(outline, id);
    ++by_kind[row.kind];
    ++by_dtype[row.dtype.empty() ? "unknown" : row.dtype];
  }
  json["variables"] = variables.size();
  json["functions"] = FunctionsOf(outline).size();
  json["variables_by_type"] = HasKinds(outline) ? Json(by_kind) : Json();
  json["variables_by_dtype"] = HasKinds(outline) ? Json(by_dtype) : Json();
  Json& declared = json["declared"];
  if (!outline.listing || !outline.listing->heading) return;
  const Listing::Heading& heading = *outline.listing->heading;
  declared["variables"] = heading.variables;
  declared["with_arrays"] = heading.with_arrays;
  declared["functions"] = heading.functions;
  declared["function_defs"] = heading.function_defs;
}

void AddTables(const Outline& outline, Json& json) {
  Json& variables = json["variable_table"] = Json::array();
  for (const int id : VariablesOf(outline)) {
    const VariableRow row = VariableRowOf(outline, id);
    Json& entry = variables.emplace_back(TensorToJson(outline, row.value.name));
    entry["type"] = OrNull(row.kind);
    entry["output_of"] = row.output_of == "<none>" ? Json() : Json(row.output_of);
    entry["input_to"] = row.input_to;
  }
  Json& functions = json["function_table"] = Json::array();
  for (const int id : FunctionsOf(outline)) {
    const Outline::Node& node = outline.nodes[id];
    Json& entry = functions.emplace_back();
    entry["name"] = node.name;
    entry["op"] = node.op;
    entry["inputs"] = ValueNames(outline, node.inputs);
    entry["control_inputs"] = NodeNames(outline, node.after);
    entry["outputs"] = ValueNames(outline, node.outputs);
  }
}

// Gives tensors by name, and functions by their rows in the summary's table.
class FactWriter {
 public:
  explicit FactWriter(const Outline& outline)
      : outline_(outline), functions_(FunctionsOf(outline)) {}

  Json Write() && {
    facts_["model_copies"] = EqualRuns(outline_).size();
    Json& repeated = facts_["repeated_functions"] = Json::array();
    for (const Ids& group : RepeatedFunctions(outline_)) repeated.push_back(Numbers(group));
    facts_["undefined_variables"] = Names(UndefinedValues(outline_));
    facts_["unlisted_edges"] = Edges(UnlistedEdges(outline_));

    const bool has_kinds = HasKinds(outline_);
    Set("unused_placeholders", has_kinds, Names(UnusedPlaceholders(outline_)));
    Set("unused_trainables", has_kinds, Names(UnusedTrainables(outline_)));
    Set("mixed_dtype_edges", has_kinds, Edges(MixedDTypeEdges(outline_)));
    AddReach(has_kinds && !outline_.losses.empty());
    return std::move(facts_);
  }

 private:
  void AddReach(bool is_known) {
    const Reach reach = Upstream(outline_, outline_.losses);
    Ids apart;
    Ids placeholders;
    Ids trainables;
    Ids reaching;
    for (const int id : VariablesOf(outline_)) {
      const Outline::Value& value = outline_.values[id];
      if (value.is_trainable) (reach.values[id] ? reaching : trainables).push_back(id);
      if (reach.values[id]) continue;
      apart.push_back(id);
      if (value.kind == TensorKind::kPlaceholder) placeholders.push_back(id);
    }
    Ids functions = functions_;
    std::erase_if(functions, [&](int id) -> bool { return reach.nodes[id]; });
    Set("functions_not_reaching_loss", is_known, Numbers(functions));
    Set("variables_not_reaching_loss", is_known, apart.size());
    Set("placeholders_not_reaching_loss", is_known, Names(placeholders));
    Set("trainables_not_reaching_loss", is_known, Names(trainables));
    Set("parameters_reaching_loss", is_known, AmountOf(outline_, reaching).elements);
  }

  void Set(const char* key, bool is_known, Json fact) {
    facts_[key] = is_known ? std::move(fact) : Json();
  }

  Json Names(const Ids& values) const {
    std::vector<std::string> names = ValueNames(outline_, values);
    std::ranges::sort(names);
    return names;
  }

  int64_t Number(int node) const {
    return std::ranges::lower_bound(functions_, node) - functions_.begin();
  }

  Json Numbers(const Ids& nodes) const {
    Json list = Json::array();
    for (const int node : nodes) list.push_back(Number(node));
    return list;
  }

  Json Edges(const std::vector<Edge>& edges) const {
    Json list = Json::array();
    for (const auto& [value, node] : edges) {
      list.push_back(Json::array({outline_.values[value].name, Number(node)}));
    }
    return list;
  }

  const Outline& outline_;
  const Ids functions_;
  Json facts_;
};

}  // namespace

std::string SummaryToJson(const Inspected& model, const Summary& summary, bool with_tables) {
  const Outline& outline = model.outline;
  Json json;
  json["inputs"] = TensorsToJson(outline, summary.inputs);
  json["outputs"] = TensorsToJson(outline, summary.outputs);
  json["signatures"] = SignaturesToJson(model);
  json["loss_variables"] = LossesToJson(outline);
  json["parameter_count"] = HasKinds(outline) ? Json(summary.parameter_count) : Json();
  json["parameter_bytes"] = HasKinds(outline) ? Json(summary.parameter_bytes) : Json();
  json["flops"] = summary.flops;
  json["flops_are_lower_bound"] = summary.flops_are_lower_bound;
  json["functions_by_op"] = summary.functions_by_op;
  json["missing_ops"] = summary.missing_ops;
  json["run_command"] = OrNull(summary.run_command);
  AddCounts(outline, json);
  if (with_tables) AddTables(outline, json);
  return JsonText(json, 1) + "\n";
}

std::string LintToJson(const Outline& outline, const std::vector<Finding>& findings) {
  Json json;
  Json& list = json["findings"] = Json::array();
  for (const Finding& finding : findings) {
    Json& entry = list.emplace_back();
    entry["severity"] = finding.is_error ? "error" : "warning";
    entry["rule"] = finding.rule;
    entry["title"] = finding.title;
    entry["detail"] = finding.detail;
    entry["nodes"] = finding.nodes;
    entry["remedy"] = finding.remedy;
  }
  json["facts"] = FactWriter(outline).Write();
  return JsonText(json, 1) + "\n";
}

}  // namespace sluice::internal
