// Arithmetic. Ops of two or more tensors broadcast as NumPy's do.
#pragma once

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

Output operator-(const Output& x);
Output Abs(const Output& x);
Output Sign(const Output& x);
Output Square(const Output& x);
Output Sqrt(const Output& x);
Output Rsqrt(const Output& x);
Output Exp(const Output& x);
Output Log(const Output& x);
Output Log1p(const Output& x);
Output Sin(const Output& x);
Output Cos(const Output& x);
Output Erf(const Output& x);
Output Tanh(const Output& x);
Output Sigmoid(const Output& x);
Output Softplus(const Output& x);
Output Relu(const Output& x);
Output Cast(const Output& x, DType dtype);

Output operator+(const Operand& x, const Operand& y);
Output operator-(const Operand& x, const Operand& y);
Output operator*(const Operand& x, const Operand& y);
Output operator/(const Operand& x, const Operand& y);  // Integers round toward zero.
Output FloorDiv(const Operand& x, const Operand& y);
Output FloorMod(const Operand& x, const Operand& y);
Output Pow(const Operand& x, const Operand& y);
Output Maximum(const Operand& x, const Operand& y);
Output Minimum(const Operand& x, const Operand& y);
Output Equal(const Operand& x, const Operand& y);
Output Less(const Operand& x, const Operand& y);
Output NotEqual(const Operand& x, const Operand& y);
Output LessEqual(const Operand& x, const Operand& y);
Output Greater(const Operand& x, const Operand& y);
Output GreaterEqual(const Operand& x, const Operand& y);
Output LogicalAnd(const Operand& x, const Operand& y);
Output LogicalOr(const Operand& x, const Operand& y);
Output LogicalNot(const Output& x);
Output Select(const Output& condition, const Operand& if_true, const Operand& if_false);
Output AddN(absl::Span<const Output> terms);  // All of one shape.

struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
};
Output MatMul(const Output& a, const Output& b, const MatMulOptions& options = {});
// Multiplies the matrices in the last two axes, and broadcasts the others.
Output BatchMatMul(const Output& a, const Output& b, const MatMulOptions& options = {});
// A sum of products in Einstein's notation, of one or two tensors: "bij,bjk->bik", "...ii->...".
Output Einsum(absl::string_view equation, absl::Span<const Operand> operands);

// Without axes, these reduce to a scalar.
struct ReduceOptions {
  bool keep_dims = false;
};
Output Sum(const Output& x);
Output Sum(const Output& x, const Operand& axes, const ReduceOptions& options = {});
Output Mean(const Output& x);
Output Mean(const Output& x, const Operand& axes, const ReduceOptions& options = {});
Output Max(const Output& x);
Output Max(const Output& x, const Operand& axes, const ReduceOptions& options = {});
// Where the first greatest element lies along an axis, as int64.
Output ArgMax(const Output& x, const Operand& axis = -1);

// Row i of the result is the sum of the rows of `data` whose segment id is i.
Output UnsortedSegmentSum(const Output& data, const Output& segment_ids,
                          const Operand& num_segments);

}  // namespace sluice
