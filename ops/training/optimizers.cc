#include <absl/functional/function_ref.h>

#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/state/update_op.h"
#include "ops/training/ancestors.h"

namespace sluice {
namespace {

using internal::AddUpdate;

struct Trained {
  Output variable;
  Gradient gradient;
};

std::vector<Output> VariablesBehind(const Output& loss) {
  std::vector<Output> variables;
  for (const Operation& operation : internal::AncestorsOf({loss})) {
    const std::string& op = operation.op();
    if (op == "Variable" || op == "VariableV2" || op == "VarHandleOp") {
      variables.push_back(operation.output());
    }
  }
  return variables;
}

std::vector<Trained> Differentiate(const Output& loss, absl::Span<const Output> listed) {
  const std::vector<Output> variables =
      listed.empty() ? VariablesBehind(loss) : std::vector(listed.begin(), listed.end());
  const Gradients gradients = AddGradients(loss, variables);
  std::vector<Trained> trained;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (gradients[i].exists()) {
      trained.push_back({variables[i], gradients[i]});
    } else if (!listed.empty()) {
      loss.graph().Fail(InvalidArgument("variable %s has no path to the loss %s",
                                        internal::Quoted(variables[i].name()),
                                        internal::Quoted(loss.name())));
    }
  }
  if (trained.empty()) {
    loss.graph().Fail(
        InvalidArgument("no variable has a path to the loss %s", internal::Quoted(loss.name())));
  }
  return trained;
}

// Adds `update(i)` for each trained variable, on that variable's device, and groups them as `name`.
Operation ApplyGradients(const char* name, const Output& loss, absl::Span<const Trained> trained,
                         absl::FunctionRef<Operation(size_t)> update) {
  const GraphBuilder graph = loss.graph();
  std::vector<Operation> updates;
  {
    const auto scope = graph.NameScope(name);
    // What was read from a reference variable changes with it, so all readers must finish first.
    std::vector<Operation> readers = {loss.operation()};
    for (const Trained& one : trained) readers.push_back(one.gradient.values.operation());
    const auto after_readers = graph.ControlDependencies({Group(graph, readers)});
    for (size_t i = 0; i < trained.size(); ++i) {
      const Operation& variable = trained[i].variable.operation();
      const auto own_scope = graph.NameScope("update_" + variable.name());
      const auto beside_variable = graph.ColocateWith(variable);
      updates.push_back(update(i));
    }
  }
  return Group(graph.Named(name), updates);
}

// A variable like `variable`, in which an optimizer keeps its state.
Output Slot(const Output& variable, const std::string& name, double initial_value) {
  const GraphBuilder graph = variable.graph();
  const auto beside_variable = graph.ColocateWith(variable.operation());
  const Tensor value =
      Tensor::Scalar(initial_value).Cast(internal::ValueType(variable)).value_or(Tensor());
  const std::string full_name = variable.operation().name() + "/" + name;
  const Output initial = Fill(graph.Named(full_name + "/initial"), ShapeOf(variable), value);
  return (variable.dtype() == DType::kResource ? ResourceVariable : Variable)(
      graph.Named(full_name), initial);
}

// For an optimizer that is not linear in the gradient, and so must see each row once.
Gradient WithoutRepeatedRows(const Gradient& sparse) {
  const Operation unique = AddOp("Unique", {sparse.indices});
  return {unique.output(0),
          UnsortedSegmentSum(sparse.values, unique.output(1), SizeOf(unique.output(0)))};
}

}  // namespace

Operation Minimize(const Output& loss, const GradientDescent& optimizer,
                   absl::Span<const Output> variables) {
  const std::vector<Trained> trained = Differentiate(loss, variables);
  return ApplyGradients("GradientDescent", loss, trained, [&](size_t i) {
    const auto& [variable, gradient] = trained[i];
    if (gradient.is_sparse()) {
      return ScatterSub(variable, gradient.indices, gradient.values * optimizer.learning_rate);
    }
    return AddUpdate("ApplyGradientDescent", "ResourceApplyGradientDescent", variable,
                     {optimizer.learning_rate, gradient.values});
  });
}

Operation Minimize(const Output& loss, const Adagrad& optimizer,
                   absl::Span<const Output> variables) {
  const std::vector<Trained> trained = Differentiate(loss, variables);
  std::vector<Output> accumulators(trained.size());
  std::ranges::transform(trained, accumulators.begin(), [&](const Trained& one) {
    return Slot(one.variable, "Adagrad", optimizer.initial_accumulator);
  });
  return ApplyGradients("Adagrad", loss, trained, [&](size_t i) {
    const auto& [variable, gradient] = trained[i];
    if (!gradient.is_sparse()) {
      return AddUpdate("ApplyAdagrad", "ResourceApplyAdagrad", variable,
                       {accumulators[i], optimizer.learning_rate, gradient.values});
    }
    const Gradient rows = WithoutRepeatedRows(gradient);
    return AddUpdate("SparseApplyAdagrad", "ResourceSparseApplyAdagrad", variable,
                     {accumulators[i], optimizer.learning_rate, rows.values, rows.indices});
  });
}

}  // namespace sluice
