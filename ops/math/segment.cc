// Ops that fold rows by the segment that each belongs to.

#include <array>

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status SortedSegmentShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(1, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  return c.set_output(0, JoinShapes({kUnknownDim}, row));
}

absl::Status UnsortedSegmentShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim count, SizeInput(c, 2));
  return c.set_output(0, JoinShapes({count}, row));
}

// For each row of the data, the row of `folded` that it went into. Those that a negative id dropped
// read a row of zeros that is put in front.
Output Unfolded(const GradientContext& c, const Output& folded) {
  if (c.num_inputs() == 2) return Gather(folded, c.input(1));
  const Output one_row = Concat({Dims{1}, Slice(ShapeOf(folded), {1}, {-1})}, 0);
  const Output padded = Concat({Zeros(c.graph(), one_row, folded.dtype()), folded}, 0);
  return Gather(padded, Maximum(Cast(c.input(1), DType::kInt64), -1) + 1);
}

// For each row of `rows`, what `op` makes of its whole segment.
Output OfOwnSegment(const GradientContext& c, const char* op, const Output& rows) {
  return Unfolded(c, Apply(op, {rows, c.input(1), RowCountOf(c.output())}));
}

Gradients SegmentSumGradient(const GradientContext& c) { return {Unfolded(c, c.upstream())}; }

Gradients SegmentMeanGradient(const GradientContext& c) {
  const Output count = SizeOf(c.input(1));
  return {Apply("SparseSegmentMeanGrad",
                {c.upstream(), Range(c.graph(), 0, count), c.input(1), count})};
}

// The product of the other rows. Dividing the whole product by each would fail at zeros.
Gradients SegmentProdGradient(const GradientContext& c) {
  const Output x = Conjugate(c.input(0));
  const Output is_zero = Equal(x, 0);
  const Output own_zero = Cast(is_zero, x.dtype());
  const Output nonzero = Select(is_zero, 1, x);
  const Output other_zeros = OfOwnSegment(c, "UnsortedSegmentSum", own_zero) - own_zero;
  const Output others = OfOwnSegment(c, "UnsortedSegmentProd", nonzero) / nonzero;
  return {Unfolded(c, c.upstream()) * Select(Equal(other_zeros, 0), others, 0)};
}

// Elements that tie share the gradient.
Gradients SegmentExtremumGradient(const GradientContext& c) {
  const Output chosen = Cast(Equal(c.input(0), Unfolded(c, c.output())), c.input(0).dtype());
  const Output share = Apply("DivNoNan", {chosen, OfOwnSegment(c, "UnsortedSegmentSum", chosen)});
  return {share * Unfolded(c, c.upstream())};
}

struct SegmentOp {
  const char* suffix;
  const char* result;
  const char* types;
  Gradients (*gradient)(const GradientContext&);
  bool has_unsorted_form = true;
};

constexpr auto kSegmentOps = std::to_array<SegmentOp>({
    {"Sum", "sum", "T: {numeric, complex}", SegmentSumGradient},
    {"Mean", "mean", "T: {numeric, complex}", SegmentMeanGradient, false},
    {"Prod", "product", "T: {numeric, complex}", SegmentProdGradient},
    {"Max", "maximum", "T: numeric", SegmentExtremumGradient},
    {"Min", "minimum", "T: numeric", SegmentExtremumGradient},
});

// Weights, unless there are none, have the shape of the values that are counted.
absl::Status BincountShape(bool counts_each_row, ShapeContext& c) {
  const PartialShape& values = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const Dim bins, SizeInput(c, 1));
  if (ElementCount(c.input(2)) > 0) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 2, values, "a weight for each value, or be empty"));
  }
  if (!counts_each_row) return c.set_output(0, {bins});
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::AtMost(2)));
  if (!values.has_rank()) return absl::OkStatus();
  return c.set_output(0,
                      values.rank() == 2 ? PartialShape{values.dim(0), bins} : PartialShape{bins});
}

}  // namespace

void RegisterSegmentOps(OpRegistry& ops) {
  for (const SegmentOp& op : kSegmentOps) {
    ops.Add({
        .name = std::string("Segment") + op.suffix,
        .summary = absl::StrFormat("The %s of each segment's rows. The ids are sorted.", op.result),
        .inputs = {"data: T", "segment_ids: Tindices"},
        .outputs = {"output: T"},
        .attrs = {op.types, "Tindices: index"},
        .shape = SortedSegmentShape,
        .gradient = op.gradient,
    });
    if (!op.has_unsorted_form) continue;
    ops.Add({
        .name = std::string("UnsortedSegment") + op.suffix,
        .summary = absl::StrFormat("The %s of each segment's rows. A negative id drops its row.",
                                   op.result),
        .inputs = {"data: T", "segment_ids: Tindices", "num_segments: Tnumsegments"},
        .outputs = {"output: T"},
        .attrs = {op.types, "Tindices: {int16, index}", "Tnumsegments: index = int32"},
        .shape = UnsortedSegmentShape,
        .gradient = op.gradient,
        .on_host = {"num_segments"},
    });
  }
  ops.Add({
      .name = "Bincount",
      .summary = "For each number below size, how often it comes, or the sum of its weights.",
      .inputs = {"arr: int32", "size: int32", "weights: T"},
      .outputs = {"bins: T"},
      .attrs = {"T: {index, float, double}"},
      .shape = std::bind_front(BincountShape, /*counts_each_row=*/false),
      .on_host = {"size"},
  });
  ops.Add({
      .name = "DenseBincount",
      .summary = "Bincount for each row, or just whether each number comes.",
      .inputs = {"input: Tidx", "size: Tidx", "weights: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {index, float, double}", "Tidx: index", "binary_output: bool = false"},
      .shape = std::bind_front(BincountShape, /*counts_each_row=*/true),
      .on_host = {"size"},
  });
}

}  // namespace internal

Output UnsortedSegmentSum(const Output& data, const Output& segment_ids,
                          const Operand& num_segments) {
  return AddOp("UnsortedSegmentSum", {data, segment_ids, num_segments}).output();
}

}  // namespace sluice
