// Ops that apply one step of an optimizer to a variable and its slots.

#include "ops/op_kit.h"
#include "ops/state/update_op.h"

namespace sluice::internal {
namespace {

// The inputs are the variable and its slots, then scalar settings. Among those stands the gradient,
// followed by its indices if it is sparse.
template <int kVariables, int kGradient, bool kIsSparse>
absl::StatusOr<PartialShape> ApplyShape(ShapeContext& c) {
  PartialShape shape = c.input(0);
  for (int i = 1; i < kVariables; ++i) {
    SLUICE_ASSIGN_OR_RETURN(shape, InputLike(c, i, shape, "like the variable"));
  }
  for (int i = kVariables; i < c.num_inputs(); ++i) {
    const bool is_setting = i < kGradient || i > kGradient + (kIsSparse ? 1 : 0);
    if (is_setting) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  }
  if (!kIsSparse) return InputLike(c, kGradient, shape, "like the variable");
  SLUICE_RETURN_IF_ERROR(c.input(kGradient + 1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(CheckRowUpdates(c, 0, kGradient + 1, kGradient));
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
                   .shape = ApplyShape<1, 2, false>});
  AddApplyOp(ops, {.reference_name = "ApplyAdagrad",
                   .summary = "accum += grad * grad; var -= lr * grad / sqrt(accum).",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T"},
                   .attrs = {"update_slots: bool = true"},
                   .shape = ApplyShape<2, 3, false>});
  AddApplyOp(ops, {.reference_name = "SparseApplyAdagrad",
                   .summary = "ApplyAdagrad on the rows that the indices name.",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T", "indices: Tindices"},
                   .attrs = {"Tindices: index", "update_slots: bool = true"},
                   .shape = ApplyShape<2, 3, true>});
  AddApplyOp(ops, {.reference_name = "ApplyMomentum",
                   .summary = "accum = accum * momentum + grad; var -= lr * accum.",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T", "momentum: T"},
                   .attrs = {"use_nesterov: bool = false"},
                   .shape = ApplyShape<2, 3, false>});
  AddApplyOp(ops, {.reference_name = "SparseApplyMomentum",
                   .summary = "ApplyMomentum on the rows that the indices name.",
                   .variables = {"var", "accum"},
                   .inputs = {"lr: T", "grad: T", "indices: Tindices", "momentum: T"},
                   .attrs = {"Tindices: index", "use_nesterov: bool = false"},
                   .shape = ApplyShape<2, 3, true>});
}

}  // namespace sluice::internal
