#include "ops/flow/loops/while_gradient.h"

#include <absl/cleanup/cleanup.h>

#include "core/flow/inlined_sizes.h"
#include "core/graph/variable_identity.h"
#include "core/words.h"
#include "ops/flow/function_builder.h"
#include "ops/flow/loops/accumulator.h"
#include "ops/flow/loops/activity.h"
#include "ops/flow/loops/raise.h"
#include "ops/flow/loops/tape.h"
#include "ops/op_kit.h"
#include "ops/training/ancestors.h"
#include "ops/training/backpropagate.h"

namespace sluice::internal {
namespace {

using Outputs = std::vector<Output>;

Outputs Picked(const Outputs& all, const std::vector<int>& positions) {
  Outputs picked;
  picked.reserve(positions.size());
  for (const int i : positions) picked.push_back(all[i]);
  return picked;
}

Outputs PartOfEach(const Tape& tape, Output Tape::List::* part) {
  Outputs parts(tape.lists().size());
  std::ranges::transform(tape.lists(), parts.begin(), part);
  return parts;
}

Outputs AddLoop(const GraphBuilder& graph, const Outputs& variables, const FunctionAttr& cond,
                const FunctionAttr& body) {
  const std::vector<Operand> operands(variables.begin(), variables.end());
  return OutputsOf(graph.AddOp("While", operands, {{"cond", cond}, {"body", body}}),
                   std::ssize(variables));
}

class LoopDifferentiator {
 public:
  explicit LoopDifferentiator(const GradientContext& c)
      : c_(c),
        graph_(c.graph()),
        loop_(c.output().operation()),
        cond_(c.attr<FunctionAttr>("cond")),
        body_(c.attr<FunctionAttr>("body")),
        turn_(graph_) {
    for (int i = 0; i < c.num_inputs(); ++i) initial_.push_back(c.input(i));
  }

  absl::StatusOr<Gradients> Run() {
    SLUICE_RETURN_IF_ERROR(SpellOutTurn());
    // The arrays of one AddGradients are known by its scope.
    BuilderState::Of(turn_.graph()).context().prefix = BuilderState::Of(graph_).context().prefix;
    SLUICE_RETURN_IF_ERROR(SortVariables());
    Gradients gradients(initial_.size());
    for (const int i : constant_) gradients[i] = c_.upstream_as_is(i);
    if (changing_active_.empty()) return gradients;

    // The variables of the backward loop: gradients, then sums, a count, the lists and the
    // constants.
    Carried backward;
    for (const int i : changing_active_) backward.initial.push_back(c_.upstream(i));
    const Outputs xs = Picked(read_, changing_active_);
    backward.arguments = turn_.AddArguments(backward.initial, ShapesOf(xs));
    const Gradients terms = Backpropagate(Picked(results_, changing_active_), backward.arguments,
                                          Joined({xs, Picked(read_, constant_active_)}));
    SLUICE_RETURN_IF_ERROR(turn_.graph().status());
    for (size_t k = 0; k < xs.size(); ++k) backward.next.push_back(ToDense(terms[k], xs[k]));
    const absl::Span<const Gradient> summed = absl::MakeSpan(terms).subspan(xs.size());
    const std::vector<size_t> first_sums = AddSums(summed, backward);

    Tape tape(turn_, num_loaded_, results_, Picked(arguments_, constant_));
    tape.Cut(backward.next);
    SLUICE_ASSIGN_OR_RETURN(const Outputs records, RunForward(tape));
    const Outputs last = RunBackward(backward, records, tape);
    for (size_t k = 0; k < xs.size(); ++k) gradients[changing_active_[k]] = last[k];
    for (size_t k = 0; k < summed.size(); ++k) {
      const int i = constant_active_[k];
      if (!summed[k].exists()) continue;
      gradients[i] = TotalOf(absl::MakeSpan(last).subspan(first_sums[k]), summed[k], initial_[i],
                             c_.upstream_as_is(i));
    }
    return gradients;
  }

 private:
  static std::vector<PartialShape> ShapesOf(const Outputs& values) {
    std::vector<PartialShape> shapes(values.size());
    std::ranges::transform(values, shapes.begin(), &Output::shape);
    return shapes;
  }

