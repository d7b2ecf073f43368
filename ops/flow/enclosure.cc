#include "ops/flow/enclosure.h"

#include <absl/container/flat_hash_map.h>

#include "core/builder/builder_state.h"
#include "core/graph/unique_names.h"
#include "core/words.h"
#include "ops/flow/function_builder.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

template <typename Visit>
void ForEachProducer(const Node& node, const Visit& visit) {
  for (const TensorName& input : node.inputs) visit(input.node);
  for (const std::string& input : node.control_inputs) visit(input);
}

}  // namespace

void Captures::AddTensor(const Output& tensor) {
  if (seen_.insert(tensor.name()).second) tensors_.push_back(tensor);
}

void Captures::AddControlInput(const Operation& operation) {
  if (seen_.insert("^" + operation.name()).second) control_inputs_.push_back(operation);
}

Enclosure::Enclosure(GraphBuilder graph)
    : graph_(std::move(graph)),
      first_node_(static_cast<int>(BuilderState::Of(graph_).graph().nodes().size())),
      first_initializer_(BuilderState::Of(graph_).initializers().size()) {}

Output Enclosure::AddArgument(const Output& example, const PartialShape& shape) {
  Attrs attrs = PlaceholderAttrsLike(example);
  attrs.Set("shape", shape);
  return AddArgument(std::move(attrs));
}

Output Enclosure::AddArgument(Attrs of_placeholder) {
  arguments_.push_back(
      graph_.Named("loop_value").AddOp("Placeholder", {}, std::move(of_placeholder)).output());
  own_names_.insert(arguments_.back().operation().name());
  return arguments_.back();
}

void Enclosure::Close(absl::Span<const Output> results, Captures& captures) {
  for (const Output& result : results) {
    graph_.Fail(BuilderState::Of(graph_).IdOf(result.operation()).status());
    if (!result.is_valid()) graph_.Fail(InvalidArgument("a result is no tensor of this graph"));
  }
  if (!graph_.status().ok()) return;
  results_.assign(results.begin(), results.end());
  graph_.Fail(TakeNodes(captures));
}

absl::Status Enclosure::TakeNodes(Captures& captures) {
  BuilderState& state = BuilderState::Of(graph_);
  const absl::flat_hash_set<int> staying = FindNodesThatStay();
  for (int id = first_node_; id < std::ssize(state.graph().nodes()); ++id) {
    const Node& node = state.graph().nodes()[id];
    if (staying.contains(id) && IsArgument(node.name)) {
      return InvalidArgument(
          "a variable that is made inside a loop exists once, so its first value cannot depend on "
          "the loop's values");
    }
    if (staying.contains(id) || state.IsEnclosed(id)) continue;
    state.Enclose(id);
    if (own_names_.insert(node.name).second) nodes_.push_back(node);
  }

  for (Node& node : nodes_) {
    for (const TensorName& input : node.inputs) {
      if (own_names_.contains(input.node)) continue;
      // A function's arguments are values, and not references.
      if (&input == node.inputs.data() && graph_.ops().Find(node.op)->inputs.front().is_reference) {
        return InvalidArgument(
            "%s: it takes %s by reference, which a branch or a loop cannot. Make that a "
            "ResourceVariable.",
            DescribeNode(node.name, node.op), Quoted(input.node));
      }
      captures.AddTensor(graph_.FindOperation(input.node).output(input.index));
    }
    std::erase_if(node.control_inputs, [&](const std::string& input) {
      if (own_names_.contains(input)) return false;
      captures.AddControlInput(graph_.FindOperation(input));
      return true;
    });
  }
  for (const Output& result : results_) {
    if (!own_names_.contains(result.operation().name())) captures.AddTensor(result);
  }
  return absl::OkStatus();
}

absl::flat_hash_set<int> Enclosure::FindNodesThatStay() const {
  BuilderState& state = BuilderState::Of(graph_);
  const Graph& graph = state.graph();
  std::vector<int> stack(state.initializers().begin() + first_initializer_,
                         state.initializers().end());
  for (int id = first_node_; id < std::ssize(graph.nodes()); ++id) {
    const Node& node = graph.nodes()[id];
    if (state.IsEnclosed(id) || IsArgument(node.name)) continue;
    if (TraitsOf(graph_.ops(), node.op).declares_variable() || node.op == "Placeholder") {
      stack.push_back(id);
    }
  }
  // A loop outside that was differentiated inside reads new nodes.
  for (const int id : state.redirected()) {
    if (id < first_node_) stack.push_back(state.node(id).inputs.front().node);
  }
  absl::flat_hash_set<int> staying;
  while (!stack.empty()) {
    const int id = stack.back();
    stack.pop_back();
    if (id < first_node_ || !staying.insert(id).second) continue;
    ForEachProducer(graph.nodes()[id],
                    [&](const std::string& name) { stack.push_back(*graph.IndexOf(name)); });
  }
  return staying;
}

bool Enclosure::IsArgument(const std::string& node) const {
  return std::ranges::any_of(
      arguments_, [&](const Output& argument) { return argument.operation().name() == node; });
}

// A nested If or While ends in an IdentityN, and may have side effects of its own.
std::vector<std::string> Enclosure::FindSideEffects() const {
  absl::flat_hash_set<absl::string_view> used;
  for (const Node& node : nodes_) {
    ForEachProducer(node, [&](const std::string& name) { used.insert(name); });
  }
  std::vector<std::string> effects;
  for (const Node& node : nodes_) {
    const OpDef& op = *graph_.ops().Find(node.op);
    const bool has_effect = op.is_stateful || op.outputs.empty() || node.op == "IdentityN";
    if (has_effect && !used.contains(node.name)) effects.push_back(node.name);
  }
  return effects;
}

FunctionBody Enclosure::Body(const Captures& captures, Returns returns) const {
  const std::vector<Output>& captured = captures.tensors();
  std::vector<Output> arguments = arguments_;
  arguments.insert(arguments.end(), captured.begin(), captured.end());
  std::vector<Output> results = results_;
  if (returns == Returns::kResultsAndCaptures) {
    results.insert(results.end(), captured.begin(), captured.end());
  }
  FunctionBody body = {.argument_types = DTypesOf(arguments),
                       .nodes = nodes_,
                       .result_types = DTypesOf(results),
                       .side_effects = FindSideEffects()};

  UniqueNames names;
  for (const Node& node : nodes_) names.Reserve(node.name);
  absl::flat_hash_map<std::pair<std::string, int>, std::string> argument_for;
  for (const Output& argument : arguments) {
    body.arguments.push_back(names.Take("argument"));
    argument_for[{argument.operation().name(), argument.index()}] = body.arguments.back();
  }
  const auto rename = [&](const TensorName& tensor) {
    const auto argument = argument_for.find(std::pair(tensor.node, tensor.index));
    return argument != argument_for.end() ? TensorName{argument->second} : tensor;
  };
  for (Node& node : body.nodes) {
    for (TensorName& input : node.inputs) input = rename(input);
    for (std::string& input : node.control_inputs) input = rename({input}).node;
  }
  for (const Output& result : results) {
    body.results.push_back(rename({result.operation().name(), result.index()}));
  }
  return body;
}

}  // namespace sluice::internal
