// Ops on ragged tensors. Such a tensor is its values and, for each ragged axis, the row splits:
// where each row starts, and then where the last one ends.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

absl::Status RaggedGatherShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 2;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, RaggedInput(c, levels));
  const PartialShape& indices = c.input(levels + 1);
  if (indices.has_rank() && c.num_outputs() != levels + indices.rank()) {
    return InvalidArgument("OUTPUT_RAGGED_RANK must be %d for indices of shape %s",
                           levels + indices.rank() - 1, indices);
  }
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  return c.set_output(c.num_outputs() - 1, JoinShapes({kUnknownDim}, DropAxes(values, 1)));
}

// The node's inputs, with the numbers of the rows of input `values` in the place of that.
std::vector<Operand> WithRowNumbers(const GradientContext& c, int values) {
  std::vector<Operand> operands;
  operands.reserve(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) operands.emplace_back(c.input(i));
  operands[values] = Range(c.graph(), 0, RowCountOf(c.input(values)));
  return operands;
}

Gradients RaggedGatherGradient(const GradientContext& c) {
  const int values = c.num_inputs() - 2;
  const int result = c.num_outputs() - 1;
  const Operation sources = AddOp("RaggedGather", WithRowNumbers(c, values),
                                  {{"PARAMS_RAGGED_RANK", values}, {"OUTPUT_RAGGED_RANK", result}});
  Gradients gradients(c.num_inputs());
  gradients[values] = Gradient(sources.output(result), c.upstream(result));
  return gradients;
}

absl::Status RaggedRangeShape(ShapeContext& c) {
  PartialShape rows = PartialShape::Unknown();
  bool are_scalars = true;
  for (int i = 0; i < 3; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape own, c.input(i, Rank::AtMost(1)));
    are_scalars &= own == PartialShape();
    if (own.rank() == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(rows, InputLike(c, i, rows, "as the others do, or be a scalar"));
  }
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {are_scalars ? 2 : AddDims(rows.dim(0), 1)}));
  return c.set_output(1, {kUnknownDim});
}

absl::Status RaggedToSparseShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, RaggedInput(c, levels));
  return SetSparseOutput(c, {.entries = ElementCount(values),
                             .rank = values.has_rank() ? levels + values.rank() : kUnknownDim});
}

Gradients RaggedToSparseGradient(const GradientContext& c) {
  Gradients gradients(c.num_inputs());
  gradients.back() = Reshape(c.upstream(1), ShapeOf(c.input(c.num_inputs() - 1)));
  return gradients;
}

constexpr int kFirstRowPartition = 3;

// Returns how many ragged axes the partitions describe.
absl::StatusOr<int> CheckRowPartitions(const ShapeContext& c) {
  const auto kinds = c.attr<std::vector<std::string>>("row_partition_types");
  const auto sizes = static_cast<int>(std::ranges::count(kinds, "FIRST_DIM_SIZE"));
  const int levels = static_cast<int>(kinds.size()) - sizes;
  if (std::ssize(kinds) != c.num_inputs() - kFirstRowPartition || levels == 0 ||
      kinds.front() == "VALUE_ROWIDS" || sizes != (kinds.front() == "FIRST_DIM_SIZE" ? 1 : 0)) {
    return InvalidArgument(
        "row_partition_types must name each partition, and start with ROW_SPLITS or with the only "
        "FIRST_DIM_SIZE");
  }
  for (int i = 0; i < std::ssize(kinds); ++i) {
    SLUICE_RETURN_IF_ERROR(c.input(kFirstRowPartition + i, Rank::Exactly(i < sizes ? 0 : 1)));
  }
  return levels;
}

