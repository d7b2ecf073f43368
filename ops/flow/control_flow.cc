// If and While in the builder. They make the same nodes and functions that a loaded model has.

#include "core/builder/builder_state.h"
#include "core/words.h"
#include "ops/flow/enclosure.h"
#include "ops/flow/function_builder.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// `x`, of which the graph then knows this shape. Unless it knew that already, a run checks it.
Output WithShape(const Output& x, const PartialShape& shape) {
  const bool is_handle = x.dtype() == DType::kResource || x.dtype() == DType::kVariant;
  if (is_handle || Merge(x.shape(), shape) == x.shape()) return x;
  return Apply("EnsureShape", {x}, {{"shape", shape}});
}

// TensorFlow takes any tensor with elements for true, which would hide a mistake.
Output AsCondition(const GraphBuilder& graph, const Output& x, const char* op) {
  if (x.dtype() != DType::kBool || !Merge(x.shape(), PartialShape())) {
    graph.Fail(InvalidArgument("%s: its condition %s is %s%s, but must be a scalar bool", op,
                               Quoted(x.name()), x.dtype(), x.shape()));
  }
  return WithShape(x, PartialShape());
}

std::string DescribeTypes(absl::Span<const Output> values) {
  std::vector<std::string> names;
  for (const Output& value : values) names.emplace_back(DTypeName(value.dtype()));
  return names.empty() ? "nothing" : ListOf(names);
}

// Its inputs are `first` and the captured tensors.
Operation AddCalling(const GraphBuilder& graph, const char* op, absl::Span<const Output> first,
                     const Captures& captures, Attrs attrs) {
  std::vector<Operand> inputs(first.begin(), first.end());
  inputs.insert(inputs.end(), captures.tensors().begin(), captures.tensors().end());
  const auto after = graph.ControlDependencies(captures.control_inputs());
  return graph.AddOp(op, inputs, std::move(attrs));
}

// The first outputs of `call`, with the shapes that it does not know of itself.
std::vector<Output> ResultsOf(const Operation& call, absl::Span<const PartialShape> shapes) {
  std::vector<Operand> results;
  results.reserve(shapes.size());
  for (int i = 0; i < std::ssize(shapes); ++i) {
    results.emplace_back(WithShape(call.output(i), shapes[i]));
  }
  return OutputsOf(call.graph().Named("results").AddOp("IdentityN", results), std::ssize(shapes));
}

absl::StatusOr<std::vector<PartialShape>> ShapesOfLoop(absl::Span<const Output> initial,
                                                       const WhileOptions& options) {
  std::vector<PartialShape> shapes = options.shapes;
  if (shapes.empty()) {
    for (const Output& value : initial) shapes.push_back(value.shape());
  }
  if (shapes.size() == initial.size()) return shapes;
  return InvalidArgument("While: it has %s, but %s", CountOf(std::ssize(initial), "value"),
                         CountOf(std::ssize(shapes), "shape"));
}

// A body is built for the shapes of its arguments, so each iteration must have those.
std::vector<Output> KeepingShapes(const GraphBuilder& graph, absl::Span<const Output> values,
                                  absl::Span<const PartialShape> shapes) {
  std::vector<Output> kept;
  for (size_t i = 0; i < std::min(values.size(), shapes.size()); ++i) {
    if (!Merge(values[i].shape(), shapes[i])) {
      graph.Fail(InvalidArgument(
          "While: value %d must have shape %s in all iterations, but %s has %s. If it changes, "
          "say so in WhileOptions::shapes.",
          i, shapes[i], Quoted(values[i].name()), values[i].shape()));
    }
    kept.push_back(WithShape(values[i], shapes[i]));
  }
  return kept;
}

std::vector<Output> AddLoopValues(Enclosure& function, absl::Span<const Output> initial,
                                  absl::Span<const PartialShape> shapes) {
  std::vector<Output> values;
  values.reserve(initial.size());
  for (size_t i = 0; i < initial.size(); ++i) {
    values.push_back(function.AddArgument(initial[i], shapes[i]));
  }
  return values;
}

}  // namespace
}  // namespace internal

