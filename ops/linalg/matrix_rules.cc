#include "ops/linalg/matrix_rules.h"

#include "core/tensor/element_types.h"
#include "ops/op_kit.h"

namespace sluice::internal {

void AddMatrixOps(OpRegistry& ops, std::initializer_list<MatrixOp> table) {
  for (MatrixOp op : table) {
    for (std::vector<std::string>* args : {&op.inputs, &op.outputs}) {
      for (std::string& arg : *args) arg += arg.find(':') == std::string::npos ? ": T" : "";
    }
    op.attrs.insert(op.attrs.begin(), std::string("T: ") + op.types);
    ops.Add({.name = op.name,
             .summary = op.summary,
             .inputs = std::move(op.inputs),
             .outputs = std::move(op.outputs),
             .attrs = std::move(op.attrs),
             .shape = std::move(op.shape),
             .gradient = std::move(op.gradient)});
  }
}

absl::Status SquareShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(2)));
  if (Compatible(input.dim(-2), input.dim(-1))) return UnchangedShape(c);
  return InvalidArgument("%s has shape %s, but its matrices must be square", c.input_name(0),
                         input);
}

absl::StatusOr<PartialShape> RightHandSide(const ShapeContext& c, int index, Dim rows) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape first, c.input(0, Rank::AtLeast(2)));
  SLUICE_RETURN_IF_ERROR(c.input(index, Rank::AtLeast(2)));
  return InputLike(c, index, JoinShapes(DropLastAxes(first, 2), {rows, kUnknownDim}),
                   "to go with " + c.input_name(0));
}

Output AdjointTimes(const Output& a, const Output& b) {
  return BatchMatMul(a, b, {.transpose_a = true});
}
Output TimesAdjoint(const Output& a, const Output& b) {
  return BatchMatMul(a, b, {.transpose_b = true});
}

Output Triangle(const Output& matrices, bool is_lower) {
  return Apply("MatrixBandPart", {matrices, is_lower ? -1 : 0, is_lower ? 0 : -1});
}

Output WithoutImaginary(const Output& x) {
  return IsComplex(x.dtype()) ? (x + Conjugate(x)) / 2 : x;
}

Output SizeAlong(const Output& x, int axis) {
  return Apply("StridedSlice", {ShapeOf(x), Dims{axis}, Dims{axis + 1}, Dims{1}},
               {{"shrink_axis_mask", 1}});
}

}  // namespace sluice::internal
