#include "sluice/gradients.h"

#include <ranges>

#include <absl/container/flat_hash_map.h>

#include "core/graph/annotations.h"
#include "core/graph/variable_identity.h"
#include "core/guard.h"
#include "core/registry/op_def.h"
#include "core/tensor/element_types.h"
#include "core/typed/typed_graph.h"
#include "core/words.h"
#include "ops/flow/loops/raise.h"
#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/backpropagate.h"
#include "ops/training/custom_gradient.h"
#include "ops/training/gradient_path.h"

namespace sluice {
namespace internal {
namespace {

// Stays sparse if every term is.
Gradient SumOf(const Gradients& terms, const Output& x) {
  if (terms.size() <= 1) return terms.empty() ? Gradient() : terms.front();
  if (!std::ranges::all_of(terms, &Gradient::is_sparse)) {
    std::vector<Output> dense;
    for (const Gradient& term : terms) dense.push_back(ToDense(term, x));
    return AddN(dense);
  }
  const bool any_wide = std::ranges::any_of(
      terms, [](const Gradient& term) { return term.indices.dtype() == DType::kInt64; });
  std::vector<Operand> indices;
  std::vector<Operand> values;
  for (const Gradient& term : terms) {
    indices.emplace_back(Cast(term.indices, any_wide ? DType::kInt64 : DType::kInt32));
    values.emplace_back(term.values);
  }
  const Output all_values = Concat(values, 0);
  return {Concat(indices, 0), all_values};
}

absl::Status CheckGradient(const Gradient& gradient, const Output& x) {
  const Output& values = gradient.values;
  if (values.dtype() == ValueType(x) &&
      (gradient.is_sparse() || Merge(values.shape(), x.shape()))) {
    return absl::OkStatus();
  }
  return absl::InternalError(absl::StrFormat("its gradient function gave %s%s for an input of %s%s",
                                             values.dtype(), values.shape(), ValueType(x),
                                             x.shape()));
}

absl::StatusOr<Gradients> InputGradients(const Operation& operation, const GradientContext& c) {
  if (HasCustomGradient(operation.attrs())) return CustomGradient(operation, c);
  const GradientFunction& function = c.graph().ops().Find(operation.op())->gradient;
  if (function) return function(c);
  return Unimplemented("the op has no gradient. If none is needed, put a StopGradient after it.");
}

// Visits the operations that lie between the xs and the ys, from the ys backwards.
class ReverseWalk {
 public:
  ReverseWalk(absl::Span<const Output> ys, absl::Span<const Output> xs)
      : graph_(ys.front().graph()), operations_(AncestorsOf(ys)) {
    for (const Output& x : xs) {
      if (HasGradients(x)) terms_.try_emplace(KeyOf(x));
    }
    for (const Operation& operation : operations_) {
      const std::vector<bool> needed = NeededInputs(operation);
      if (std::ranges::count(needed, true) == 0) continue;
      for (const Output& output : operation.outputs()) {
        if (PassesEachInputOn(operation) && !needed[output.index()]) continue;
        if (HasGradients(output)) terms_.try_emplace(KeyOf(output));
      }
    }
  }

  void Seed(const Output& y, const Output& gradient) {
    if (IsOnPath(y)) terms_[KeyOf(y)].emplace_back(gradient);
  }

  void Run() {
    for (const Operation& operation : std::views::reverse(operations_)) {
      if (!graph_.status().ok()) return;
      const std::string node = DescribeNode(operation.name(), operation.op());
      graph_.Fail(WithContext(node, Visit(operation)));
    }
  }

  // All consumers of `x` must have been visited.
  Gradient Total(const Output& x) {
    const auto found = terms_.find(KeyOf(x));
    if (found == terms_.end() || found->second.empty()) return {};
    found->second = {SumOf(found->second, x)};
    return found->second.front();
  }

 private:
  using Key = std::pair<absl::string_view, int>;