  // What is known of them saves the gradient from recording them.
  std::vector<PartialShape> ShapesInAllTurns() const {
    auto shapes = c_.attr<std::vector<PartialShape>>("output_shapes");
    if (shapes.size() != initial_.size()) shapes.assign(initial_.size(), PartialShape::Unknown());
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (initial_[i].dtype() == DType::kResource) shapes[i] = initial_[i].shape();
      if (!Merge(shapes[i], initial_[i].shape())) shapes[i] = PartialShape::Unknown();
    }
    return shapes;
  }

  absl::Status SpellOutTurn() {
    BuilderState& outer = BuilderState::Of(graph_);
    SLUICE_ASSIGN_OR_RETURN(const FunctionBody test,
                            Instantiate(cond_, outer.functions(), graph_.ops()));
    test_types_ = test.result_types;
    arguments_ = turn_.AddArguments(initial_, ShapesInAllTurns());
    results_ = turn_.Call(body_, arguments_, DTypesOf(initial_));
    turn_.SpellOutCalls();
    arguments_ = turn_.Refreshed(arguments_);
    results_ = turn_.Refreshed(results_);
    RaiseLoopsBehind(results_);
    num_loaded_ = std::ssize(BuilderState::Of(turn_.graph()).graph().nodes());
    return turn_.graph().status();
  }

  // A body declares a reference variable again, since its arguments are values.
  void FindWhatTurnReads() {
    absl::flat_hash_map<std::string, Output> declared;
    for (const Operation& node : AncestorsOf(results_)) {
      if (TraitsOf(graph_.ops(), node.op()).state != StateRole::kDeclaresReference) continue;
      declared.emplace(VariableIdentity(node.name(), node.attrs()), node.output());
    }
    read_ = arguments_;
    for (const int i : constant_) {
      const Operation variable = ReferenceVariableBehind(initial_[i]);
      if (!variable.is_valid()) continue;
      const auto inner = declared.extract(VariableIdentity(variable.name(), variable.attrs()));
      if (!inner.empty()) read_[i] = inner.mapped();
    }
  }

  absl::Status SortVariables() {
    std::vector<bool> is_source(initial_.size());
    std::vector<bool> is_sink(initial_.size());
    std::vector<bool> is_constant(initial_.size());
    for (int i = 0; i < std::ssize(initial_); ++i) {
      const Output origin = OriginOf(results_[i]);
      const bool is_handle = initial_[i].dtype() == DType::kResource;
      if (is_handle && origin != arguments_[i] && std::ranges::count(arguments_, origin) > 0) {
        return Unimplemented("its body puts another handle in the place of its value %d", i);
      }
      is_constant[i] = is_handle || origin == arguments_[i];
      if (is_constant[i]) constant_.push_back(i);
      is_source[i] = c_.needs(i);
      is_sink[i] = c_.upstream_as_is(i).exists();
    }
    FindWhatTurnReads();
    const std::vector<bool> is_active = FindActive(read_, results_, is_source, is_sink);
    for (int i = 0; i < std::ssize(initial_); ++i) {
      if (is_active[i] && !is_constant[i]) changing_active_.push_back(i);
      if (is_active[i] && is_constant[i] && is_source[i]) constant_active_.push_back(i);
    }
    return absl::OkStatus();
  }

  // Returns where the variables for each term start.
  std::vector<size_t> AddSums(absl::Span<const Gradient> terms, Carried& backward) {
    std::vector<size_t> firsts(terms.size());
    for (size_t k = 0; k < terms.size(); ++k) {
      if (!terms[k].exists()) continue;
      firsts[k] = backward.next.size();
      const int i = constant_active_[k];
      const Carried sums = Accumulate(terms[k], initial_[i], c_.upstream_as_is(i), turn_);
      for (const auto part : {&Carried::initial, &Carried::arguments, &Carried::next}) {
        std::ranges::copy(sums.*part, std::back_inserter(backward.*part));
      }
    }
    return firsts;
  }

