#include "ops/flow/function_builder.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/builder/builder_state.h"
#include "core/graph/annotations.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

Graph WithFunctionsOf(const GraphBuilder& outer) {
  Graph graph;
  GraphAccess::Functions(graph) = BuilderState::Of(outer).functions();
  return graph;
}

// A function's nodes can share a device only with one another.
void KeepColocationsWithin(std::vector<Node>& nodes) {
  absl::flat_hash_set<std::string> own;
  for (const Node& node : nodes) own.insert(annotation::kColocationPrefix + node.name);
  for (Node& node : nodes) {
    auto groups = node.attrs.get<std::vector<std::string>>(annotation::kColocations);
    if (std::erase_if(groups, [&](const std::string& group) { return !own.contains(group); }) > 0) {
      node.attrs.Set(annotation::kColocations, std::move(groups));
    }
  }
}

}  // namespace

FunctionBuilder::FunctionBuilder(const GraphBuilder& outer)
    : outer_(outer), graph_(WithFunctionsOf(outer), outer.ops()) {}

std::vector<Output> FunctionBuilder::AddArguments(absl::Span<const Output> examples,
                                                  absl::Span<const PartialShape> shapes) {
  std::vector<Output> added;
  added.reserve(examples.size());
  for (const Output& example : examples) {
    Attrs attrs = PlaceholderAttrsLike(example);
    if (!shapes.empty()) attrs.Set("shape", shapes[added.size()]);
    added.push_back(AddArgument(std::move(attrs)));
  }
  return added;
}

// TensorFlow allows no slash in the name of an argument, so it is in no scope.
Output FunctionBuilder::AddArgument(Attrs of_placeholder) {
  const OutsideScopes unscoped(graph_);
  return arguments_.emplace_back(graph_.Named(absl::StrCat("argument_", arguments_.size()))
                                     .AddOp("Placeholder", {}, std::move(of_placeholder))
                                     .output());
}

std::vector<Output> FunctionBuilder::Call(const FunctionAttr& function,
                                          absl::Span<const Output> arguments,
                                          const std::vector<DType>& result_types) const {
  const std::vector<Operand> operands(arguments.begin(), arguments.end());
  return OutputsOf(graph_.Named("call").AddOp("StatefulPartitionedCall", operands,
                                              {{"f", function}, {"Tout", result_types}}),
                   std::ssize(result_types));
}

void FunctionBuilder::SpellOutCalls() {
  outer_.Fail(graph_.status());
  graph_ = GraphBuilder(BuilderState::Of(graph_).graph(), outer_.ops());
  arguments_ = Refreshed(arguments_);
}

std::vector<Output> FunctionBuilder::Refreshed(absl::Span<const Output> outputs) const {
  std::vector<Output> fresh;
  fresh.reserve(outputs.size());
  for (const Output& output : outputs) fresh.push_back(graph_.FindOutput(output.name()));
  return fresh;
}

FunctionAttr FunctionBuilder::Define(const std::string& name,
                                     absl::Span<const Output> results) const {
  return Define(name, arguments_, results);
}

FunctionAttr FunctionBuilder::Define(const std::string& name, absl::Span<const Output> arguments,
                                     absl::Span<const Output> results, const NodeEdit& edit) const {
  outer_.Fail(graph_.status());
  if (!outer_.status().ok()) return {};
  const Graph& graph = BuilderState::Of(graph_).graph();
  FunctionBody body = {.argument_types = DTypesOf(arguments),
                       .results = NamesOf(results),
                       .result_types = DTypesOf(results)};
  for (const Output& argument : arguments) body.arguments.push_back(argument.operation().name());
  body.nodes = NodesFor(graph, body.results, body.arguments, edit);

  // The gradient of a loop inside this function has added functions of its own.
  FunctionLibrary& library = BuilderState::Of(outer_).functions();
  library.insert(GraphAccess::Functions(graph).begin(), GraphAccess::Functions(graph).end());
  return AddFunction(outer_, name, body);
}

OutsideScopes::OutsideScopes(GraphBuilder graph)
    : graph_(std::move(graph)), saved_(std::exchange(BuilderState::Of(graph_).context(), {})) {}

OutsideScopes::~OutsideScopes() { BuilderState::Of(graph_).context() = std::move(saved_); }

std::vector<Node> NodesFor(const Graph& graph, absl::Span<const TensorName> results,
                           absl::Span<const std::string> arguments, const NodeEdit& edit) {
  absl::flat_hash_set<std::string> seen(arguments.begin(), arguments.end());
  std::vector<Node> nodes;
  const auto reach = [&](const std::string& name) {
    const Node* const node = graph.Find(name);
    if (node != nullptr && seen.insert(name).second) nodes.push_back(*node);
  };
  for (const TensorName& result : results) reach(result.node);
  for (size_t i = 0; i < nodes.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    if (edit) edit(nodes[i]);
    const Node node = nodes[i];
    for (const TensorName& input : node.inputs) reach(input.node);
    for (const std::string& input : node.control_inputs) reach(input);
    for (const auto& name :
         node.attrs.get<std::vector<std::string>>(annotation::kGradientArguments)) {
      reach(TensorName::Parse(name).node);
    }
  }
  KeepColocationsWithin(nodes);
  return nodes;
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

PartialShape EitherShape(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) return PartialShape::Unknown();
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (dims[axis] != b.dim(axis)) dims[axis] = kUnknownDim;
  }
  return PartialShape(std::move(dims));
}

std::vector<DType> DTypesOf(absl::Span<const Output> outputs) {
  std::vector<DType> dtypes(outputs.size());
  std::ranges::transform(outputs, dtypes.begin(), &Output::dtype);
  return dtypes;
}

std::vector<TensorName> NamesOf(absl::Span<const Output> outputs) {
  std::vector<TensorName> names;
  names.reserve(outputs.size());
  for (const Output& output : outputs) names.push_back({output.operation().name(), output.index()});
  return names;
}

std::vector<Output> Joined(std::initializer_list<std::vector<Output>> parts) {
  std::vector<Output> all;
  for (const std::vector<Output>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace sluice::internal
