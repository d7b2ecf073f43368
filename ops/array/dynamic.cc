// Ops whose output sizes depend on the values of their inputs.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status DynamicPartitionShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  return SetAllOutputs(c, JoinShapes({kUnknownDim}, row));
}

Gradients DynamicPartitionGradient(const GradientContext& c) {
  const Output partitions = c.input(1);
  const Output positions = Reshape(Range(c.graph(), 0, SizeOf(partitions)), ShapeOf(partitions));
  std::vector<Output> parts(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) parts[i] = c.upstream(i);
  const Output rows =
      DynamicStitch(DynamicPartition(positions, partitions, c.num_outputs()), parts);
  return {Reshape(rows, ShapeOf(c.input(0)))};
}

absl::Status DynamicStitchShape(ShapeContext& c) {
  const int count = c.num_inputs() / 2;
  PartialShape row = PartialShape::Unknown();
  for (int i = 0; i < count; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape own, ShapeAfterPrefix(c, count + i, i));
    const std::optional<PartialShape> merged = Merge(row, own);
    if (!merged) {
      return InvalidArgument("the rows of %s have shape %s, but earlier ones have shape %s",
                             c.input_name(count + i), own, row);
    }
    row = *merged;
  }
  return c.set_output(0, JoinShapes({kUnknownDim}, row));
}

// As in TensorFlow, a row that a later one overwrote gets the gradient too.
Gradients DynamicStitchGradient(const GradientContext& c) {
  const int count = c.num_inputs() / 2;
  const Output dy = c.upstream();
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < count; ++i) {
    if (c.needs(count + i)) gradients[count + i] = Gather(dy, c.input(i));
  }
  return gradients;
}

absl::Status UniqueShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  return c.set_output(1, x);
}

// With no axis, x must be a vector.
absl::Status UniqueSlicesShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape count, c.input(1, Rank::Exactly(1)));
  if (count.dim(0) > 1) return InvalidArgument("axis has shape %s, but can name only one", count);
  if (count.dim(0) == 0) return UniqueShape(c);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> axes, IntegersInput(c, 1));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  if (!axes || axes->empty() || !x.has_rank()) return c.set_output(0, UnknownLike(x));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes->front(), x.rank()));
  Dims dims = x.dims();
  SLUICE_RETURN_IF_ERROR(c.set_output(1, {std::exchange(dims[axis], kUnknownDim)}));
  return c.set_output(0, PartialShape(std::move(dims)));
}

absl::Status ListDiffShape(ShapeContext& c) {
  for (const int list : {0, 1}) SLUICE_RETURN_IF_ERROR(c.input(list, Rank::Exactly(1)));
  return SetAllOutputs(c, {kUnknownDim});
}

absl::Status WhereShape(ShapeContext& c) {
  return c.set_output(0, {kUnknownDim, c.input(0).has_rank() ? c.input(0).rank() : kUnknownDim});
}

absl::Status SparseToDenseShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape indices, c.input(0, Rank::AtMost(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape dense, ShapeInput(c, 1));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 3));
  if (indices.has_rank()) {
    const Dim count = indices.rank() > 0 ? indices.dim(0) : 1;
    const Dim width = indices.rank() > 1 ? indices.dim(1) : 1;
    if (dense.has_rank() && !Compatible(width, dense.rank())) {
      return InvalidArgument("each index has %d numbers, but output_shape is %s", width, dense);
    }
    if (c.input(2).rank() > 0) {
      SLUICE_RETURN_IF_ERROR(InputLike(c, 2, {count}, "a value for each index, or be a scalar"));
    }
  }
  return c.set_output(0, dense);
}

// Scattering the values' own numbers, with -1 as the default, says where each element came from.
Gradients SparseToDenseGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  const auto scatter = [&](const Output& values) {
    return AddOp("SparseToDense", {c.input(0), c.input(1), values, -1},
                 {{"validate_indices", false}})
        .output();
  };
  const Output values = GradientOfMove(c.input(2), dy, scatter);
  return {{}, {}, values, Sum(dy) - Sum(values)};
}