  // All the nodes that declare one variable have one key, and so one gradient.
  Key KeyOf(const Output& x) {
    const Operation& node = x.operation();
    if (!TraitsOf(graph_.ops(), node.op()).declares_variable()) return {node.name(), x.index()};
    const std::string identity = VariableIdentity(node.name(), node.attrs());
    return variable_keys_.try_emplace(identity, node.name(), 0).first->second;
  }
  bool IsOnPath(const Output& x) { return terms_.contains(KeyOf(x)); }

  std::vector<bool> NeededInputs(const Operation& operation) {
    std::vector<bool> needed(operation.num_inputs());
    for (int i = 0; i < operation.num_inputs(); ++i) needed[i] = IsOnPath(operation.input(i));
    return needed;
  }

  absl::Status Visit(const Operation& operation) {
    const std::vector<bool> needed = NeededInputs(operation);
    if (std::ranges::count(needed, true) == 0) return absl::OkStatus();
    Gradients upstream;
    for (const Output& output : operation.outputs()) upstream.push_back(Total(output));
    if (std::ranges::none_of(upstream, &Gradient::exists)) return absl::OkStatus();

    // The gradient of a loop gives its node other inputs.
    std::vector<Output> inputs(needed.size());
    for (int i = 0; i < std::ssize(inputs); ++i) inputs[i] = operation.input(i);
    const auto scope = graph_.NameScope(operation.name() + "_grad");
    const GradientContext context(operation, std::move(upstream), needed);
    SLUICE_ASSIGN_OR_RETURN(const Gradients gradients,
                            CatchExceptions([&] { return InputGradients(operation, context); }));
    for (size_t i = 0; i < std::min(gradients.size(), inputs.size()); ++i) {
      if (!needed[i] || !gradients[i].exists()) continue;
      SLUICE_RETURN_IF_ERROR(CheckGradient(gradients[i], inputs[i]));
      terms_[KeyOf(inputs[i])].push_back(gradients[i]);
    }
    return absl::OkStatus();
  }

  const GraphBuilder graph_;
  const std::vector<Operation> operations_;
  // For each tensor that depends on an x, what its consumers have added to its gradient so far.
  absl::flat_hash_map<Key, Gradients> terms_;
  absl::flat_hash_map<std::string, Key> variable_keys_;  // By identity.
};

}  // namespace

bool HasGradients(const Output& x) {
  return IsFloating(ValueType(x)) || IsComplex(ValueType(x)) || x.dtype() == DType::kVariant;
}

Gradients Backpropagate(absl::Span<const Output> ys, absl::Span<const Output> seeds,
                        absl::Span<const Output> xs) {
  Gradients gradients(xs.size());
  RaiseLoopsBehind(ys, xs);
  if (ys.empty() || !ys.front().graph().status().ok()) return gradients;
  ReverseWalk walk(ys, xs);
  for (size_t i = 0; i < ys.size(); ++i) walk.Seed(ys[i], seeds[i]);
  walk.Run();
  std::ranges::transform(xs, gradients.begin(), [&](const Output& x) { return walk.Total(x); });
  return gradients;
}

}  // namespace internal

Gradients AddGradients(const Output& y, absl::Span<const Output> xs) {
  const GraphBuilder graph = y.graph();
  if (!IsFloating(y.dtype())) {
    graph.Fail(InvalidArgument("%s is %s, but only floating-point tensors have gradients",
                               internal::Quoted(y.name()), y.dtype()));
  }
  const auto scope = graph.NameScope("gradients");
  const Output ones = graph.AddOp("Fill", {ShapeOf(y), 1}, {{"T", y.dtype()}}).output();
  return internal::Backpropagate({y}, {ones}, xs);
}

Output ToDense(const Gradient& gradient, const Output& x) {
  if (!gradient.exists() && x.dtype() == DType::kVariant) return ZerosLike(x);
  if (!gradient.exists()) return Zeros(x.graph(), ShapeOf(x), internal::ValueType(x));
  if (!gradient.is_sparse()) return gradient.values;
  const Dim rows = x.shape().dim(0);
  return UnsortedSegmentSum(gradient.values, gradient.indices,
                            rows != kUnknownDim ? Operand(rows) : Gather(ShapeOf(x), 0));
}

}  // namespace sluice