  // Its variables are the loop's own, a count of the turns, and the lists. Returns the last two.
  absl::StatusOr<Outputs> RunForward(const Tape& tape) {
    // It stands where the loop stood, and must not wait for what the gradient waits for.
    const OutsideScopes unscoped(graph_);
    BuilderState& state = BuilderState::Of(graph_);
    SLUICE_ASSIGN_OR_RETURN(const int id, state.IdOf(loop_));
    const auto& after = state.node(id).control_inputs;
    state.context() = {.prefix = "",
                       .device = state.node(id).requested_device,
                       .colocations = {},
                       .control_inputs = {after.begin(), after.end()}};
    const auto scope = graph_.NameScope(loop_.name() + "_recording");
    Outputs records = {Const(graph_, Tensor::Scalar(0))};
    for (const Tape::List& list : tape.lists()) {
      const Attrs attrs = {{"element_dtype", list.element_dtype}};
      records.push_back(graph_.AddOp("EmptyTensorList", {-1, -1}, attrs).output());
    }

    const Output count = turn_.AddArgument({{"dtype", DType::kInt32}});
    const FunctionAttr body =
        turn_.Define(body_.name + "_recording",
                     Joined({arguments_, {count}, PartOfEach(tape, &Tape::List::argument)}),
                     Joined({results_, {count + 1}, PartOfEach(tape, &Tape::List::pushed)}));
    FunctionBuilder test(graph_);
    const Outputs tested = test.AddArguments(initial_);
    test.AddArguments(records);
    const FunctionAttr cond =
        test.Define(cond_.name + "_recording", test.Call(cond_, tested, test_types_));
    const Outputs last = AddLoop(graph_, Joined({initial_, records}), cond, body);
    SLUICE_RETURN_IF_ERROR(state.Redirect(loop_, absl::MakeSpan(last).first(initial_.size())));
    return Outputs(last.begin() + std::ssize(initial_), last.end());
  }

  Outputs RunBackward(const Carried& gradients, const Outputs& records, Tape& tape) {
    const Outputs variables = Joined({gradients.initial, records, Picked(initial_, constant_)});
    FunctionBuilder test(graph_);
    const Output left = test.AddArguments(variables)[gradients.initial.size()];
    const FunctionAttr cond = test.Define(cond_.name + "_backward", {Less(0, left)});

    const Output count = turn_.AddArgument({{"dtype", DType::kInt32}});
    const Outputs constants = Picked(arguments_, constant_);
    const FunctionAttr body = turn_.Define(
        body_.name + "_backward",
        Joined({gradients.arguments, {count}, PartOfEach(tape, &Tape::List::argument), constants}),
        Joined({gradients.next, {count - 1}, PartOfEach(tape, &Tape::List::popped), constants}),
        [&](Node& node) { tape.Rewire(node); });
    return AddLoop(graph_, variables, cond, body);
  }

  const GradientContext& c_;
  const GraphBuilder graph_;
  const Operation loop_;
  const FunctionAttr cond_;
  const FunctionAttr body_;
  Outputs initial_;
  std::vector<DType> test_types_;

  // One turn, and then its gradient too.
  FunctionBuilder turn_;
  int num_loaded_ = 0;
  Outputs arguments_;
  Outputs read_;  // For each variable, the tensor by which the turn reads it.
  Outputs results_;

  // Positions among the loop's variables.
  std::vector<int> constant_;
  std::vector<int> constant_active_;
  std::vector<int> changing_active_;
};

}  // namespace

Gradients WhileGradient(const GradientContext& c) {
  // The gradient of an inner loop is made within that of the outer one, on this thread's stack.
  constexpr int kDeepest = 64;
  constexpr int64_t kMostNodes = 1'000'000;
  static constinit thread_local int depth = 0;
  const absl::Cleanup leave = [] { --depth; };
  const GraphBuilder graph = c.graph();
  const std::string loop = DescribeNode(c.output().operation().name(), "While");
  InlinedSizes sizes(BuilderState::Of(graph).functions(), graph.ops());
  absl::StatusOr<Gradients> gradients = Unimplemented(
      "its loops nest more than %d deep or come to more than %d nodes, which is too "
      "much for a gradient",
      kDeepest, kMostNodes);
  if (++depth <= kDeepest && sizes.Of({.name = {}, .op = {}, .attrs = c.attrs()}) <= kMostNodes) {
    gradients = LoopDifferentiator(c).Run();
  }
  graph.Fail(WithContext(loop, gradients.status()));
  return std::move(gradients).value_or(Gradients());
}

}  // namespace sluice::internal