void AddUniqueOps(OpRegistry& ops, const std::string& name, const char* summary,
                  std::vector<std::string> outputs) {
  OpSpec spec = {.name = name,
                 .summary = summary,
                 .inputs = {"x: T"},
                 .outputs = std::move(outputs),
                 .attrs = {"T: {numeric, bool, string}", "out_idx: index = int32"},
                 .shape = UniqueShape,
                 .cost = MovingCost};
  ops.Add(spec);
  spec.name += "V2";
  spec.summary = name + " of the slices along an axis.";
  spec.inputs.emplace_back("axis: Taxis");
  spec.attrs.emplace_back("Taxis: index = int64");
  spec.shape = UniqueSlicesShape;
  spec.on_host = {"axis"};
  ops.Add(std::move(spec));
}

}  // namespace

void RegisterDynamicOps(OpRegistry& ops) {
  ops.Add({
      .name = "DynamicPartition",
      .summary = "Deals each row of data to the output that partitions names for it.",
      .inputs = {"data: T", "partitions: int32"},
      .outputs = {"outputs: num_partitions * T"},
      .attrs = {"num_partitions: int >= 1", "T: type"},
      .shape = DynamicPartitionShape,
      .gradient = DynamicPartitionGradient,
      .cost = MovingCost,
  });
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add({
        .name = name,
        .summary = "Puts each row of the data where its index says. The last to come wins.",
        .inputs = {"indices: N * int32", "data: N * T"},
        .outputs = {"merged: T"},
        .attrs = {"N: int >= 1", "T: type"},
        .shape = DynamicStitchShape,
        .gradient = DynamicStitchGradient,
        .cost = MovingCost,
    });
  }
  AddUniqueOps(ops, "Unique",
               "The distinct elements in the order of their coming, and each one's place there.",
               {"y: T", "idx: out_idx"});
  AddUniqueOps(ops, "UniqueWithCounts", "Unique, and how often each distinct element comes.",
               {"y: T", "idx: out_idx", "count: out_idx"});
  ops.Add({
      .name = "ListDiff",
      .summary = "The elements of x that y lacks, and their places in x.",
      .inputs = {"x: T", "y: T"},
      .outputs = {"out: T", "idx: out_idx"},
      .attrs = {"T: {numeric, bool, string}", "out_idx: index = int32"},
      .shape = ListDiffShape,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "Where",
      .summary = "The coordinates of the elements that are not zero, in row-major order.",
      .inputs = {"input: T"},
      .outputs = {"index: int64"},
      .attrs = {"T: {numeric, complex, bool} = bool"},
      .shape = WhereShape,
  });
  ops.Add({
      .name = "SparseToDense",
      .summary = "A tensor of a default value, with other values at some indices.",
      .inputs = {"sparse_indices: Tindices", "output_shape: Tindices", "sparse_values: T",
                 "default_value: T"},
      .outputs = {"dense: T"},
      .attrs = {"T: type", "Tindices: index", "validate_indices: bool = true"},
      .shape = SparseToDenseShape,
      .gradient = SparseToDenseGradient,
      .on_host = {"output_shape"},
      .cost = MovingCost,
  });
}

}  // namespace internal

std::vector<Output> DynamicPartition(const Output& data, const Output& partitions, int count) {
  return internal::OutputsOf(
      AddOp("DynamicPartition", {data, partitions}, {{"num_partitions", count}}), count);
}

Output DynamicStitch(absl::Span<const Output> indices, absl::Span<const Output> data) {
  std::vector<Operand> operands(indices.begin(), indices.end());
  operands.insert(operands.end(), data.begin(), data.end());
  return AddOp("DynamicStitch", operands, {{"N", std::ssize(indices)}}).output();
}

}  // namespace sluice
