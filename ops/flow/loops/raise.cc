#include "ops/flow/loops/raise.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/strip.h>

#include "core/graph/annotations.h"
#include "core/words.h"
#include "ops/flow/function_builder.h"
#include "ops/flow/loops/frame.h"
#include "ops/op_kit.h"
#include "ops/training/backpropagate.h"
#include "ops/training/gradient_path.h"

namespace sluice::internal {
namespace {

bool PassesReferenceOn(absl::string_view op, const OpRegistry& ops) {
  return op == "RefIdentity" ||
         (absl::StartsWith(op, "Ref") && TraitsOf(ops, op).flow != FlowRole::kNone);
}

class FrameRaiser {
 public:
  FrameRaiser(GraphBuilder graph, const LooseFrame& frame)
      : builder_(std::move(graph)), state_(BuilderState::Of(builder_)), frame_(frame) {}

  absl::Status Run() {
    // An Exit that cannot run, for want of an op perhaps, must not take the others with it.
    std::vector<int> exits;
    std::ranges::copy_if(frame_.exits, std::back_inserter(exits),
                         [&](int id) { return state_.Find(NodeAt(id).name).ok(); });
    SLUICE_RETURN_IF_ERROR(FindVariables(exits));
    std::vector<size_t> positions;
    for (const int exit : exits) {
      SLUICE_ASSIGN_OR_RETURN(positions.emplace_back(), VariableOfExit(NodeAt(exit)));
    }

    const OutsideScopes unscoped(builder_);
    const FunctionAttr cond =
        Define("while_condition", {NodeAt(loop_cond_).inputs[0]}, {DType::kBool});
    const FunctionAttr body = Define("while_body", next_, DTypesOf(initial_));
    const auto after = builder_.ControlDependencies(control_inputs_);
    const Operation loop =
        builder_.Named(NodeAt(loop_cond_).name + "/While")
            .AddOp("While", std::vector<Operand>(initial_.begin(), initial_.end()),
                   {{"cond", cond}, {"body", body}, {"output_shapes", shapes_}});
    for (size_t i = 0; i < exits.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(state_.Redirect(builder_.FindOperation(NodeAt(exits[i]).name),
                                             {loop.output(static_cast<int>(positions[i]))}));
    }
    return absl::OkStatus();
  }

 private:
  const Node& NodeAt(int id) const { return state_.graph().nodes()[id]; }
  FlowRole RoleOf(const Node& node) const { return TraitsOf(builder_.ops(), node.op).flow; }

  // In the frame itself, and not in one within it.
  bool IsOwn(const std::string& name) const { return frame_.DepthOf(state_.graph(), name) == 1; }

  absl::Status FindVariables(const std::vector<int>& exits) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<int> needed, frame_.NeededBy(state_.graph(), exits));
    for (const int id : needed) {
      const Node& node = NodeAt(id);
      names_.Reserve(node.name);
      // TensorFlow's gradient of a loop gets the tensors of the forward loop in this way.
      if (node.op.starts_with("StackPop") && HasGradients(builder_.FindOutput(node.name))) {
        return Unimplemented("its %s reads a stack, through which no gradient passes",
                             DescribeNode(node.name, node.op));
      }
      if (!IsOwn(node.name)) continue;
      if (node.op == "LoopCond" && std::exchange(loop_cond_, id) >= 0) {
        return Unimplemented("it has two LoopCond nodes");
      }
      const FlowRole role = RoleOf(node);
      if (role == FlowRole::kEnter && node.attrs.get<bool>("is_constant")) AddConstant(node);
      if (role == FlowRole::kMerge && !state_.node(id).back_edges.empty()) {
        SLUICE_RETURN_IF_ERROR(AddVariable(node, state_.node(id).back_edges.front()));
      }
    }
    if (loop_cond_ < 0) return Unimplemented("it has no LoopCond node");
    for (const int id : needed) SLUICE_RETURN_IF_ERROR(FindReplacement(NodeAt(id)));
    return absl::OkStatus();
  }

