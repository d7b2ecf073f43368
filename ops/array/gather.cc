// Ops that pick slices by index.

#include "core/geometry/gather.h"

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// Gather has no axis, GatherV2 takes it as an input, and ResourceGather's follows its batch axes.
absl::Status GatherShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape params, c.input(0, Rank::AtLeast(1)));
  const PartialShape& indices = c.input(1);
  std::optional<int64_t> wanted_axis;
  if (c.num_inputs() > 2) {
    SLUICE_ASSIGN_OR_RETURN(wanted_axis, IntegerInput(c, 2));
    if (!wanted_axis) return absl::OkStatus();
  }
  if (!params.has_rank() || !indices.has_rank()) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(
      const GatherAxes axes,
      ResolveGatherAxes(params.dims(), indices.dims(), wanted_axis, c.attr<int64_t>("batch_dims")));
  return c.set_output(0, PartialShape(JoinDims({SubDims(params.dims(), 0, axes.axis),
                                                SubDims(indices.dims(), axes.batch_dims),
                                                SubDims(params.dims(), axes.axis + 1)})));
}

bool GathersRows(const GradientContext& c) {
  if (c.attr<int64_t>("batch_dims") != 0) return false;
  if (c.num_inputs() == 2) return true;
  const Tensor* axis = c.input(2).constant_value();
  return axis != nullptr &&
         (ToInteger(*axis) == 0 || ToInteger(*axis) == -c.input(0).shape().rank());
}

Gradient SparseRows(const Output& params, const Output& indices, const Output& dy) {
  const Output rows = indices.dtype() == DType::kInt16 ? Cast(indices, DType::kInt32) : indices;
  if (indices.shape().rank() == 1) return {rows, dy};
  const Output count = Reshape(SizeOf(indices), {1});
  const PartialShape flat =
      JoinShapes({ElementCount(indices.shape())}, DropAxes(params.shape(), 1));
  const Operand shape =
      flat.known() ? Operand(flat.dims()) : Concat({count, Slice(ShapeOf(params), {1}, {-1})}, 0);
  return {Reshape(rows, {-1}), Reshape(dy, shape)};
}

Gradients GatherGradient(const GradientContext& c) {
  if (GathersRows(c)) return {SparseRows(c.input(0), c.input(1), c.upstream())};
  const auto batch_dims = c.attr<int64_t>("batch_dims");
  const Operand axis = c.num_inputs() > 2 ? Operand(c.input(2)) : Operand(batch_dims);
  return {GradientOfMove(ReadVariable(c.input(0)), c.upstream(), [&](const Output& params) {
    return AddOp("GatherV2", {params, c.input(1), axis}, {{"batch_dims", batch_dims}}).output();
  })};
}

}  // namespace

void RegisterGatherOps(OpRegistry& ops) {
  ops.Add(
      {.name = "Gather",
       .summary = "The rows of params that the indices name.",
       .inputs = {"params: Tparams", "indices: Tindices"},
       .outputs = {"output: Tparams"},
       .attrs = {"Tparams: {type, variant}", "Tindices: index", "validate_indices: bool = true"},
       .shape = GatherShape,
       .gradient = GatherGradient,
       .cost = LookupCost},
      {.never_aliases = true});
  ops.Add({.name = "GatherV2",
           .summary = "Gather along any axis, for each entry of the leading batch axes.",
           .inputs = {"params: Tparams", "indices: Tindices", "axis: Taxis"},
           .outputs = {"output: Tparams"},
           .attrs = {"Tparams: {type, variant}", "Tindices: {int16, index}", "Taxis: index",
                     "batch_dims: int = 0"},
           .shape = GatherShape,
           .gradient = GatherGradient,
           .on_host = {"axis"},
           .cost = LookupCost},
          {.never_aliases = true});
  ops.Add({.name = "ResourceGather",
           .summary = "Gather from a resource variable.",
           .inputs = {"resource: resource", "indices: Tindices"},
           .outputs = {"output: dtype"},
           .attrs = {"dtype: type", "Tindices: index", "batch_dims: int >= 0 = 0",
                     "validate_indices: bool = true"},
           .shape = GatherShape,
           .gradient = GatherGradient,
           .cost = LookupCost},
          {.state = StateRole::kReadsPart});
}

}  // namespace internal

Output Gather(const Output& params, const Operand& indices) {
  if (params.dtype() != DType::kResource) return AddOp("Gather", {params, indices}).output();
  return AddOp("ResourceGather", {params, indices}, {{"dtype", internal::ValueType(params)}})
      .output();
}

}  // namespace sluice
