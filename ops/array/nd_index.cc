// Ops that read or write slices by their coordinates, which lie along the last axis of the indices.

#include <array>

#include "ops/array/registration.h"
#include "ops/op_kit.h"
#include "ops/state/update_op.h"

namespace sluice::internal {
namespace {

constexpr const char* kPolicyAttr = "bad_indices_policy: string = ''";

// The shape of the slices of `whole` that input `index` picks, all together.
absl::StatusOr<PartialShape> PickedShape(const ShapeContext& c, const PartialShape& whole,
                                         int index) {
  const auto policy = c.attr<std::string>("bad_indices_policy");
  if (!policy.empty() && policy != "DEFAULT" && policy != "ERROR" && policy != "IGNORE") {
    return InvalidArgument("bad_indices_policy is '%s', but must be DEFAULT, ERROR or IGNORE",
                           policy);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape indices, c.input(index, Rank::AtLeast(1)));
  const Dim depth = indices.dim(-1);
  if (depth == kUnknownDim || !whole.has_rank()) return PartialShape::Unknown();
  if (depth > whole.rank()) {
    return InvalidArgument("each index has %d coordinates, but shape %s has fewer axes", depth,
                           whole);
  }
  return JoinShapes(DropLastAxes(indices, 1), DropAxes(whole, static_cast<int>(depth)));
}

absl::Status GatherNdShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape picked, PickedShape(c, c.input(0), 1));
  return c.set_output(0, picked);
}

// The updates follow the indices.
absl::StatusOr<PartialShape> ScatteredShape(const ShapeContext& c, const PartialShape& whole,
                                            int indices) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape picked, PickedShape(c, whole, indices));
  SLUICE_RETURN_IF_ERROR(InputLike(c, indices + 1, picked, "a slice for each index"));
  return whole;
}

absl::StatusOr<PartialShape> UpdatedShape(ShapeContext& c) {
  return ScatteredShape(c, c.input(0), 1);
}

absl::Status TensorScatterShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(UpdatedShape(c));
  return UnchangedShape(c);
}

absl::Status ScatterNdShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape whole, ShapeInput(c, 2));
  SLUICE_RETURN_IF_ERROR(ScatteredShape(c, whole, 0));
  return c.set_output(0, whole);
}

// An op of this file, which treats bad indices as the one that is being differentiated does.
Output WithSamePolicy(const GradientContext& c, const char* op, absl::Span<const Operand> inputs) {
  return Apply(op, inputs, {{"bad_indices_policy", c.attr<std::string>("bad_indices_policy")}});
}

// For the ops whose input 1 indexes input 0.
Output Picked(const GradientContext& c, const Output& whole) {
  return WithSamePolicy(c, "GatherNd", {whole, Cast(c.input(1), DType::kInt64)});
}
Output Scattered(const GradientContext& c, const Output& slices) {
  return WithSamePolicy(
      c, "ScatterNd",
      {Cast(c.input(1), DType::kInt64), slices, Cast(ShapeOf(c.input(0)), DType::kInt64)});
}

Gradients GatherNdGradient(const GradientContext& c) {
  const Output indices = c.input(1);
  const bool picks_rows = indices.shape().rank() == 2 && indices.shape().dim(1) == 1 &&
                          c.attr<std::string>("bad_indices_policy") != "IGNORE";
  if (!picks_rows) return {Scattered(c, c.upstream())};
  return {Gradient(Cast(Squeeze(indices, {1}), DType::kInt64), c.upstream())};
}

Gradients ScatterNdGradient(const GradientContext& c) {
  return {{}, WithSamePolicy(c, "GatherNd", {c.upstream(), c.input(0)})};
}

Gradients ReplacingGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  return {WithSamePolicy(c, "TensorScatterUpdate", {dy, c.input(1), ZerosLike(c.input(2))}),
          {},
          Picked(c, dy)};
}

Gradients AddingGradient(const GradientContext& c) {
  return {c.upstream_as_is(), {}, Picked(c, c.upstream())};
}

Gradients SubtractingGradient(const GradientContext& c) {
  return {c.upstream_as_is(), {}, -Picked(c, c.upstream())};
}

// Elements that tie share the gradient.
Gradients ChoosingGradient(const GradientContext& c) {
  const DType dtype = c.output().dtype();
  const Output was_kept = Cast(Equal(c.input(0), c.output()), dtype);
  const Output was_taken = Cast(Equal(c.input(2), Picked(c, c.output())), dtype);
  const Output share = c.upstream() / (was_kept + Scattered(c, was_taken));
  return {share * was_kept, {}, Picked(c, share) * was_taken};
}

absl::Status ChangedRowsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape rows, c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(
      InputLike(c, 2, JoinShapes(rows, DropAxes(x, 1)), "a row of x for each of i"));
  return c.set_output(0, x);
}

