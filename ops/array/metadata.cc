// Ops that tell about shapes.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// Knowing these values early lets the shapes of Reshape(y, Shape(x)) and the like be inferred.
absl::Status SetIntegers(ShapeContext& c, int output, Shape shape, const Dims& values) {
  const DType dtype = c.attrs().get("out_type", DType::kInt32);
  SLUICE_ASSIGN_OR_RETURN(Tensor value, IntegerTensor(dtype, std::move(shape), values));
  return c.set_output_value(output, std::move(value));
}

absl::Status ShapeShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const PartialShape& shape = c.input(i);
    SLUICE_RETURN_IF_ERROR(shape.known()
                               ? SetIntegers(c, i, {shape.rank()}, shape.dims())
                               : c.set_output(i, {shape.has_rank() ? shape.rank() : kUnknownDim}));
  }
  return absl::OkStatus();
}

absl::Status SizeShape(ShapeContext& c) {
  const Dim size = ElementCount(c.input(0));
  return size == kUnknownDim ? ScalarShape(c) : SetIntegers(c, 0, {}, {size});
}

absl::Status RankShape(ShapeContext& c) {
  return c.input(0).has_rank() ? SetIntegers(c, 0, {}, {c.input(0).rank()}) : ScalarShape(c);
}

absl::Status BroadcastGradientArgsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, ShapeInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, ShapeInput(c, 1));
  SLUICE_RETURN_IF_ERROR(BroadcastShapes(a, b));
  return SetAllOutputs(c, {kUnknownDim});
}

// A constant in place of the op, if the answer is known and fits an int32.
Output Measure(const Output& x, const char* op, bool is_known, Shape shape, const Dims& answer) {
  const absl::StatusOr<Tensor> value = IntegerTensor(DType::kInt32, std::move(shape), answer);
  if (is_known && value.ok()) return Const(x.graph().Named(op), *value);
  return AddOp(op, {x}).output();
}

absl::Status BroadcastArgsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, ShapeInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, ShapeInput(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape both, BroadcastShapes(a, b));
  return c.set_output(0, {both.has_rank() ? both.rank() : kUnknownDim});
}

}  // namespace

void RegisterMetadataOps(OpRegistry& ops) {
  ops.Add({
      .name = "Shape",
      .summary = "The shape of its input.",
      .inputs = {"input: T"},
      .outputs = {"output: out_type"},
      .attrs = {"T: {type, variant}", "out_type: index = int32"},
      .shape = ShapeShape,
      .on_host = {"output"},
      .is_shape_only = true,
  });
  ops.Add({
      .name = "ShapeN",
      .summary = "The shape of each input.",
      .inputs = {"input: N * T"},
      .outputs = {"output: N * out_type"},
      .attrs = {"N: int >= 1", "T: {type, variant}", "out_type: index = int32"},
      .shape = ShapeShape,
      .on_host = {"output"},
      .is_shape_only = true,
  });
  ops.Add({
      .name = "VariableShape",
      .summary = "The shape of a resource variable.",
      .inputs = {"input: resource"},
      .outputs = {"output: out_type"},
      .attrs = {"out_type: index = int32"},
      .shape = ShapeShape,
      .on_host = {"output"},
      .is_shape_only = true,
  });
  ops.Add({
      .name = "Size",
      .summary = "The number of elements of its input.",
      .inputs = {"input: T"},
      .outputs = {"output: out_type"},
      .attrs = {"T: {type, variant}", "out_type: index = int32"},
      .shape = SizeShape,
      .on_host = {"output"},
      .is_shape_only = true,
  });
  ops.Add({
      .name = "Rank",
      .summary = "The number of axes of its input.",
      .inputs = {"input: T"},
      .outputs = {"output: int32"},
      .attrs = {"T: {type, variant}"},
      .shape = RankShape,
      .on_host = {"output"},
      .is_shape_only = true,
  });
  ops.Add({
      .name = "BroadcastArgs",
      .summary = "The shape that two shapes broadcast to.",
      .inputs = {"s0: T", "s1: T"},
      .outputs = {"r0: T"},
      .attrs = {"T: index = int32"},
      .shape = BroadcastArgsShape,
      .on_host = {"s0", "s1", "r0"},
  });
  ops.Add({
      .name = "BroadcastGradientArgs",
      .summary = "For each of two shapes, the axes along which it is broadcast to meet the other.",
      .inputs = {"s0: T", "s1: T"},
      .outputs = {"r0: T", "r1: T"},
      .attrs = {"T: index = int32"},
      .shape = BroadcastGradientArgsShape,
      .on_host = {"s0", "s1", "r0", "r1"},
  });
}

}  // namespace internal

Output ShapeOf(const Output& x) {
  const PartialShape& shape = x.shape();
  return internal::Measure(x, x.dtype() == DType::kResource ? "VariableShape" : "Shape",
                           shape.known().has_value(), {shape.rank()}, shape.dims());
}

Output SizeOf(const Output& x) {
  const Dim size = internal::ElementCount(x.shape());
  return internal::Measure(x, "Size", size != kUnknownDim, {}, {size});
}

Output RankOf(const Output& x) {
  return internal::Measure(x, "Rank", x.shape().has_rank(), {}, {x.shape().rank()});
}

}  // namespace sluice
