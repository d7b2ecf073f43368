// Learning rates that change from step to step.

#include <limits>
#include <numbers>

#include "core/graph/annotations.h"
#include "ops/op_kit.h"
#include "ops/state/variable.h"

namespace sluice {

Output StepCounter(const GraphBuilder& graph) {
  const Output count =
      internal::DeclareVariable(graph.Named(graph.NameOr("step")), "VarHandleOp",
                                Const(graph.Named("step/initial"), Tensor::Scalar<int64_t>(0)),
                                {{internal::annotation::kIsOptimizerState, true}});
  return internal::Apply("ResourceCountUpTo", {count},
                         {{"T", DType::kInt64}, {"limit", std::numeric_limits<int64_t>::max()}});
}

Output ExponentialDecay(const Output& step, const ExponentialDecayOptions& options) {
  if (options.steps <= 0) {
    step.graph().Fail(
        InvalidArgument("ExponentialDecay has %d steps, but needs at least 1", options.steps));
  }
  const auto scope = step.graph().NameScope("ExponentialDecay");
  const Output time = Cast(step, DType::kDouble);
  const Output periods = options.staircase ? FloorDiv(time, options.steps) : time / options.steps;
  return Cast(Pow(options.factor, periods) * options.initial, DType::kFloat);
}

Output CosineDecay(const Output& step, const CosineDecayOptions& options) {
  const int64_t warmup = options.warmup_steps;
  if (warmup < 0 || options.steps <= warmup) {
    step.graph().Fail(InvalidArgument(
        "CosineDecay has %d warmup_steps, but must have from 0 to fewer than its %d steps", warmup,
        options.steps));
    return {};
  }
  const auto scope = step.graph().NameScope("CosineDecay");
  const Output time = Cast(step, DType::kDouble);
  const Output rising = time / std::max<int64_t>(warmup, 1) * options.peak;
  const Output angle = Minimum((time - warmup) / (options.steps - warmup), 1) * std::numbers::pi;
  const Output falling = options.end + (Cos(angle) + 1) * ((options.peak - options.end) / 2);
  return Cast(Select(Less(time, warmup), rising, falling), DType::kFloat);
}

Output PiecewiseConstant(const Output& step, const std::vector<int64_t>& boundaries,
                         const std::vector<float>& values) {
  const GraphBuilder graph = step.graph();
  if (values.size() != boundaries.size() + 1 || !std::ranges::is_sorted(boundaries)) {
    graph.Fail(InvalidArgument(
        "PiecewiseConstant needs sorted boundaries, and one value more. It has %d and %d.",
        boundaries.size(), values.size()));
  }
  const auto scope = graph.NameScope("PiecewiseConstant");
  const Output is_passed = Less(Tensor::Vector<int64_t>(boundaries), Cast(step, DType::kInt64));
  return Gather(Const(graph, Tensor::Vector<float>(values)), Sum(Cast(is_passed, DType::kInt32)));
}

}  // namespace sluice
