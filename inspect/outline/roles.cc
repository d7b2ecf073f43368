#include "inspect/outline/roles.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "core/flow/roles.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {
namespace {

// "dense" for "dense_12".
absl::string_view WithoutNumber(absl::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != absl::string_view::npos && name[last] == '_' ? name.substr(0, last) : name;
}

bool IsInScope(absl::string_view name, std::initializer_list<absl::string_view> scopes) {
  for (size_t end = 0; (end = name.find('/')) != absl::string_view::npos;
       name.remove_prefix(end + 1)) {
    if (std::ranges::count(scopes, WithoutNumber(name.substr(0, end))) > 0) return true;
  }
  return false;
}

bool IgnoresElements(const Outline::Node& node) {
  return node.is_shape_only() || node.traits.state == StateRole::kIgnoresValue;
}

bool OnlyPassesOn(const Outline::Node& node) {
  return node.op == "Identity" || node.traits.state == StateRole::kReadsWhole;
}

bool IsRead(const Outline& outline, const Outline::Node& node) {
  return std::ranges::any_of(node.outputs,
                             [&](int value) { return !outline.values[value].readers.empty(); });
}

// Follows each variable through the nodes that pass it on, to those that read and write it. The
// Identity of a reference variable shares its memory, so that is only passing it on.
class VariableTracer {
 public:
  explicit VariableTracer(Outline& outline) : outline_(outline), aliases_(outline.values.size()) {
    for (int id = 0; id < std::ssize(aliases_); ++id) {
      if (outline.values[id].kind == TensorKind::kVariable) aliases_[id] = Alias{id, false};
    }
  }

  void Visit(Outline::Node& node, const std::optional<TypedNode>& typed) {
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const std::optional<Alias> alias = aliases_[node.inputs[i]];
      if (!alias) continue;
      node.is_conditional |= alias->is_conditional;
      if (Writes(node, typed, i)) {
        node.writes.push_back(alias->variable);
        if (i == 0 && typed && !node.outputs.empty() && typed->output_ports[0].arg->is_reference) {
          aliases_[node.outputs[0]] = alias;
        }
      } else if (!PassOn(node, i, *alias) && LooksAtElements(node)) {
        node.reads.push_back(alias->variable);
      }
    }
  }

 private:
  struct Alias {
    int variable;
    bool is_conditional;
  };

  static bool Writes(const Outline::Node& node, const std::optional<TypedNode>& typed, int input) {
    if (!node.traits.writes_variables()) return false;
    if (!typed || input >= typed->num_inputs()) return input == 0;
    return typed->input_ports[input].is_state();
  }

  bool PassOn(const Outline::Node& node, int input, Alias alias) {
    const FlowRole role = node.traits.flow;
    if (node.op == "IdentityN") {
      if (input < std::ssize(node.outputs)) aliases_[node.outputs[input]] = alias;
      return true;
    }
    const bool is_identity = node.op == "Identity" || node.op == "RefIdentity";
    if (role == FlowRole::kNone && !(is_identity && IsRead(outline_, node))) return false;
    if (role == FlowRole::kSwitch && input > 0) return false;
    alias.is_conditional |= role == FlowRole::kSwitch;
    const size_t count = std::min<size_t>(role == FlowRole::kSwitch ? 2 : 1, node.outputs.size());
    for (size_t i = 0; i < count; ++i) aliases_[node.outputs[i]] = alias;
    return true;
  }

  // TensorFlow gives each variable a reader, whether or not anything uses it.
  bool LooksAtElements(const Outline::Node& node) const {
    if (OnlyPassesOn(node)) return node.is_waited_for || IsRead(outline_, node);
    return !IgnoresElements(node);
  }

  Outline& outline_;
  std::vector<std::optional<Alias>> aliases_;
};

