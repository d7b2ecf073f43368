// What the ops on stacks of matrices share.
#pragma once

#include <string>
#include <vector>

#include "sluice/op.h"

namespace sluice::internal {

// An op with a type attr T.
struct MatrixOp {
  const char* name;
  const char* summary;
  std::vector<std::string> inputs;  // A name alone stands for "name: T".
  std::vector<std::string> outputs;
  std::vector<std::string> attrs;
  ShapeFunction shape;
  GradientFunction gradient = {};
  const char* types = "{floating, complex}";
};
void AddMatrixOps(OpRegistry& ops, std::initializer_list<MatrixOp> table);

// Checks that input 0 has square matrices, and gives output 0 its shape.
absl::Status SquareShape(ShapeContext& c);
// Checks that input `index` is a stack like input 0, of matrices with that many rows.
absl::StatusOr<PartialShape> RightHandSide(const ShapeContext& c, int index, Dim rows);

// A product of which one factor is the adjoint of its argument.
Output AdjointTimes(const Output& a, const Output& b);
Output TimesAdjoint(const Output& a, const Output& b);
Output Triangle(const Output& matrices, bool is_lower);
// The real part, still in the dtype of `x`.
Output WithoutImaginary(const Output& x);
// As an int32. The axis may count from the end.
Output SizeAlong(const Output& x, int axis);

}  // namespace sluice::internal
