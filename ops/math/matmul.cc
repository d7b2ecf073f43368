// The matrix product.

#include "ops/math/registration.h"
#include "ops/nn/fused_product.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The shape of the product of the matrices in the last two axes of the inputs.
absl::StatusOr<PartialShape> ProductShape(const ShapeContext& c, Rank rank, bool transpose_a,
                                          bool transpose_b) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, c.input(0, rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, c.input(1, rank));
  const Dim a_columns = a.dim(transpose_a ? -2 : -1);
  const Dim b_rows = b.dim(transpose_b ? -1 : -2);
  if (!Compatible(a_columns, b_rows)) {
    const auto note = [](bool is_transposed) { return is_transposed ? " transposed" : ""; };
    return InvalidArgument("%s %s%s has %d columns, but %s %s%s has %d rows", c.input_name(0), a,
                           note(transpose_a), a_columns, c.input_name(1), b, note(transpose_b),
                           b_rows);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch,
                          BroadcastShapes(DropLastAxes(a, 2), DropLastAxes(b, 2)));
  return JoinShapes(batch, {a.dim(transpose_a ? -1 : -2), b.dim(transpose_b ? -2 : -1)});
}

absl::StatusOr<PartialShape> MatrixProductShape(const ShapeContext& c) {
  return ProductShape(c, Rank::Exactly(2), c.attr<bool>("transpose_a"),
                      c.attr<bool>("transpose_b"));
}

absl::Status MatMulShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape product, MatrixProductShape(c));
  return c.set_output(0, product);
}

Cost MatMulCost(CostContext& c) {
  const bool turns_a = c.attr<bool>("transpose_a") || c.attr<bool>("adj_x");
  const bool turns_b = c.attr<bool>("transpose_b") || c.attr<bool>("adj_y");
  const PartialShape& a = c.input(0);
  const PartialShape& b = c.input(1);
  const double depth = c.Count(std::max(a.dim(turns_a ? -2 : -1), b.dim(turns_b ? -1 : -2)));
  const double results = c.output(0).has_rank()
                             ? c.Count(c.output(0))
                             : c.Count(a, /*but_last_axes=*/1) * c.Count(b.dim(turns_b ? -2 : -1));
  return {.multiply_adds = results * depth};
}

absl::Status BatchMatMulShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape product,
      ProductShape(c, Rank::AtLeast(2), c.attr<bool>("adj_x"), c.attr<bool>("adj_y")));
  return c.set_output(0, product);
}

absl::Status EqualBatchesShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(BatchMatMulShape(c));
  if (Merge(DropLastAxes(c.input(0), 2), DropLastAxes(c.input(1), 2))) return absl::OkStatus();
  return InvalidArgument(
      "x %s and y %s differ before their last two axes. BatchMatMulV2 broadcasts.", c.input(0),
      c.input(1));
}

using Product = Output (*)(const Output&, const Output&, const MatMulOptions&);

// The gradient of operand `index` of multiply(a, b, {ta, tb}), before any broadcast is undone.
Output ByFactor(int index, Product multiply, const Output& a, const Output& b, const Output& dy,
                const MatMulOptions& options) {
  const auto [ta, tb] = options;
  if (index == 0) return ta ? multiply(b, dy, {tb, true}) : multiply(dy, b, {false, !tb});
  return tb ? multiply(dy, a, {true, ta}) : multiply(a, dy, {!ta, false});
}

Gradients MatMulGradient(const GradientContext& c) {
  const MatMulOptions options = {c.attr<bool>("transpose_a"), c.attr<bool>("transpose_b")};
  const Output a = Conjugate(c.input(0));
  const Output b = Conjugate(c.input(1));
  const Output dy = c.upstream();
  Gradients gradients(2);
  for (const int i : {0, 1}) {
    if (c.needs(i)) gradients[i] = ByFactor(i, MatMul, a, b, dy, options);
  }
  return gradients;
}