void MarkUpkeep(const Graph& graph, Outline& outline) {
  const std::optional<int> saver_file =
      outline.Find(GraphAccess::Model(graph).saver.filename_tensor);
  for (const int id : outline.order) {
    Outline::Node& node = outline.nodes[id];
    const StateRole role = node.traits.state;
    node.is_gradient = IsInScope(node.name, {"gradients", "gradient_tape"}) ||
                       (role == StateRole::kAppliesGradient && !node.writes.empty());
    node.is_upkeep = IsInScope(node.name, {"save", "report_uninitialized_variables"}) ||
                     node.op.ends_with("Summary") || role == StateRole::kSaves ||
                     role == StateRole::kRestores ||
                     (saver_file && std::ranges::count(node.outputs, *saver_file) > 0);
    for (const int input : node.inputs) {
      for (const int producer : outline.values[input].producers) {
        node.is_gradient |= outline.nodes[producer].is_gradient;
        node.is_upkeep |= outline.nodes[producer].is_upkeep;
      }
    }
    node.is_upkeep |= node.is_gradient;
  }
}

// Moving averages, and what optimizers keep.
void UnmarkState(Outline& outline) {
  const std::vector<bool> is_trained = TrainedByGraph(outline);
  Ids assignments(outline.values.size());
  for (const Outline::Node& node : outline.nodes) {
    for (size_t i = 0; i < node.writes.size(); ++i) {
      const int variable = node.writes[i];
      const bool only_sets = IsAssignment(node) && (node.is_upkeep || ++assignments[variable] == 1);
      if (i > 0 || (!only_sets && !is_trained[variable])) {
        outline.values[variable].is_trainable = false;
      }
    }
  }
  // A slot is named "variable/Adam".
  for (Outline::Value& value : outline.values) {
    const size_t slash = value.name.rfind('/');
    if (!value.is_trainable || slash == std::string::npos) continue;
    const std::optional<int> owner = outline.Find(value.name.substr(0, slash));
    if (owner && is_trained[*owner]) value.is_trainable = false;
  }
}

void MarkTrainables(const proto::MetaGraphDef& meta, Outline& outline) {
  const auto listed = meta.collection_def().find("trainable_variables");
  if (listed != meta.collection_def().end()) {
    std::vector names(listed->second.node_list().value().begin(),
                      listed->second.node_list().value().end());
    for (const std::string& bytes : listed->second.bytes_list().value()) {
      if (proto::VariableDef def; def.ParseFromString(bytes)) names.push_back(def.variable_name());
    }
    for (const std::string& name : names) {
      const std::optional<int> id = outline.Find(name);
      if (id) outline.values[*id].is_trainable = IsFloating(outline.values[*id].dtype);
    }
    return;
  }
  // TensorFlow 2 also saves variables that only its Python objects use.
  const bool only_if_used = meta.has_object_graph_def() && !outline.outputs.empty();
  const Reach used = Needed(outline, outline.outputs);
  for (int id = 0; id < std::ssize(outline.values); ++id) {
    Outline::Value& value = outline.values[id];
    value.is_trainable = value.kind == TensorKind::kVariable && IsFloating(value.dtype) &&
                         (!only_if_used || used.values[id]) &&
                         !outline.nodes[value.producers[0]].attrs.get<bool>(annotation::kIsStatic);
  }
  if (!meta.has_object_graph_def()) UnmarkState(outline);
}

void GuessLosses(const proto::MetaGraphDef& meta, Outline& outline) {
  outline.losses_are_guessed = true;
  outline.losses = ValuesWhere(outline, [&](int id) {
    const Outline::Value& value = outline.values[id];
    if (value.kind != TensorKind::kArray || !IsFloating(value.dtype)) return false;
    const Outline::Node& node = outline.nodes[value.producers.front()];
    const std::string last_part = value.name.substr(value.name.rfind('/') + 1);
    const std::string name = absl::AsciiStrToLower(WithoutNumber(last_part));
    return (name.ends_with("loss") || name.ends_with("cost")) && !name.ends_with("l2loss") &&
           name != "l2_loss" && !node.is_upkeep && !node.is_inlined && node.writes.empty();
  });
  const auto listed = meta.collection_def().find("losses");
  if (!outline.losses.empty() || listed == meta.collection_def().end()) return;
  for (const std::string& name : listed->second.node_list().value()) {
    if (const std::optional<int> id = outline.Find(name)) outline.losses.push_back(*id);
  }
}

// Conditionals and loops leave many tensors unread, or only waited for.
bool IsLeftoverOfControlFlow(const Outline& outline, const Outline::Node& node) {
  const auto is_switch = [&](int id) { return outline.nodes[id].traits.flow == FlowRole::kSwitch; };
  const FlowRole role = node.traits.flow;
  if (role != FlowRole::kNone) return node.is_waited_for || role == FlowRole::kSwitch;
  return node.op == "Identity" && !node.inputs.empty() &&
         (node.is_waited_for ||
          std::ranges::any_of(outline.values[node.inputs[0]].producers, is_switch));
}

