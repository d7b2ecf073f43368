// Ops that gather rows and sum them by segment in one step, as a bag of embeddings needs.

#include "ops/op_kit.h"
#include "ops/sparse/registration.h"

namespace sluice::internal {
namespace {

// A fourth input, if there is one, gives the number of rows of the output.
absl::Status SparseSegmentShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape data, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape indices, c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, indices, "like indices"));
  SLUICE_ASSIGN_OR_RETURN(const Dim rows, c.num_inputs() > 3 ? SizeInput(c, 3) : kUnknownDim);
  const bool lists_its_rows = c.num_outputs() > 1;
  if (lists_its_rows) SLUICE_RETURN_IF_ERROR(c.set_output(1, {kUnknownDim}));
  return c.set_output(0, JoinShapes({lists_its_rows ? kUnknownDim : rows}, DropAxes(data, 1)));
}

// The gradient stays sparse, with a row for each index.
Gradients SparseSegmentGradient(const std::string& op, const GradientContext& c) {
  const Output count = SizeOf(c.input(1));
  const Output rows =
      Apply(op + "Grad", {c.upstream(), Range(c.graph(), 0, count), c.input(2), count});
  return {Gradient(c.input(1), rows)};
}

Gradients SparseSegmentGradGradient(const std::string& op, const GradientContext& c) {
  const Output dense = c.num_outputs() > 1
                           ? UnsortedSegmentSum(c.upstream(), c.output(1), c.input(3))
                           : c.upstream();
  return {Apply(op + "WithNumSegments", {dense, c.input(1), c.input(2), RowCountOf(c.input(0))})};
}

void AddSparseSegmentForms(OpRegistry& ops, const std::string& op, const char* result,
                           const char* types) {
  const OpSpec common = {
      .name = op,
      .inputs = {"data: T", "indices: Tidx", "segment_ids: Tsegmentids"},
      .outputs = {"output: T"},
      .attrs = {types, "Tidx: index = int32", "Tsegmentids: index = int32"},
      .shape = SparseSegmentShape,
  };
  OpSpec forward = common;
  forward.summary = absl::StrFormat("For each segment, %s. The ids are sorted.", result);
  forward.attrs.emplace_back("sparse_gradient: bool = false");  // Here it always is.
  forward.gradient = std::bind_front(SparseSegmentGradient, op);
  ops.Add(forward);

  forward.name = op + "WithNumSegments";
  forward.summary = op + ", with a given number of segments.";
  forward.inputs.emplace_back("num_segments: Tnumsegments");
  forward.on_host = {"num_segments"};
  forward.attrs.emplace_back("Tnumsegments: index = int32");
  ops.Add(forward);

  OpSpec backward = common;
  backward.name = op + "Grad";
  backward.summary = absl::StrFormat("The dense gradient of the data of %s.", op);
  backward.inputs.front() = "grad: T";
  backward.inputs.emplace_back("output_dim0: int32");
  backward.on_host = {"output_dim0"};
  backward.gradient = std::bind_front(SparseSegmentGradGradient, op);
  ops.Add(backward);

  backward.name = op + "GradV2";
  backward.summary = absl::StrFormat("The rows of %sGrad that the indices name, each once.", op);
  backward.outputs.emplace_back("sorted_unique_indices: Tidx");
  ops.Add(backward);
}

}  // namespace

void RegisterSparseSegmentOps(OpRegistry& ops) {
  AddSparseSegmentForms(ops, "SparseSegmentSum", "the sum of the rows that its indices name",
                        "T: {numeric, complex}");
  AddSparseSegmentForms(ops, "SparseSegmentMean", "the mean of the rows that its indices name",
                        "T: {floating, complex}");
  AddSparseSegmentForms(ops, "SparseSegmentSqrtN", "the sum of its n rows over sqrt(n)",
                        "T: floating");
}

}  // namespace sluice::internal
