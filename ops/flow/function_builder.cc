#include "ops/flow/function_builder.h"

#include <absl/strings/str_cat.h>

#include "core/builder/builder_state.h"
#include "core/typed/prune.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

Graph WithFunctionsOf(const GraphBuilder& outer) {
  Graph graph;
  GraphAccess::Functions(graph) = BuilderState::Of(outer).functions();
  return graph;
}

}  // namespace

FunctionBuilder::FunctionBuilder(const GraphBuilder& outer)
    : outer_(outer), graph_(WithFunctionsOf(outer), outer.ops()) {}

std::vector<Output> FunctionBuilder::AddArguments(absl::Span<const Output> examples) {
  std::vector<Output> added;
  for (const Output& example : examples) {
    arguments_.push_back(absl::StrCat("argument_", arguments_.size()));
    argument_types_.push_back(example.dtype());
    added.push_back(graph_.Named(arguments_.back())
                        .AddOp("Placeholder", {}, PlaceholderAttrsLike(example))
                        .output());
  }
  return added;
}

std::vector<Output> FunctionBuilder::Call(const FunctionAttr& function,
                                          absl::Span<const Output> arguments,
                                          const std::vector<DType>& result_types) const {
  const std::vector<Operand> operands(arguments.begin(), arguments.end());
  return OutputsOf(graph_.Named("call").AddOp("PartitionedCall", operands,
                                              {{"f", function}, {"Tout", result_types}}),
                   std::ssize(result_types));
}

void FunctionBuilder::SpellOutCalls() {
  outer_.Fail(graph_.status());
  graph_ = GraphBuilder(BuilderState::Of(graph_).graph(), outer_.ops());
}

std::vector<Output> FunctionBuilder::Refreshed(absl::Span<const Output> outputs) const {
  std::vector<Output> fresh;
  for (const Output& output : outputs) fresh.push_back(graph_.FindOutput(output.name()));
  return fresh;
}

FunctionAttr FunctionBuilder::Define(const std::string& name,
                                     absl::Span<const Output> results) const {
  outer_.Fail(graph_.status());
  if (!outer_.status().ok()) return {};
  const Graph& graph = BuilderState::Of(graph_).graph();
  FunctionBody body = {.arguments = arguments_,
                       .argument_types = argument_types_,
                       .result_types = DTypesOf(results)};
  std::vector<int> roots;
  for (const Output& result : results) {
    body.results.push_back({result.operation().name(), result.index()});
    roots.push_back(graph.IndexOf(result.operation().name()).value());
  }
  const std::vector<LinkedNode> needed = Prune(graph, roots).value();
  for (const LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    if (std::ranges::count(arguments_, node.name) == 0) body.nodes.push_back(node);
  }

  // The gradient of a loop inside this function has added functions of its own.
  FunctionLibrary& library = BuilderState::Of(outer_).functions();
  library.insert(GraphAccess::Functions(graph).begin(), GraphAccess::Functions(graph).end());
  return AddFunction(outer_, name, body);
}

FunctionAttr AddFunction(const GraphBuilder& graph, const std::string& name,
                         const FunctionBody& body) {
  FunctionLibrary& library = BuilderState::Of(graph).functions();
  std::string unique_name = name;
  for (size_t i = library.size(); library.contains(unique_name); ++i)
    unique_name = absl::StrCat(name, "_", i);
  library[unique_name] = std::make_shared<const Function>(unique_name, body, graph.ops());
  return {unique_name};
}

Attrs PlaceholderAttrsLike(const Output& example) {
  Attrs attrs = {{"dtype", example.dtype()}};
  if (example.dtype() == DType::kResource)
    attrs.Set("_handle_dtypes", std::vector{ValueType(example)});
  return attrs;
}

std::vector<DType> DTypesOf(absl::Span<const Output> outputs) {
  std::vector<DType> dtypes(outputs.size());
  std::ranges::transform(outputs, dtypes.begin(), &Output::dtype);
  return dtypes;
}

}  // namespace sluice::internal