  // `holder` is the node that has its value in each turn.
  void AddValue(const Node& holder, const Node& enter, TensorName next) {
    position_of_[holder.name] = initial_.size();
    initial_.push_back(builder_.FindOutput(enter.inputs[0].ToString()));
    next_.push_back(std::move(next));
    shapes_.push_back(&holder == &enter ? initial_.back().shape() : PartialShape::Unknown());
    for (const std::string& input : enter.control_inputs) {
      control_inputs_.push_back(builder_.FindOperation(input));
    }
  }

  void AddConstant(const Node& enter) { AddValue(enter, enter, {}); }

  absl::Status AddVariable(const Node& merge, const BackEdge& edge) {
    const Node* const enter = merge.inputs.size() == 2
                                  ? state_.graph().Find(merge.inputs[1 - edge.position].node)
                                  : nullptr;
    if (enter == nullptr || RoleOf(*enter) != FlowRole::kEnter ||
        enter->attrs.get<bool>("is_constant")) {
      return Unimplemented("its %s does not join one first value with one next value",
                           DescribeNode(merge.name, merge.op));
    }
    AddValue(merge, *enter, {edge.next_iteration});
    return absl::OkStatus();
  }

  bool IsLoopSwitch(const Node& node) const {
    return RoleOf(node) == FlowRole::kSwitch && node.inputs[1].node == NodeAt(loop_cond_).name;
  }

  absl::StatusOr<size_t> VariableOfExit(const Node& exit) const {
    const Node& fork = *state_.graph().Find(exit.inputs[0].node);
    if (IsLoopSwitch(fork) && exit.inputs[0].index == 0 && fork.inputs[0].index == 0) {
      const auto position = position_of_.find(fork.inputs[0].node);
      if (position != position_of_.end()) return position->second;
    }
    return Unimplemented("its %s is not the last value of one of its variables",
                         DescribeNode(exit.name, exit.op));
  }

  // What stands for a node in the functions, if not itself. Its inputs have had their turn.
  absl::Status FindReplacement(const Node& node) {
    const auto dtype = node.attrs.get<DType>("T", DType::kBool);
    const auto replace = [&](const char* op, std::vector<TensorName> inputs, Attrs attrs) {
      replacements_[node.name] = {node.name, op, std::move(inputs), {}, "", std::move(attrs)};
    };
    if (const auto position = position_of_.find(node.name); position != position_of_.end()) {
      const size_t i = position->second;
      arguments_.resize(initial_.size());
      arguments_[i] = names_.Take("argument");
      if (next_[i].node.empty()) next_[i] = {arguments_[i]};
      const Operation variable = ReferenceVariableBehind(initial_[i]);
      if (node.op == "RefEnter" && variable.is_valid()) {
        Attrs attrs = variable.attrs();
        if (attrs.get<std::string>("shared_name").empty())
          attrs.Set("shared_name", variable.name());
        replace(variable.op().c_str(), {}, std::move(attrs));
        replacements_[node.name].device = state_.graph().Find(variable.name())->device;
        return absl::OkStatus();
      }
      replace("Identity", {{arguments_[i]}}, {{"T", dtype}});
    } else if (IsLoopSwitch(node)) {
      replace("IdentityN", {node.inputs[0], node.inputs[0]}, {{"T", std::vector{dtype, dtype}}});
    } else if (IsOwn(node.name) &&
               (node.op == "LoopCond" || RoleOf(node) == FlowRole::kNextIteration)) {
      replace("Identity", {node.inputs[0]}, {{"T", dtype}});
    } else if (PassesReferenceOn(node.op, builder_.ops()) && TakesValueNow(node)) {
      replacements_[node.name] = node;
      replacements_[node.name].op = std::string(absl::StripPrefix(node.op, "Ref"));
    } else {
      return absl::OkStatus();
    }
    if (RoleOf(node) != FlowRole::kEnter || !IsOwn(node.name)) {
      replacements_[node.name].control_inputs = node.control_inputs;
    }
    return absl::OkStatus();
  }