std::vector<Output> If(const Output& condition, const std::function<std::vector<Output>()>& if_true,
                       const std::function<std::vector<Output>()>& if_false) {
  const GraphBuilder graph = condition.graph();
  const Output checked = internal::AsCondition(graph, condition, "If");
  internal::Captures captures;
  internal::Enclosure then_branch(graph);
  std::vector<Output> thens = if_true();
  then_branch.Close(thens, captures);
  internal::Enclosure else_branch(graph);
  const std::vector<Output> elses = if_false();
  else_branch.Close(elses, captures);
  if (thens.empty() || internal::DTypesOf(thens) != internal::DTypesOf(elses)) {
    graph.Fail(InvalidArgument(
        "If: one branch gives %s and the other %s, but both must give results of the same dtypes",
        internal::DescribeTypes(thens), internal::DescribeTypes(elses)));
  }
  if (!graph.status().ok()) return thens;

  const auto scope = graph.NameScope("If");
  const auto then_function = internal::AddFunction(graph, "if_true", then_branch.Body(captures));
  const auto else_function = internal::AddFunction(graph, "if_false", else_branch.Body(captures));
  const Operation call = internal::AddCalling(graph, "If", {checked}, captures,
                                              {{"then_branch", then_function},
                                               {"else_branch", else_function},
                                               {"Tout", internal::DTypesOf(thens)}});
  // Gradients pass only through a conditional that is spelled out, as a loaded one is.
  auto& state = internal::BuilderState::Of(graph);
  const absl::StatusOr<std::string> branches = state.SpellOut(call, "branches");
  state.functions().erase(then_function.name);
  state.functions().erase(else_function.name);
  graph.Fail(branches.status());
  if (!graph.status().ok()) return thens;

  std::vector<PartialShape> shapes(thens.size());
  std::ranges::transform(thens, elses, shapes.begin(), internal::EitherShape, &Output::shape,
                         &Output::shape);
  return internal::ResultsOf(graph.FindOperation(*branches), shapes);
}

Output If(const Output& condition, const std::function<Output()>& if_true,
          const std::function<Output()>& if_false) {
  return If(
             condition, [&] { return std::vector{if_true()}; },
             [&] { return std::vector{if_false()}; })
      .front();
}

std::vector<Output> While(
    absl::Span<const Output> initial,
    const std::function<Output(const std::vector<Output>&)>& condition,
    const std::function<std::vector<Output>(const std::vector<Output>&)>& body,
    const WhileOptions& options) {
  if (initial.empty()) return {};  // It has no graph to report to, and no result that could run.
  const GraphBuilder graph = GraphBuilder::Of(std::vector<Operand>(initial.begin(), initial.end()));
  const auto shapes = internal::ShapesOfLoop(initial, options);
  graph.Fail(shapes.status());
  if (!graph.status().ok()) return {initial.begin(), initial.end()};
  std::vector<Output> first = internal::KeepingShapes(graph, initial, *shapes);

  internal::Captures captures;
  internal::Enclosure test(graph);
  const Output goes_on = condition(internal::AddLoopValues(test, initial, *shapes));
  test.Close({internal::AsCondition(graph, goes_on, "While")}, captures);
  internal::Enclosure step(graph);
  const std::vector<Output> next = body(internal::AddLoopValues(step, initial, *shapes));
  if (internal::DTypesOf(next) != internal::DTypesOf(initial)) {
    graph.Fail(InvalidArgument("While: its values are %s, but its body gives %s",
                               internal::DescribeTypes(initial), internal::DescribeTypes(next)));
  }
  step.Close(internal::KeepingShapes(graph, next, *shapes), captures);
  if (!graph.status().ok()) return first;

  // The captured tensors are further values of the loop, which no iteration changes.
  const auto scope = graph.NameScope("While");
  const auto test_function = internal::AddFunction(graph, "while_condition", test.Body(captures));
  const auto step_function = internal::AddFunction(
      graph, "while_body", step.Body(captures, internal::Enclosure::Returns::kResultsAndCaptures));
  std::vector<PartialShape> all_shapes = *shapes;
  for (const Output& captured : captures.tensors()) all_shapes.push_back(captured.shape());
  const Operation loop = internal::AddCalling(
      graph.Named("loop"), "While", first, captures,
      {{"cond", test_function}, {"body", step_function}, {"output_shapes", all_shapes}});
  return internal::ResultsOf(loop, *shapes);
}

}  // namespace sluice