Gradients SparseMatMulGradient(const GradientContext& c) {
  const MatMulOptions options = {c.attr<bool>("transpose_a"), c.attr<bool>("transpose_b")};
  const Output a = Cast(c.input(0), DType::kFloat);
  const Output b = Cast(c.input(1), DType::kFloat);
  Gradients gradients(2);
  for (const int i : {0, 1}) {
    gradients[i] = Cast(ByFactor(i, MatMul, a, b, c.upstream(), options), c.input(i).dtype());
  }
  return gradients;
}

Gradients BatchMatMulGradient(const GradientContext& c) {
  const MatMulOptions options = {c.attr<bool>("adj_x"), c.attr<bool>("adj_y")};
  const Output dy = c.upstream();
  const Output a = Cast(c.input(0), dy.dtype());
  const Output b = Cast(c.input(1), dy.dtype());
  Gradients gradients;
  for (const int i : {0, 1}) {
    gradients.push_back(Unbroadcast(c, i, [&] {
      return Cast(ByFactor(i, BatchMatMul, a, b, dy, options), c.input(i).dtype());
    }));
  }
  return gradients;
}

}  // namespace

void RegisterMatMulOps(OpRegistry& ops) {
  const OpSpec plain = {
      .name = "MatMul",
      .summary = "The product of two matrices, either of which may be transposed first.",
      .inputs = {"a: T", "b: T"},
      .outputs = {"product: T"},
      // grad_a and grad_b are hints about precision to other hardware.
      .attrs = {"T: {numeric, complex}", "transpose_a: bool = false", "transpose_b: bool = false",
                "grad_a: bool = false", "grad_b: bool = false"},
      .shape = MatMulShape,
      .gradient = MatMulGradient,
      .cost = MatMulCost,
  };
  ops.Add(plain, {.never_aliases = true});
  ops.Add(FusedFormOf(plain, MatrixProductShape));
  ops.Add({
      .name = "SparseMatMul",
      .summary = "MatMul of dense matrices that may have many zeros.",
      .inputs = {"a: Ta", "b: Tb"},
      .outputs = {"product: float"},
      .attrs = {"Ta: {float, bfloat16} = float", "Tb: {float, bfloat16} = float",
                "transpose_a: bool = false", "transpose_b: bool = false",
                "a_is_sparse: bool = false", "b_is_sparse: bool = false"},
      .shape = MatMulShape,
      .gradient = SparseMatMulGradient,
      .cost = MatMulCost,
  });

  OpSpec batched = {
      .name = "BatchMatMul",
      .summary = "MatMul of the matrices in the last two axes, or of their adjoints.",
      .inputs = {"x: T", "y: T"},
      .outputs = {"output: T"},
      .attrs = {"adj_x: bool = false", "adj_y: bool = false", "grad_x: bool = false",
                "grad_y: bool = false", "T: {numeric, complex}"},
      .shape = EqualBatchesShape,
      .gradient = BatchMatMulGradient,
      .cost = MatMulCost,
  };
  ops.Add(batched);

  batched.name = "BatchMatMulV2";
  batched.summary = "BatchMatMul, with the other axes broadcast.";
  batched.shape = BatchMatMulShape;
  ops.Add(batched);

  batched.name = "BatchMatMulV3";
  batched.summary = "BatchMatMulV2, with both operands cast to the dtype of the result.";
  batched.inputs = {"x: Ta", "y: Tb"};
  batched.outputs = {"output: Tout"};
  batched.attrs.pop_back();
  for (const char* type : {"Ta", "Tb", "Tout"}) {
    batched.attrs.push_back(std::string(type) + ": {numeric, complex}");
  }
  ops.Add(batched);
}

}  // namespace internal

Output MatMul(const Output& a, const Output& b, const MatMulOptions& options) {
  return AddOp("MatMul", {a, b},
               {{"transpose_a", options.transpose_a}, {"transpose_b", options.transpose_b}})
      .output();
}

Output BatchMatMul(const Output& a, const Output& b, const MatMulOptions& options) {
  return internal::Apply("BatchMatMulV2", {a, b},
                         {{"adj_x", options.transpose_a}, {"adj_y", options.transpose_b}});
}

}  // namespace sluice
