// Ops that apply one step of an optimizer to a variable and its slots.

#include "ops/op_kit.h"
#include "ops/state/update_op.h"

namespace sluice::internal {
namespace {

// The inputs are the variable, its slots, scalar settings, the gradient, and if it is sparse its
// indices.
template <int kVariables, bool kIsSparse>
absl::StatusOr<PartialShape> ApplyShape(ShapeContext& c) {
  const int gradient = c.num_inputs() - (kIsSparse ? 2 : 1);
  PartialShape shape = c.input(0);
  for (int i = 1; i < kVariables; ++i) {
    SLUICE_ASSIGN_OR_RETURN(shape, InputLike(c, i, shape, "like the variable"));
  }
  for (int i = kVariables; i < gradient; ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  if (!kIsSparse) return InputLike(c, gradient, shape, "like the variable");
  SLUICE_RETURN_IF_ERROR(c.input(gradient + 1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(CheckRowUpdates(c, 0, gradient + 1, gradient));
  return shape;
}

void AddApplyOp(OpRegistry& ops, UpdateOp op) {
  op.resource_name = "Resource" + op.reference_name;
  op.types = "floating";
  op.attrs.emplace_back("use_locking: bool = false");
  AddUpdateOp(ops, op);
}

}  // namespace

void RegisterApplyOps(OpRegistry& ops) {
  AddApplyOp(ops, {.reference_name = "ApplyGradientDescent",
                   .summary = "var -= alpha * delta.",
                   .variables = {"var"},
                   .inputs = {"alpha: T", "delta: T"},
                   .shape = ApplyShape<1, false>});
  AddApplyOp(ops, {.reference_name = "ApplyAdagrad",
                   .summary = "accum += grad * grad; var -= lr * grad / sqrt(accum).",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T"},
                   .attrs = {"update_slots: bool = true"},
                   .shape = ApplyShape<2, false>});
  AddApplyOp(ops, {.reference_name = "SparseApplyAdagrad",
                   .summary = "ApplyAdagrad on the rows that the indices name.",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T", "indices: Tindices"},
                   .attrs = {"Tindices: index", "update_slots: bool = true"},
                   .shape = ApplyShape<2, true>});
}

}  // namespace sluice::internal
