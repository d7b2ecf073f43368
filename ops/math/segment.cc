// Ops that sum rows by the segment that each belongs to.

#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status SegmentSumShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(1, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  return c.set_output(0, JoinShapes({kUnknownDim}, row));
}

Gradients SegmentSumGradient(const GradientContext& c) {
  return {Gather(c.upstream(), c.input(1))};
}

absl::Status UnsortedSegmentSumShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> count, IntegerInput(c, 2));
  if (count && *count < 0) return InvalidArgument("num_segments is %d, which is negative", *count);
  return c.set_output(0, JoinShapes({count.value_or(kUnknownDim)}, row));
}

// Rows with a negative id were dropped. They read a row of zeros that is put in front.
Gradients UnsortedSegmentSumGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  const Output one_row = Concat({Dims{1}, Slice(ShapeOf(dy), {1}, {-1})}, 0);
  const Output padded = Concat({Zeros(c.graph(), one_row, dy.dtype()), dy}, 0);
  return {Gather(padded, Maximum(Cast(c.input(1), DType::kInt64), -1) + 1)};
}

}  // namespace

void RegisterSegmentOps(OpRegistry& ops) {
  ops.Add({
      .name = "SegmentSum",
      .summary = "Sums the rows of each segment. The ids are sorted.",
      .inputs = {"data: T", "segment_ids: Tindices"},
      .outputs = {"output: T"},
      .attrs = {"T: numeric", "Tindices: index"},
      .shape = SegmentSumShape,
      .gradient = SegmentSumGradient,
  });
  ops.Add({
      .name = "UnsortedSegmentSum",
      .summary = "Sums the rows of each segment, and drops those whose id is negative.",
      .inputs = {"data: T", "segment_ids: Tindices", "num_segments: Tnumsegments"},
      .outputs = {"output: T"},
      .attrs = {"T: numeric", "Tindices: {int16, index}", "Tnumsegments: index = int32"},
      .shape = UnsortedSegmentSumShape,
      .gradient = UnsortedSegmentSumGradient,
  });
}

}  // namespace internal

Output UnsortedSegmentSum(const Output& data, const Output& segment_ids,
                          const Operand& num_segments) {
  return AddOp("UnsortedSegmentSum", {data, segment_ids, num_segments}).output();
}

}  // namespace sluice