absl::Status UnravelShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape offsets, c.input(0, Rank::AtMost(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape axes, c.input(1, Rank::Exactly(1)));
  return c.set_output(0, JoinShapes(axes, offsets));
}

// The rest of the tensor is only copied.
Cost ScatterCost(CostContext& c) { return {.operations = c.Count(c.input(2))}; }

struct ScatterNdOp {
  const char* suffix;
  const char* summary;
  const char* types;
  Gradients (*gradient)(const GradientContext&);
};

constexpr auto kScatterNdOps = std::to_array<ScatterNdOp>({
    {"Update", "Replaces", "type", ReplacingGradient},
    {"Add", "Adds to", "{numeric, complex, bool}", AddingGradient},
    {"Sub", "Subtracts from", "{numeric, complex}", SubtractingGradient},
    {"Min", "Lowers", "numeric", ChoosingGradient},
    {"Max", "Raises", "numeric", ChoosingGradient},
});

void AddScatterNdForms(OpRegistry& ops, const ScatterNdOp& op) {
  const std::string suffix = op.suffix;
  OpSpec on_copy = {
      .name = "TensorScatter" + suffix,
      .summary = absl::StrFormat("%s slices of a copy of a tensor.", op.summary),
      .inputs = {"tensor: T", "indices: Tindices", "updates: T"},
      .outputs = {"output: T"},
      .attrs = {std::string("T: ") + op.types, "Tindices: {int16, uint16, index}", kPolicyAttr},
      .shape = TensorScatterShape,
      .gradient = op.gradient,
      .cost = suffix == "Update" ? MovingCost : ScatterCost,
  };
  ops.Add(on_copy);
  if (suffix == "Add") {
    on_copy.name = "ScatterNdNonAliasingAdd";
    ops.Add(std::move(on_copy));
  }
  AddUpdateOp(ops, {.reference_name = "ScatterNd" + suffix,
                    .resource_name = "ResourceScatterNd" + suffix,
                    .summary = absl::StrFormat("%s slices of a variable.", op.summary),
                    .variables = {"ref"},
                    .inputs = {"indices: Tindices", "updates: T"},
                    .types = op.types,
                    .attrs = {"Tindices: index", kPolicyAttr},
                    .reference_attrs = {suffix == "Update" ? "use_locking: bool = true"
                                                           : "use_locking: bool = false"},
                    .resource_attrs = {"use_locking: bool = true"},
                    .shape = UpdatedShape,
                    .only_replaces = suffix == "Update"});
}

}  // namespace

void RegisterNdIndexOps(OpRegistry& ops) {
  ops.Add({
      .name = "GatherNd",
      .summary = "The slices of params at some coordinates.",
      .inputs = {"params: Tparams", "indices: Tindices"},
      .outputs = {"output: Tparams"},
      .attrs = {"Tparams: type", "Tindices: {int16, index}", kPolicyAttr},
      .shape = GatherNdShape,
      .gradient = GatherNdGradient,
      .cost = LookupCost,
  });
  ops.Add({.name = "ResourceGatherNd",
           .summary = "GatherNd from a resource variable.",
           .inputs = {"resource: resource", "indices: Tindices"},
           .outputs = {"output: dtype"},
           .attrs = {"dtype: type", "Tindices: index"},
           .shape = GatherNdShape,
           .gradient = GatherNdGradient,
           .cost = LookupCost},
          {.state = StateRole::kReadsPart});
  ops.Add({
      .name = "ScatterNd",
      .summary = "Zeros, with slices added at some coordinates.",
      .inputs = {"indices: Tindices", "updates: T", "shape: Tindices"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tindices: {int16, index}", kPolicyAttr},
      .shape = ScatterNdShape,
      .gradient = ScatterNdGradient,
      .on_host = {"shape"},
      .cost = MovingCost,
  });
  for (const ScatterNdOp& op : kScatterNdOps) AddScatterNdForms(ops, op);
  for (const ScatterNdOp& op : absl::MakeSpan(kScatterNdOps).first(3)) {
    ops.Add({
        .name = std::string("Inplace") + op.suffix,
        .summary = absl::StrFormat("%s rows of a copy of a tensor.", op.summary),
        .inputs = {"x: T", "i: int32", "v: T"},
        .outputs = {"y: T"},
        .attrs = {std::string("T: ") + op.types},
        .shape = ChangedRowsShape,
        .cost = ScatterCost,
    });
  }
  ops.Add({
      .name = "UnravelIndex",
      .summary = "The coordinates of places in a row-major array, with a row for each axis.",
      .inputs = {"indices: Tidx", "dims: Tidx"},
      .outputs = {"output: Tidx"},
      .attrs = {"Tidx: index = int32"},
      .shape = UnravelShape,
  });
}

}  // namespace sluice::internal
