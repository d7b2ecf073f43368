// Ops that pack ragged tensors into variants, which can go through lists and loops, and back.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

absl::Status ToVariantShape(ShapeContext& c) {
  const int levels = c.num_inputs() - 1;
  const bool by_rows = c.attr<bool>("batched_input");
  if (levels == 0 && !by_rows) return ScalarShape(c);
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, RaggedInput(c, levels));
  SLUICE_ASSIGN_OR_RETURN(const Dim rows, levels == 0 ? values.dim(0) : RowsOfSplits(c, 0));
  return by_rows ? c.set_output(0, {rows}) : ScalarShape(c);
}

Gradients ToVariantGradient(const GradientContext& c) {
  const int levels = c.num_inputs() - 1;
  // Where each outermost row starts among the values.
  Output starts = levels == 0 ? Const(c.graph(), Tensor::Scalar(0)) : c.input(0);
  for (int level = 1; level < levels; ++level) starts = Gather(c.input(level), starts);
  Gradients gradients(c.num_inputs());
  gradients.back() =
      Apply("RaggedTensorToVariantGradient", {c.upstream(), starts, ShapeOf(c.input(levels))},
            {{"Tvalues", c.attr<DType>("Tvalues")}});
  return gradients;
}

// Each axis of the variants adds a ragged axis, but a vector of dense tensors may just be stacked.
absl::Status FromVariantShape(ShapeContext& c) {
  const int levels = c.num_outputs() - 1;
  const auto own_levels = c.attr<int64_t>("input_ragged_rank");
  if (const PartialShape& packed = c.input(0); packed.has_rank()) {
    const int64_t left = levels == 0 ? 0 : levels - packed.rank();
    if (left < 0 || !Compatible(own_levels, left)) {
      return InvalidArgument(
          "variants of shape %s and input_ragged_rank %d do not make ragged rank %d", packed,
          own_levels, levels);
    }
  }
  for (int i = 0; i < levels; ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, {kUnknownDim}));
  return absl::OkStatus();
}

// The upstream gradient, packed as the input is if that has this rank.
Output PackedGradient(const GradientContext& c, int64_t rank) {
  const int levels = c.num_outputs() - 1;
  std::vector<Operand> operands;
  for (auto i = static_cast<int>(std::max<int64_t>(rank - 1, 0)); i < levels; ++i) {
    operands.emplace_back(c.output(i));
  }
  const int64_t inner_levels = std::ssize(operands);
  operands.emplace_back(c.upstream(levels));
  const Output variants = Apply("RaggedTensorToVariant", operands,
                                {{"RAGGED_RANK", inner_levels}, {"batched_input", rank > 0}});
  return rank > 1 ? Reshape(variants, ShapeOf(c.input(0))) : variants;
}

Gradients FromVariantGradient(const GradientContext& c) {
  const int levels = c.num_outputs() - 1;
  const Output packed = c.input(0);
  if (packed.shape().has_rank()) return {PackedGradient(c, packed.shape().rank())};
  if (const auto own_levels = c.attr<int64_t>("input_ragged_rank"); own_levels >= 0 && levels > 0) {
    return {PackedGradient(c, levels - own_levels)};
  }
  // A ragged tensor goes through a loop or a list as one variant, or as one for each row.
  return {If(
      Equal(RankOf(packed), 0), [&] { return PackedGradient(c, 0); },
      [&] { return PackedGradient(c, 1); })};
}

absl::Status ToVariantGradShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(1, Rank::AtMost(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, ShapeInput(c, 2));
  return c.set_output(0, shape);
}

}  // namespace

void RegisterRaggedVariantOps(OpRegistry& ops) {
  const std::string values = "Tvalues: type";
  const std::string splits = "Tsplits: index = int64";
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"RaggedTensorToVariant", "A ragged tensor, or each of its rows, as a variant.",
       {"rt_nested_splits: RAGGED_RANK * Tsplits", "rt_dense_values: Tvalues"},
       {"encoded_ragged: variant"}, {values, splits, "RAGGED_RANK: int >= 0", "batched_input: bool"},
       ToVariantShape, ToVariantGradient},
      {"RaggedTensorFromVariant", "One ragged tensor of an array of variants.",
       {"encoded_ragged: variant"},
       {"output_nested_splits: output_ragged_rank * Tsplits", "output_dense_values: Tvalues"},
       {values, splits, "input_ragged_rank: int >= -1", "output_ragged_rank: int >= 0"},
       FromVariantShape, FromVariantGradient},
      {"RaggedTensorToVariantGradient", "The gradient of the values of RaggedTensorToVariant.",
       {"encoded_ragged_grad: variant", "row_splits: Tsplits", "dense_values_shape: int32"},
       {"dense_values_grad: Tvalues"}, {values, splits}, ToVariantGradShape,
       /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"dense_values_shape"}},
  }) {
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
