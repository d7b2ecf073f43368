// Ops that steer tensors: into branches, and around loops. See core/flow/roles.h.
#include "ops/flow/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// A branch may be invalid for the inputs with which it is not taken, so it is not told their
// shapes.
absl::Status SwitchShape(ShapeContext& c) { return RequireScalar(c, 1); }

// `x` if the condition has that value, and otherwise dead.
Output OnlyIf(const Output& x, const Output& condition, bool value) {
  return AddOp("Switch", {x, condition}).output(value ? 1 : 0);
}

Gradients SwitchGradient(const GradientContext& c) {
  const Output if_false = OnlyIf(c.upstream(0), c.input(1), false);
  const Output if_true = OnlyIf(c.upstream(1), c.input(1), true);
  return {AddOp("Merge", {if_false, if_true}).output()};
}

absl::Status MergeShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) {
    if (c.input(i) != c.input(0)) return c.set_output(1, {});
  }
  SLUICE_RETURN_IF_ERROR(c.set_output(0, c.input(0)));
  return c.set_output(1, {});
}

Gradients MergeGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.needs(i)) gradients[i] = OnlyIf(dy, Equal(c.output(1), i), true);
  }
  return gradients;
}

absl::Status LoopCondShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
  return ScalarShape(c);
}

absl::Status IdentityNShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, c.input(i)));
  return absl::OkStatus();
}

Gradients IdentityNGradient(const GradientContext& c) {
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) gradients[i] = c.upstream_as_is(i);
  return gradients;
}

// The tasks' tensors may differ in their numbers of rows.
absl::Status ExchangeShape(ShapeContext& c) {
  PartialShape common = PartialShape::Unknown();
  for (int i = 0; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape own, c.input(i, Rank::AtLeast(1)));
    const auto merged = Merge(common, JoinShapes({kUnknownDim}, DropAxes(own, 1)));
    if (!merged)
      return InvalidArgument("%s has shape %s, but must be %s", c.input_name(i), own, common);
    common = *merged;
  }
  for (int i = 0; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, common));
  return absl::OkStatus();
}

Gradients ExchangeGradient(const GradientContext& c) {
  std::vector<Operand> upstream;
  upstream.reserve(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) upstream.emplace_back(c.upstream(i));
  const std::vector<Output> returned = OutputsOf(AddOp("Exchange", upstream), c.num_inputs());
  return {returned.begin(), returned.end()};
}

// The form that starts with "Ref" passes references on.
void AddControlFlowOps(OpRegistry& ops, const std::string& prefix) {
  const auto of = [&](const std::string& type) {
    return prefix.empty() ? ": " + type : ": Ref(" + type + ")";
  };
  const auto add_passing = [&](const char* name, FlowRole role, const char* summary,
                               std::vector<std::string> attrs) {
    attrs.emplace_back("T: any");
    ops.Add({.name = prefix + name,
             .summary = summary,
             .inputs = {"data" + of("T")},
             .outputs = {"output" + of("T")},
             .attrs = std::move(attrs),
             .shape = UnchangedShape,
             .cost = NoCost},
            {.flow = role});
  };
  add_passing("Enter", FlowRole::kEnter,
              "Passes a value into a loop: to its first iteration, or if constant to all.",
              {"frame_name: string", "is_constant: bool = false", "parallel_iterations: int = 10"});
  add_passing("NextIteration", FlowRole::kNextIteration,
              "Passes a value to a loop's next iteration.", {});
  add_passing("Exit", FlowRole::kExit, "Passes a value out of a loop.", {});
  ops.Add({.name = prefix + "Switch",
           .summary = "Passes its data to the output that pred chooses, and leaves the other dead.",
           .inputs = {"data" + of("T"), "pred: bool"},
           .outputs = {"output_false" + of("T"), "output_true" + of("T")},
           .attrs = {"T: any"},
           .shape = SwitchShape,
           .gradient = SwitchGradient,
           .on_host = {"pred"},
           .cost = NoCost},
          {.flow = FlowRole::kSwitch});
  ops.Add({.name = prefix + "Merge",
           .summary = "The first input that is not dead, and its number.",
           .inputs = {"inputs" + of("N * T")},
           .outputs = {"output" + of("T"), "value_index: int32"},
           .attrs = {"T: any", "N: int >= 1"},
           .shape = MergeShape,
           .gradient = MergeGradient,
           .on_host = {"value_index"},
           .cost = NoCost},
          {.flow = FlowRole::kMerge});
}

}  // namespace

void RegisterDataflowOps(OpRegistry& ops) {
  AddControlFlowOps(ops, "");
  AddControlFlowOps(ops, "Ref");
  ops.Add({
      .name = "LoopCond",
      .summary = "Its input, which says whether a loop goes on.",
      .inputs = {"input: bool"},
      .outputs = {"output: bool"},
      .shape = LoopCondShape,
      .on_host = {"input", "output"},
      .cost = NoCost,
  });
  ops.Add({.name = "ControlTrigger", .summary = "A NoOp that runs even after dead nodes."},
          {.flow = FlowRole::kTrigger});
  ops.Add({
      .name = "ToBool",
      .summary = "Whether a scalar is other than 0 or empty, or any other tensor has elements.",
      .inputs = {"input: T"},
      .outputs = {"output: bool"},
      .attrs = {"T: type"},
      .shape = ScalarShape,
      .on_host = {"output"},
  });
  ops.Add({.name = "IdentityN",
           .summary = "Its inputs, once all of them have come.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: list(any) >= 1"},
           .shape = IdentityNShape,
           .gradient = IdentityNGradient,
           .cost = NoCost},
          {.is_identity = true});
  ops.Add({
      .name = "Exchange",
      .summary = "Among a cluster's replicas, input k goes to rank k, and output k comes from it.",
      .inputs = {"sent: N * T"},
      .outputs = {"received: N * T"},
      .attrs = {"T: type", "N: int >= 1"},
      .shape = ExchangeShape,
      .gradient = ExchangeGradient,
      .is_stateful = true,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