  // Whether an input that was a reference is one no more.
  bool TakesValueNow(const Node& node) const {
    const auto data = absl::MakeSpan(node.inputs)
                          .first(RoleOf(node) == FlowRole::kSwitch ? 1 : node.inputs.size());
    return std::ranges::any_of(data, [&](const TensorName& input) {
      const auto source = replacements_.find(input.node);
      return source != replacements_.end() && !source->second.inputs.empty();
    });
  }

  FunctionAttr Define(const std::string& name, std::vector<TensorName> results,
                      std::vector<DType> result_types) const {
    FunctionBody body = {.arguments = arguments_,
                         .argument_types = DTypesOf(initial_),
                         .results = std::move(results),
                         .result_types = std::move(result_types)};
    body.nodes = NodesFor(state_.graph(), body.results, arguments_, [&](Node& node) {
      if (const auto other = replacements_.find(node.name); other != replacements_.end()) {
        node = other->second;
      } else if (RoleOf(node) == FlowRole::kEnter && IsOwn(node.name)) {
        builder_.Fail(
            Unimplemented("%s: it gives a value to the first turn of a loop alone, so the "
                          "loop has no gradient",
                          DescribeNode(node.name, node.op)));
        node.inputs.clear();
      }
    });
    return AddFunction(builder_, name, body);
  }

  const GraphBuilder builder_;
  BuilderState& state_;
  const LooseFrame& frame_;
  int loop_cond_ = -1;

  // For each variable of the While.
  std::vector<Output> initial_;
  std::vector<PartialShape> shapes_;
  std::vector<std::string> arguments_;
  std::vector<TensorName> next_;
  absl::flat_hash_map<std::string, size_t> position_of_;  // By Merge or constant Enter.

  std::vector<Operation> control_inputs_;
  UniqueNames names_;
  absl::flat_hash_map<std::string, Node> replacements_;
};

absl::Status RaiseFrameOf(const Operation& exit, const FrameFlood& flood,
                          absl::Span<const Output> xs) {
  const GraphBuilder graph = exit.graph();
  const BuilderState& state = BuilderState::Of(graph);
  SLUICE_ASSIGN_OR_RETURN(const int id, state.IdOf(exit));
  SLUICE_ASSIGN_OR_RETURN(const LooseFrame frame, flood.FrameOf(id));
  for (const Output& x : xs) {
    if (frame.DepthOf(state.graph(), x.operation().name()) == 0) continue;
    return InvalidArgument("%s is inside it, and has another value in each turn", Quoted(x.name()));
  }
  return FrameRaiser(graph, frame).Run();
}

}  // namespace

void RaiseLoopsBehind(absl::Span<const Output> ys, absl::Span<const Output> xs) {
  if (ys.empty()) return;
  const GraphBuilder graph = ys.front().graph();
  std::optional<FrameFlood> flood;
  absl::flat_hash_set<absl::string_view> seen;
  for (std::vector<Output> pending(ys.begin(), ys.end());
       !pending.empty() && graph.status().ok();) {
    const Operation node = pending.back().operation();
    pending.pop_back();
    if (!node.is_valid() || !seen.insert(node.name()).second) continue;
    if (TraitsOf(graph.ops(), node.op()).flow == FlowRole::kExit) {
      if (!flood) flood.emplace(BuilderState::Of(graph).graph(), graph.ops());
      graph.Fail(WithContext("the gradient of the loop that ends in " + Quoted(node.name()),
                             RaiseFrameOf(node, *flood, xs)));
    }
    if (StopsGradients(*graph.ops().Find(node.op())) && !HasCustomGradient(node.attrs())) continue;
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (HasGradients(node.input(i))) pending.push_back(node.input(i));
    }
  }
}

Operation ReferenceVariableBehind(Output x) {
  const GraphBuilder graph = x.graph();
  while (x.operation().op() == "RefIdentity" || x.operation().op() == "RefSwitch") {
    x = x.operation().input(0);
  }
  const bool declares =
      TraitsOf(graph.ops(), x.operation().op()).state == StateRole::kDeclaresReference;
  return declares ? x.operation() : Operation();
}

}  // namespace sluice::internal