bool IsOptionalInput(const Outline& outline, const Outline::Node& node) {
  return node.op == "PlaceholderWithDefault" && !node.inputs.empty() &&
         outline.values[node.inputs[0]].kind == TensorKind::kConstant;
}

// Whether it computes something that only upkeep reads, if anything does.
bool IsEnd(const Outline& outline, const Outline::Node& node) {
  if (!node.is_function || node.is_upkeep || node.is_inlined || node.outputs.empty() ||
      !node.writes.empty() || IgnoresElements(node) || IsLeftoverOfControlFlow(outline, node) ||
      IsOptionalInput(outline, node)) {
    return false;
  }
  return std::ranges::all_of(node.outputs, [&](int value) {
    return std::ranges::all_of(outline.values[value].readers,
                               [&](int reader) { return outline.nodes[reader].is_upkeep; });
  });
}

}  // namespace

void FindRoles(const Graph& graph, absl::Span<const std::optional<TypedNode>> typed,
               Outline& outline) {
  VariableTracer tracer(outline);
  for (const int id : outline.order) tracer.Visit(outline.nodes[id], typed[id]);
  MarkUpkeep(graph, outline);
  proto::MetaGraphDef meta;
  meta.ParseFromString(GraphAccess::Model(graph).meta_graph);
  MarkTrainables(meta, outline);
  GuessLosses(meta, outline);
}

Ids InputsOf(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) {
    const Outline::Value& value = outline.values[id];
    if (!value.is_defined || value.producers.empty()) {
      return value.is_defined &&
             (value.kind == TensorKind::kPlaceholder || value.kind == TensorKind::kUnknown);
    }
    return value.kind == TensorKind::kPlaceholder && !outline.nodes[value.producers[0]].is_upkeep;
  });
}

Ids EndsOf(const Outline& outline) {
  Ids depths(outline.nodes.size());
  for (const int id : outline.order) {
    for (const int earlier : outline.DependenciesOf(id)) {
      depths[id] = std::max(depths[id], depths[earlier] + 1);
    }
  }
  Ids nodes = NodesWhere(outline, [&](int id) { return IsEnd(outline, outline.nodes[id]); });
  std::ranges::stable_sort(nodes, std::greater(), [&](int id) { return depths[id]; });

  // What follows from no input is a learning rate, say, or the idle reader of a variable.
  const Reach fed = Downstream(outline, InputsOf(outline));
  const auto is_variable = [&](int id) { return outline.values[id].kind == TensorKind::kVariable; };
  const Reach merely_read = Downstream(outline, ValuesWhere(outline, is_variable), [&](int id) {
    return is_variable(id) || OnlyPassesOn(outline.nodes[outline.values[id].producers[0]]);
  });
  Ids ends;
  for (const int id : nodes) {
    const Outline::Node& node = outline.nodes[id];
    const bool is_idle = OnlyPassesOn(node) && merely_read.nodes[id];
    if (fed.nodes[id] || !(is_idle || IsRead(outline, node))) ends.push_back(node.outputs.front());
  }
  return ends;
}

Ids LikelyOutputsOf(const Outline& outline) {
  Ids outputs = outline.outputs;
  if (!outputs.empty()) return outputs;
  const Reach fed = Downstream(outline, InputsOf(outline));
  outputs = outline.losses;
  for (const int end : EndsOf(outline)) {
    if (std::ranges::count(outline.losses, end) == 0) outputs.push_back(end);
  }
  std::stable_partition(outputs.begin() + std::ssize(outline.losses), outputs.end(),
                        [&](int id) { return fed.values[id]; });
  return outputs;
}

bool IsAssignment(const Outline::Node& node) {
  return !node.writes.empty() && node.traits.state == StateRole::kAssigns;
}

std::vector<bool> TrainedByGraph(const Outline& outline) {
  std::vector<bool> is_trained(outline.values.size());
  for (const Outline::Node& node : outline.nodes) {
    if (node.is_gradient && !node.writes.empty()) is_trained[node.writes.front()] = true;
  }
  return is_trained;
}

}  // namespace sluice::internal