// Input 0 has the sizes of the result, any of which may be -1; or it is the scalar -1.
absl::Status RaggedToDenseShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const int levels, CheckRowPartitions(c));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, c.input(1, Rank::AtLeast(1)));
  const PartialShape item = DropAxes(values, 1);
  const absl::StatusOr<PartialShape> filled = BroadcastShapes(c.input(2), item);
  if (!filled.ok() || !Merge(*filled, item)) {
    return InvalidArgument("default_value has shape %s, which cannot be broadcast to %s",
                           c.input(2), item);
  }
  const PartialShape shape = JoinShapes(PartialShape::OfRank(levels + 1), item);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> sizes, IntegersInput(c, 0));
  if (!sizes || !c.input(0).has_rank()) return c.set_output(0, shape);
  const bool is_open = c.input(0).rank() == 0 && sizes->front() == -1;
  const std::optional<PartialShape> both = is_open ? shape : Merge(shape, PartialShape(*sizes));
  if (both && std::ranges::all_of(*sizes, [](Dim size) { return size >= -1; })) {
    return c.set_output(0, *both);
  }
  return InvalidArgument("shape is %s, but the ragged tensor has shape %s", Shape(*sizes), shape);
}

// With the rows' own numbers, and -1 as the default, the op says where each item came from.
Gradients RaggedToDenseGradient(const GradientContext& c) {
  const auto kinds = c.attr<std::vector<std::string>>("row_partition_types");
  const int64_t outer_rank = std::ssize(kinds) + 1 - std::ranges::count(kinds, "FIRST_DIM_SIZE");
  std::vector<Operand> operands = WithRowNumbers(c, 1);
  operands[0] = Slice(ShapeOf(c.output()), {0}, {outer_rank});
  operands[2] = -1;
  const Output sources =
      Apply("RaggedTensorToTensor", operands,
            {{"row_partition_types", kinds}, {"num_row_partition_tensors", std::ssize(kinds)}});
  Gradients gradients = {{}, UnsortedSegmentSum(c.upstream(), sources, RowCountOf(c.input(1)))};
  if (c.needs(2)) {
    gradients.emplace_back(
        SumToShapeOf(UnsortedSegmentSum(c.upstream(), -1 - sources, 1), c.input(2)));
  }
  return gradients;
}

}  // namespace

void RegisterRaggedOps(OpRegistry& ops) {
  const std::string splits = "Tsplits: index = int64";
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"RaggedGather", "Some rows of a ragged tensor.",
       {"params_nested_splits: PARAMS_RAGGED_RANK * Tsplits", "params_dense_values: Tvalues",
        "indices: Tindices"},
       {"output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits", "output_dense_values: Tvalues"},
       {"Tvalues: type", "Tindices: index", splits, "PARAMS_RAGGED_RANK: int >= 1",
        "OUTPUT_RAGGED_RANK: int >= 0"}, RaggedGatherShape, RaggedGatherGradient},
      {"RaggedRange", "A ragged tensor with a range in each row.",
       {"starts: T", "limits: T", "deltas: T"}, {"rt_nested_splits: Tsplits", "rt_dense_values: T"},
       {"T: {bfloat16, float, double, index} = int32", splits}, RaggedRangeShape, NoGradient},
      {"RaggedTensorToSparse", "A ragged tensor as a sparse one.",
       {"rt_nested_splits: RAGGED_RANK * Tsplits", "rt_dense_values: T"},
       {"sparse_indices: int64", "sparse_values: T", "sparse_dense_shape: int64"},
       {"T: type", splits, "RAGGED_RANK: int >= 1"}, RaggedToSparseShape, RaggedToSparseGradient},
      {"RaggedTensorToTensor", "A ragged tensor as a dense one, with its rows padded or cut.",
       {"shape: Tshape", "values: T", "default_value: T",
        "row_partition_tensors: num_row_partition_tensors * Tindex"}, {"result: T"},
       {"T: type", "Tindex: index", "Tshape: index", "num_row_partition_tensors: int >= 1",
        "row_partition_types: list({FIRST_DIM_SIZE, VALUE_ROWIDS, ROW_SPLITS})"},
       RaggedToDenseShape, RaggedToDenseGradient, /*is_stateful=*/false, /*on_host=*/{"shape"}},
  }) {
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
