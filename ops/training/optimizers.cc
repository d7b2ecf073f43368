#include <algorithm>
#include <limits>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include "core/graph/annotations.h"
#include "core/graph/shard.h"
#include "core/words.h"
#include "ops/op_kit.h"
#include "ops/state/update_op.h"
#include "ops/state/variable.h"
#include "ops/training/gradient_path.h"
#include "ops/training/trainable.h"
#include "sluice/cluster.h"

namespace sluice {
namespace {

namespace annotation = internal::annotation;
using internal::AddUpdate;
using internal::Apply;

struct Goal {
  const Output& loss;
  absl::Span<const Output> variables;
  const Cluster* replicas = nullptr;
};

struct Trained {
  // A variable may have settings of its own, as a Paddle parameter does. Null if it lacks this one.
  const float* setting(const char* name) const {
    return variable.operation().attrs().get_if<float>(name);
  }

  Operand LearningRate(const Operand& common) const {
    const float* factor = setting(annotation::kLearningRateFactor);
    if (factor == nullptr) return common;
    return common * Cast(Const(variable.graph(), Tensor::Scalar(*factor)), gradient.values.dtype());
  }

  Output variable;
  Gradient gradient;
  std::vector<Output> slots = {};
};

std::vector<Trained> Differentiate(const Output& loss, absl::Span<const Output> listed) {
  const std::vector<Output> variables = listed.empty() ? internal::TrainableVariablesBehind(loss)
                                                       : std::vector(listed.begin(), listed.end());
  const Gradients gradients = AddGradients(loss, variables);
  std::vector<Trained> trained;
  for (size_t i = 0; i < variables.size(); ++i) {
    if (gradients[i].exists()) {
      trained.push_back({variables[i], gradients[i]});
    } else if (!listed.empty()) {
      loss.graph().Fail(InvalidArgument("variable %s %s", internal::Quoted(variables[i].name()),
                                        WhyNoGradient(variables[i], loss)));
    }
  }
  if (trained.empty()) {
    loss.graph().Fail(InvalidArgument("no trainable variable has a path to the loss %s",
                                      internal::Quoted(loss.name())));
  }
  if (listed.empty()) {
    std::vector<Output> with_gradients(trained.size());
    std::ranges::transform(trained, with_gradients.begin(), &Trained::variable);
    internal::WarnOfUntrainedVariables(loss, with_gradients);
  }
  return trained;
}

// For an optimizer that is not linear in the gradient, and so must see each row once.
Gradient WithoutRepeatedRows(const Gradient& gradient) {
  if (!gradient.is_sparse()) return gradient;
  const Operation unique = AddOp("Unique", {gradient.indices});
  return {unique.output(0),
          UnsortedSegmentSum(gradient.values, unique.output(1), SizeOf(unique.output(0)))};
}

// Scales gradients down until their norm, taken together, is at most `limit`.
void ClipNorm(absl::Span<Trained> group, double limit) {
  const auto is_double = [](const Trained& one) {
    return one.gradient.values.dtype() == DType::kDouble;
  };
  const DType dtype = std::ranges::any_of(group, is_double) ? DType::kDouble : DType::kFloat;
  if (dtype == DType::kFloat) limit = std::min<double>(limit, std::numeric_limits<float>::max());
  // In units of the greatest element, no square overflows.
  std::vector<Operand> peaks;
  for (const Trained& one : group) peaks.emplace_back(Max(Abs(Cast(one.gradient.values, dtype))));
  const Output unit = Maximum(Max(Pack(peaks)), limit);
  std::vector<Output> squares;
  for (const Trained& one : group) {
    squares.push_back(Sum(Square(Cast(one.gradient.values, dtype) / unit)));
  }
  const Output scale = (limit / unit) / Maximum(Sqrt(AddN(squares)), limit / unit);
  for (Trained& one : group) {
    Output& values = one.gradient.values;
    values = values * Cast(scale, values.dtype());
  }
}

void Clip(const GraphBuilder& graph, const Clipping& clip, absl::Span<Trained> trained) {
  if (!clip.value && !clip.norm && !clip.global_norm) return;
  for (const std::optional<double>& limit : {clip.value, clip.norm, clip.global_norm}) {
    if (limit && !(*limit > 0)) {
      graph.Fail(InvalidArgument("a limit on gradients is %g, but must be positive", *limit));
    }
  }
  const auto scope = graph.NameScope("clip");
  for (Trained& one : trained) {
    one.gradient = WithoutRepeatedRows(one.gradient);
    Output& values = one.gradient.values;
    if (clip.value) values = Apply("ClipByValue", {values, -*clip.value, *clip.value});
    if (clip.norm) ClipNorm({&one, 1}, *clip.norm);
  }
  if (clip.global_norm) ClipNorm(trained, *clip.global_norm);
}

// Clamps the gradient, and then adds weight decay, as far as the variable's own settings ask.
void ApplyOwnSettings(Trained& one) {
  const Operation& variable = one.variable.operation();
  if (const auto* fault = variable.attrs().get_if<std::string>(annotation::kGradientFault)) {
    variable.graph().Fail(Unimplemented("variable %s cannot be trained: %s",
                                        internal::Quoted(variable.name()), *fault));
  }
  const float* limit = one.setting(annotation::kGradientLimit);
  const float* l2 = one.setting(annotation::kL2Decay);
  const float* l1 = one.setting(annotation::kL1Decay);
  if (limit == nullptr && l2 == nullptr && l1 == nullptr) return;
  one.gradient = WithoutRepeatedRows(one.gradient);
  Output& values = one.gradient.values;
  const Output weights = one.gradient.is_sparse() ? Gather(one.variable, one.gradient.indices)
                                                  : ReadVariable(one.variable);
  if (limit != nullptr) values = Apply("ClipByValue", {values, double{-*limit}, double{*limit}});
  if (l2 != nullptr) values = values + weights * double{*l2};
  if (l1 != nullptr) values = values + Sign(weights) * double{*l1};
}

// A variable like `variable`, in which an optimizer keeps its state.
Output Slot(const Output& variable, const std::string& name, double initial_value) {
  const GraphBuilder graph = variable.graph();
  const auto beside_variable = graph.ColocateWith(variable.operation());
  const Tensor value =
      Tensor::Scalar(initial_value).Cast(internal::ValueType(variable)).value_or(Tensor());
  const std::string full_name = variable.operation().name() + "/" + name;
  const Output initial = Fill(graph.Named(full_name + "/initial"), ShapeOf(variable), value);
  Attrs annotations = {{internal::annotation::kIsOptimizerState, true}};
  if (const auto* slice = variable.operation().attrs().get_if<std::string>(internal::kSliceAttr)) {
    annotations.Set(internal::kSliceAttr, *slice);
  }
  return internal::DeclareVariable(
      graph.Named(full_name), variable.dtype() == DType::kResource ? "VarHandleOp" : "VariableV2",
      initial, std::move(annotations));
}

void Synchronize(const Cluster& replicas, Trained& one) {
  const GraphBuilder graph = one.variable.graph();
  const auto scope = graph.NameScope("data_parallel");
  graph.AddInitializer(Assign(one.variable, Broadcast(replicas, ReadVariable(one.variable))));
  const Output share = one.gradient.values / replicas.size();
  one.gradient = one.gradient.is_sparse() ? Gradient(AllGather(replicas, one.gradient.indices),
                                                     AllGather(replicas, share))
                                          : Gradient(AllReduce(replicas, share));
}

// What sets one optimizer apart from the others.
struct Method {
  std::string name;
  const Clipping& clip;
  std::vector<double> slots = {};  // The value that each starts at.
};

// Adds `update` for each trained variable, on that variable's device, and groups them.
Operation Train(const Goal& goal, const Method& method,
                absl::FunctionRef<Operation(const Trained&)> update) {
  const Output& loss = goal.loss;
  const GraphBuilder graph = loss.graph();
  std::vector<Trained> trained = Differentiate(loss, goal.variables);
  for (Trained& one : trained) {
    if (goal.replicas != nullptr) Synchronize(*goal.replicas, one);
    for (const double initial_value : method.slots) {
      one.slots.push_back(Slot(one.variable, method.name, initial_value));
    }
  }
  std::vector<Operation> updates;
  {
    const auto scope = graph.NameScope(method.name);
    Clip(graph, method.clip, absl::MakeSpan(trained));
    std::ranges::for_each(trained, ApplyOwnSettings);
    // What was read from a reference variable changes with it, so all readers must finish first.
    std::vector<Operation> readers = {loss.operation()};
    for (const Trained& one : trained) readers.push_back(one.gradient.values.operation());
    const auto after_readers = graph.ControlDependencies({Group(graph, readers)});
    for (const Trained& one : trained) {
      const Operation& variable = one.variable.operation();
      const auto own_scope = graph.NameScope("update_" + variable.name());
      const auto beside_variable = graph.ColocateWith(variable);
      updates.push_back(update(one));
    }
  }
  return Group(graph.Named(method.name), updates);
}

// Adds the form of the op Apply<optimizer> that suits the variable and its gradient. It takes the
// settings `before` the gradient, and those `after` it.
Operation ApplyRule(const char* optimizer, const Trained& one, absl::Span<const Operand> before,
                    absl::Span<const Operand> after = {}, Attrs attrs = {}) {
  const Gradient gradient = WithoutRepeatedRows(one.gradient);
  std::vector<Operand> operands = {one.variable};
  operands.insert(operands.end(), one.slots.begin(), one.slots.end());
  operands.insert(operands.end(), before.begin(), before.end());
  operands.emplace_back(gradient.values);
  if (gradient.is_sparse()) operands.emplace_back(gradient.indices);
  operands.insert(operands.end(), after.begin(), after.end());
  return AddOp(absl::StrCat(one.variable.dtype() == DType::kResource ? "Resource" : "",
                            gradient.is_sparse() ? "Sparse" : "", "Apply", optimizer),
               operands, std::move(attrs));
}

// TensorFlow has no op for Adam on some rows, so it is spelled out.
Operation ApplyLazyAdam(const Adam& adam, const Trained& one, const Output& unbiased_rate) {
  const Gradient rows = WithoutRepeatedRows(one.gradient);
  std::vector<Operation> writes;
  const auto blend = [&](const Output& slot, const Output& sample, double decay) {
    const Output old = Gather(slot, rows.indices);
    const Output average = old + (sample - old) * (1 - decay);
    writes.push_back(
        AddUpdate("ScatterUpdate", "ResourceScatterUpdate", slot, {rows.indices, average}));
    return average;
  };
  const Output mean = blend(one.slots[0], rows.values, adam.beta1);
  const Output square = blend(one.slots[1], Square(rows.values), adam.beta2);
  writes.push_back(
      ScatterSub(one.variable, rows.indices, mean * unbiased_rate / (Sqrt(square) + adam.epsilon)));
  return Group(one.variable.graph(), writes);
}

Operation Step(const Goal& goal, const GradientDescent& optimizer) {
  return Train(goal, {"GradientDescent", optimizer.clip}, [&](const Trained& one) {
    const Gradient& gradient = one.gradient;
    const Operand rate = one.LearningRate(optimizer.learning_rate);
    if (!gradient.is_sparse()) return ApplyRule("GradientDescent", one, {rate});
    return ScatterSub(one.variable, gradient.indices, gradient.values * rate);
  });
}

Operation Step(const Goal& goal, const Momentum& optimizer) {
  return Train(goal, {"Momentum", optimizer.clip, {0}}, [&](const Trained& one) {
    const float* own = one.setting(annotation::kMomentum);
    return ApplyRule("Momentum", one, {one.LearningRate(optimizer.learning_rate)},
                     {own != nullptr ? *own : optimizer.momentum},
                     {{"use_nesterov", optimizer.use_nesterov}});
  });
}

Operation Step(const Goal& goal, const Adagrad& optimizer) {
  const Method method = {"Adagrad", optimizer.clip, {optimizer.initial_accumulator}};
  return Train(goal, method, [&](const Trained& one) {
    return ApplyRule("Adagrad", one, {one.LearningRate(optimizer.learning_rate)});
  });
}

Operation Step(const Goal& goal, const RMSProp& optimizer) {
  return Train(goal, {"RMSProp", optimizer.clip, {1, 0}}, [&](const Trained& one) {
    return ApplyRule("RMSProp", one,
                     {one.LearningRate(optimizer.learning_rate), optimizer.decay,
                      optimizer.momentum, optimizer.epsilon});
  });
}

Operation Step(const Goal& goal, const Adam& optimizer) {
  const Output steps = Cast(StepCounter(goal.loss.graph().Named("adam_step")), DType::kDouble) + 1;
  // Each update is beside its variable, which a float64 within it would keep off a GPU.
  const DType shared = goal.loss.dtype() == DType::kDouble ? DType::kDouble : DType::kFloat;
  const Output beta1_power = Cast(Pow(optimizer.beta1, steps), shared);
  const Output beta2_power = Cast(Pow(optimizer.beta2, steps), shared);
  return Train(goal, {"Adam", optimizer.clip, {0, 0}}, [&](const Trained& one) {
    const DType dtype = one.gradient.values.dtype();
    const Operand rate = one.LearningRate(optimizer.learning_rate);
    if (one.gradient.is_sparse()) {
      const Output correction = Cast(Sqrt(1 - beta2_power) / (1 - beta1_power), dtype);
      return ApplyLazyAdam(optimizer, one, correction * rate);
    }
    return ApplyRule("Adam", one,
                     {Cast(beta1_power, dtype), Cast(beta2_power, dtype), rate, optimizer.beta1,
                      optimizer.beta2, optimizer.epsilon});
  });
}

}  // namespace

Operation Minimize(const Output& loss, const GradientDescent& optimizer,
                   absl::Span<const Output> variables) {
  return Step({loss, variables}, optimizer);
}

Operation Minimize(const Output& loss, const Momentum& optimizer,
                   absl::Span<const Output> variables) {
  return Step({loss, variables}, optimizer);
}

Operation Minimize(const Output& loss, const Adagrad& optimizer,
                   absl::Span<const Output> variables) {
  return Step({loss, variables}, optimizer);
}

Operation Minimize(const Output& loss, const RMSProp& optimizer,
                   absl::Span<const Output> variables) {
  return Step({loss, variables}, optimizer);
}

Operation Minimize(const Output& loss, const Adam& optimizer, absl::Span<const Output> variables) {
  return Step({loss, variables}, optimizer);
}

Operation Minimize(const Output& loss, const DataParallel& optimizer,
                   absl::Span<const Output> variables) {
  const Goal goal = {loss, variables, &optimizer.cluster};
  return std::visit([&](const auto& own) { return Step(goal, own); }, optimizer.optimizer);
}

}  // namespace sluice
