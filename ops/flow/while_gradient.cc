#include "ops/flow/while_gradient.h"

#include "core/builder/builder_state.h"
#include "core/flow/lower.h"
#include "core/wire/function.h"
#include "core/words.h"
#include "ops/flow/function_builder.h"
#include "ops/op_kit.h"
#include "ops/training/backpropagate.h"

namespace sluice::internal {
namespace {

using Outputs = std::vector<Output>;

Outputs Joined(std::initializer_list<Outputs> parts) {
  Outputs all;
  for (const Outputs& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Outputs Picked(const Outputs& all, const std::vector<int>& positions) {
  Outputs picked;
  picked.reserve(positions.size());
  for (const int i : positions) picked.push_back(all[i]);
  return picked;
}

Output Origin(Output x) {
  while (x.operation().op() == "Identity" || x.operation().op() == "IdentityN") {
    x = x.operation().input(x.index());
  }
  return x;
}

// Whether running the node again could give another result, or would change something twice.
bool IsUnrepeatable(const Node& node, const OpRegistry& ops) {
  const OpDef* op = ops.Find(node.op);
  if (op == nullptr || op->traits.is_check || op->traits.declares_variable()) return false;
  const auto is_handle = [](const ArgDef& arg) { return arg.dtype == DType::kResource; };
  return op->is_stateful || (op->outputs.empty() && std::ranges::any_of(op->inputs, is_handle));
}

class LoopDifferentiator {
 public:
  explicit LoopDifferentiator(const GradientContext& c)
      : c_(c), cond_(c.attr<FunctionAttr>("cond")), body_(c.attr<FunctionAttr>("body")) {
    for (int i = 0; i < c.num_inputs(); ++i) initial_.push_back(c.input(i));
  }

  Gradients Run() {
    c_.graph().Fail(Survey());
    if (!c_.graph().status().ok()) return {};
    Outputs upstream;
    for (const int i : differentiated_) upstream.push_back(c_.upstream(i));
    const auto [count, records] = RunForward();
    const Outputs results = RunBackward(count, records, upstream);
    Gradients gradients(initial_.size());
    for (size_t i = 0; i < differentiated_.size(); ++i) gradients[differentiated_[i]] = results[i];
    return gradients;
  }

 private:
  // Sorts the variables by what one iteration does to them.
  absl::Status Survey() {
    const GraphBuilder outer = c_.graph();
    SLUICE_ASSIGN_OR_RETURN(const FunctionBody test,
                            Instantiate(cond_, BuilderState::Of(outer).functions(), outer.ops()));
    test_types_ = test.result_types;
    FunctionBuilder iteration(outer);
    const Outputs arguments = iteration.AddArguments(initial_);
    iteration.Call(cond_, arguments, test_types_);
    Outputs results = iteration.Call(body_, arguments, DTypesOf(initial_));
    iteration.SpellOutCalls();
    results = iteration.Refreshed(results);
    SLUICE_ASSIGN_OR_RETURN(Graph graph, results.front().graph().Build());
    graph = Lower(std::move(graph), outer.ops(), Loops::kLower);
    for (const Node& node : graph.nodes()) {
      if (!IsUnrepeatable(node, outer.ops())) continue;
      return Unimplemented("the gradient of loop %s must repeat it, which its %s does not allow",
                           Quoted(c_.output().operation().name()),
                           DescribeNode(node.name, node.op));
    }
    for (int i = 0; i < std::ssize(initial_); ++i) {
      const bool is_constant = initial_[i].dtype() == DType::kResource ||
                               Origin(results[i]).name() == arguments[i].name();
      (is_constant ? constant_ : changing_).push_back(i);
      if (is_constant ? c_.needs(i) : HasGradients(initial_[i])) differentiated_.push_back(i);
    }
    return absl::OkStatus();
  }

  Outputs AddLoop(const Outputs& variables, const FunctionAttr& cond,
                  const FunctionAttr& body) const {
    const std::vector<Operand> operands(variables.begin(), variables.end());
    return OutputsOf(c_.graph().AddOp("While", operands, {{"cond", cond}, {"body", body}}),
                     std::ssize(variables));
  }

  // The variables are the loop's own, a count, and a list for each that changes.
  std::pair<Output, Outputs> RunForward() const {
    const GraphBuilder graph = c_.graph();
    const Output zero = Const(graph, Tensor::Scalar(0));
    Outputs lists;
    for (const int i : changing_) {
      lists.push_back(
          graph.AddOp("EmptyTensorList", {-1, -1}, {{"element_dtype", initial_[i].dtype()}})
              .output());
    }
    FunctionBuilder test(graph);
    const Outputs tested = test.AddArguments(initial_);
    test.AddArguments(Joined({{zero}, lists}));
    const FunctionAttr cond =
        test.Define(cond_.name + "_recording", test.Call(cond_, tested, test_types_));

    FunctionBuilder step(graph);
    const Outputs own = step.AddArguments(initial_);
    const Output count = step.AddArguments({zero}).front();
    Outputs records = step.AddArguments(lists);
    for (size_t i = 0; i < records.size(); ++i) {
      records[i] = AddOp("TensorListPushBack", {records[i], own[changing_[i]]}).output();
    }
    const FunctionAttr body =
        step.Define(body_.name + "_recording",
                    Joined({step.Call(body_, own, DTypesOf(own)), {count + 1}, records}));

    const Outputs ended = AddLoop(Joined({initial_, {zero}, lists}), cond, body);
    return {ended[initial_.size()], {ended.end() - std::ssize(lists), ended.end()}};
  }

  // The variables are the gradients, the count, the lists, and the loop's constants.
  Outputs RunBackward(const Output& count, const Outputs& lists, const Outputs& upstream) const {
    const Outputs variables = Joined({upstream, {count}, lists, Picked(initial_, constant_)});
    FunctionBuilder test(c_.graph());
    const Output left = test.AddArguments(variables)[upstream.size()];
    const FunctionAttr cond = test.Define(cond_.name + "_backward", {Less(0, left)});

    FunctionBuilder step(c_.graph());
    const Outputs seeds = step.AddArguments(upstream);
    const Output fewer = step.AddArguments({count}).front() - 1;
    Outputs records = step.AddArguments(lists);
    const Outputs constants = step.AddArguments(Picked(initial_, constant_));
    Outputs own(initial_.size());
    for (size_t i = 0; i < constant_.size(); ++i) own[constant_[i]] = constants[i];
    for (size_t i = 0; i < changing_.size(); ++i) {
      const Operation pop = AddOp("TensorListPopBack", {records[i], -1},
                                  {{"element_dtype", initial_[changing_[i]].dtype()}});
      records[i] = pop.output(0);
      own[changing_[i]] = pop.output(1);
    }
    const Outputs results = step.Call(body_, own, DTypesOf(initial_));
    step.SpellOutCalls();

    const Outputs xs = step.Refreshed(Picked(own, differentiated_));
    const Gradients gradients =
        Backpropagate(step.Refreshed(Picked(results, differentiated_)), step.Refreshed(seeds), xs);
    Outputs dense(xs.size());
    std::ranges::transform(gradients, xs, dense.begin(), ToDense);
    const Outputs rest = step.Refreshed(Joined({{fewer}, records, constants}));
    return AddLoop(variables, cond, step.Define(body_.name + "_backward", Joined({dense, rest})));
  }

  const GradientContext& c_;
  const FunctionAttr cond_;
  const FunctionAttr body_;
  Outputs initial_;
  std::vector<DType> test_types_;
  // Positions among the loop's variables.
  std::vector<int> changing_;
  std::vector<int> constant_;
  std::vector<int> differentiated_;
};

}  // namespace

Gradients WhileGradient(const GradientContext& c) { return LoopDifferentiator(c).Run(); }

}  // namespace sluice::internal
