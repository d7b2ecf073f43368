#include "ops/flow/loops/tape.h"

#include "core/graph/annotations.h"
#include "core/typed/prune.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

bool HasPlainGradient(const Attrs& attrs) {
  return !HasCustomGradient(attrs) && attrs.Find(annotation::kGradientLimit) == nullptr &&
         attrs.Find(annotation::kGradientScale) == nullptr;
}

// A scalar bool that is never dead itself.
Output IsLive(const Output& x) {
  const GraphBuilder graph = x.graph();
  const auto after = [&](const Operation& operation, const char* op, Attrs attrs) {
    const auto waiting = graph.ControlDependencies({operation});
    return graph.AddOp(op, {}, std::move(attrs));
  };
  const auto truth = [](bool value) -> Attrs {
    return {{"dtype", DType::kBool}, {"value", Tensor::Scalar(value)}};
  };
  const Operation if_live = after(Identity(graph, x).operation(), "Const", truth(true));
  const Operation in_any_case = after(after(if_live, "ControlTrigger", {}), "Const", truth(false));
  return Apply("Merge", {if_live.output(), in_any_case.output()});
}

Operation PopFrom(const Output& list, DType dtype) {
  return AddOp("TensorListPopBack", {list, -1}, {{"element_dtype", dtype}});
}

}  // namespace

Output OriginOf(Output x) {
  while ((x.operation().op() == "Identity" || x.operation().op() == "IdentityN") &&
         HasPlainGradient(x.operation().attrs())) {
    x = x.operation().input(x.index());
  }
  return x;
}

Tape::Tape(FunctionBuilder& function, int num_loaded, absl::Span<const Output> results,
           absl::Span<const Output> constants)
    : function_(function), graph_(function.graph()), num_loaded_(num_loaded) {
  for (const Node& node : NodesFor(BuilderState::Of(graph_).graph(), NamesOf(results))) {
    turn_.insert(node.name);
  }
  for (const Output& constant : constants) constants_.insert(constant.name());
}

bool Tape::IsOfTurn(const std::string& node) const {
  return turn_.contains(node) || BuilderState::Of(graph_).graph().IndexOf(node) < num_loaded_;
}

// To record the size of a tensor is cheaper than to record the tensor for the sake of its size.
bool Tape::DescribesTurn(const Operation& operation) const {
  if (operation.num_inputs() != 1) return false;
  if (!graph_.ops().Find(operation.op())->is_shape_only && operation.op() != "TensorListLength") {
    return false;
  }
  const Output described = OriginOf(operation.input(0));
  const Node& node = *BuilderState::Of(graph_).graph().Find(operation.name());
  return node.control_inputs.empty() && IsOfTurn(operation.input(0).operation().name()) &&
         !constants_.contains(described.name());
}

void Tape::FindBranchDepths(absl::Span<const Output> roots) {
  const Graph& graph = BuilderState::Of(graph_).graph();
  std::vector<int> ids;
  ids.reserve(roots.size());
  for (const Output& root : roots) ids.push_back(graph.IndexOf(root.operation().name()).value());
  const absl::StatusOr<std::vector<LinkedNode>> needed = Prune(graph, ids);
  graph_.Fail(needed.status());
  if (!needed.ok()) return;
  for (const LinkedNode& linked : *needed) {
    int depth = 0;
    const auto follow = [&](int id) {
      depth = std::max(depth, branch_depths_[graph.nodes()[id].name]);
    };
    for (const Endpoint input : linked.inputs) follow(input.node);
    std::ranges::for_each(linked.control_inputs, follow);
    const Node& node = graph.nodes()[linked.index];
    const FlowRole role = TraitsOf(graph_.ops(), node.op).flow;
    if (role == FlowRole::kSwitch) ++depth;
    if (role == FlowRole::kMerge && linked.inputs.size() > 1) depth = std::max(depth - 1, 0);
    branch_depths_[node.name] = depth;
  }
}

void Tape::Cut(std::vector<Output>& gradients) {
  if (!graph_.status().ok()) return;
  FindBranchDepths(gradients);
  for (Output& gradient : gradients) gradient = InBackward(gradient);
  NodesFor(BuilderState::Of(graph_).graph(), NamesOf(gradients), {},
           [&](Node& node) { Rewire(node); });
}

// The whole of the first loop comes before the second, so nothing need wait for a node of the turn.
void Tape::Rewire(Node& node) {
  for (TensorName& input : node.inputs) {
    const Output x = InBackward(graph_.FindOperation(input.node).output(input.index));
    input = {x.operation().name(), x.index()};
  }
  std::erase_if(node.control_inputs, [&](const std::string& input) { return IsOfTurn(input); });
}

Output Tape::InBackward(const Output& x) {
  if (!graph_.status().ok()) return x;
  if (!IsOfTurn(x.operation().name()) && !DescribesTurn(x.operation())) return x;
  Output origin = OriginOf(x);
  // A node that costs nothing is repeated. Through a Switch may come a large constant.
  const std::string& op = origin.operation().op();
  if (constants_.contains(origin.name()) || op == "Const" || op == "Switch" ||
      TraitsOf(graph_.ops(), op).declares_variable()) {
    return origin;
  }
  const auto [known, is_new] = in_backward_.try_emplace(origin.name());
  if (is_new) {
    known->second =
        branch_depths_[origin.operation().name()] == 0 ? Record(origin) : RecordIfLive(origin);
  }
  return known->second;
}

Output Tape::NewList(DType element_dtype) {
  const Output list = function_.AddArgument({{"dtype", DType::kVariant}});
  return lists_.emplace_back(List{element_dtype, list, {}, {}}).argument;
}

Output Tape::Record(const Output& x) {
  const Output list = NewList(x.dtype());
  const Operation pop = PopFrom(list, x.dtype());
  lists_.back().pushed = Apply("TensorListPushBack", {list, x});
  lists_.back().popped = pop.output(0);
  return pop.output(1);
}

// What comes back is dead in the turns in which `x` was.
Output Tape::RecordIfLive(const Output& x) {
  const Output is_live = IsLive(x);
  const Output was_live = Record(is_live);
  const Output list = NewList(x.dtype());
  const Operation forward = AddOp("Switch", {list, is_live});
  const Operation backward = AddOp("Switch", {list, was_live});
  const Output longer = Apply("TensorListPushBack", {forward.output(1), x});
  const Operation pop = PopFrom(backward.output(1), x.dtype());
  lists_.back().pushed = Apply("Merge", {forward.output(0), longer});
  lists_.back().popped = Apply("Merge", {backward.output(0), pop.output(0)});
  return pop.output(1);
}

}  // namespace sluice::internal
