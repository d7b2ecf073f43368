// The matrix product.

#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status MatMulShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, c.input(0, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, c.input(1, Rank::Exactly(2)));
  const int a_rows = c.attr<bool>("transpose_a") ? 1 : 0;
  const int b_rows = c.attr<bool>("transpose_b") ? 1 : 0;
  if (!Compatible(a.dim(1 - a_rows), b.dim(b_rows))) {
    const auto note = [](int rows) { return rows == 1 ? " transposed" : ""; };
    return InvalidArgument("a %s%s has %d columns, but b %s%s has %d rows", a, note(a_rows),
                           a.dim(1 - a_rows), b, note(b_rows), b.dim(b_rows));
  }
  return c.set_output(0, {a.dim(a_rows), b.dim(1 - b_rows)});
}

Gradients MatMulGradient(const GradientContext& c) {
  const bool ta = c.attr<bool>("transpose_a");
  const bool tb = c.attr<bool>("transpose_b");
  const Output a = c.input(0);
  const Output b = c.input(1);
  const Output dy = c.upstream();
  Gradients gradients(2);
  if (c.needs(0)) gradients[0] = ta ? MatMul(b, dy, {tb, true}) : MatMul(dy, b, {false, !tb});
  if (c.needs(1)) gradients[1] = tb ? MatMul(dy, a, {true, ta}) : MatMul(a, dy, {!ta, false});
  return gradients;
}

}  // namespace

void RegisterMatMulOps(OpRegistry& ops) {
  ops.Add({
      .name = "MatMul",
      .summary = "The product of two matrices, either of which may be transposed first.",
      .inputs = {"a: T", "b: T"},
      .outputs = {"product: T"},
      // grad_a and grad_b are hints about precision to other hardware.
      .attrs = {"T: numeric", "transpose_a: bool = false", "transpose_b: bool = false",
                "grad_a: bool = false", "grad_b: bool = false"},
      .shape = MatMulShape,
      .gradient = MatMulGradient,
  });
}

}  // namespace internal

Output MatMul(const Output& a, const Output& b, const MatMulOptions& options) {
  return AddOp("MatMul", {a, b},
               {{"transpose_a", options.transpose_a}, {"transpose_b", options.transpose_b}})
      .output();
}

}  // namespace sluice
