// Ops that choose between two tensors by a condition.

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status SelectShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, InputLike(c, 2, c.input(1), "like t"));
  const int rank = c.input(0).rank();
  if (rank == 1 && (!values.has_rank() || values.rank() > 1)) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 0, {values.dim(0)}, "an entry for each row of t"));
  } else if (rank > 0) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 0, values, "like t, or be a scalar"));
  }
  return c.set_output(0, values);
}

Gradients SelectGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  const Output zeros = ZerosLike(dy);
  return {{},
          AddOp("Select", {c.input(0), dy, zeros}).output(),
          AddOp("Select", {c.input(0), zeros, dy}).output()};
}

Gradients SelectV2Gradient(const GradientContext& c) {
  const Output dy = c.upstream();
  return {{}, Unbroadcast(c, 1, [&] { return Select(c.input(0), dy, 0); }), Unbroadcast(c, 2, [&] {
            return Select(c.input(0), 0, dy);
          })};
}

}  // namespace

void RegisterSelectOps(OpRegistry& ops) {
  ops.Add({
      .name = "Select",
      .summary = "t where the condition holds, else e. A vector of conditions chooses whole rows.",
      .inputs = {"condition: bool", "t: T", "e: T"},
      .outputs = {"output: T"},
      .attrs = {"T: type"},
      .shape = SelectShape,
      .gradient = SelectGradient,
  });
  ops.Add({
      .name = "SelectV2",
      .summary = "t where the condition holds, else e, with all three broadcast.",
      .inputs = {"condition: bool", "t: T", "e: T"},
      .outputs = {"output: T"},
      .attrs = {"T: type"},
      .gradient = SelectV2Gradient,
      .is_elementwise = true,
  });
}

}  // namespace internal

Output Select(const Output& condition, const Operand& if_true, const Operand& if_false) {
  return AddOp("SelectV2", {condition, if_true, if_false}).output();
}

}  // namespace sluice
