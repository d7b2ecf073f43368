// Ops that pack a sparse tensor so that it can travel as a dense one, and that unpack a batch.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

// Each item becomes a tensor of shape `packed`. The items are the rows, or else the whole.
absl::Status PackedShape(bool by_rows, const PartialShape& packed, ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SparseInput(c, 0, /*least_rank=*/by_rows ? 2 : 0));
  return c.set_output(0, by_rows ? JoinShapes({kUnknownDim}, packed) : packed);
}

absl::Status UnpackedShape(Rank rank, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape packed, c.input(0, rank));
  if (Compatible(packed.dim(-1), 3)) return SetSparseOutput(c, {});
  return InvalidArgument("serialized_sparse has shape %s, which must end with 3", packed);
}

absl::Status WithdrawnShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(1)));
  return SetSparseOutput(c, {});
}

}  // namespace

void RegisterSparsePackingOps(OpRegistry& ops) {
  const auto given = SparseArguments("sparse_");
  const auto made = SparseArguments("sparse_", {}, "dtype");
  const std::vector<std::string> packed = {"serialized_sparse: out_type"};
  const std::vector<std::string> types = {"T: type", "out_type: {string, variant} = string"};
  const std::string container = "container: string = ''";
  const std::string name = "shared_name: string = ''";
  const auto packing = [](bool by_rows, const PartialShape& each) -> ShapeFunction {
    return std::bind_front(PackedShape, by_rows, each);
  };
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"SerializeSparse", "A sparse tensor as three strings or variants.",
       given, packed, types, packing(false, {3})},
      {"SerializeManySparse", "Each row of a sparse tensor as three strings or variants.",
       given, packed, types, packing(true, {3})},
      {"DeserializeSparse", "One sparse tensor of any array of serialised ones.",
       {"serialized_sparse: Tserialized"}, made,
       {"dtype: type", "Tserialized: {string, variant} = string"},
       std::bind_front(UnpackedShape, Rank::AtLeast(1))},
      {"DeserializeManySparse", "A sparse tensor whose rows are serialised ones.",
       {"serialized_sparse: string"}, made, {"dtype: type"},
       std::bind_front(UnpackedShape, Rank::Exactly(2))},
      {"AddSparseToTensorsMap", "Leaves a sparse tensor with the session, for a number.",
       given, {"sparse_handle: int64"}, {"T: type", container, name}, packing(false, {})},
      {"AddManySparseToTensorsMap", "Leaves each row of a sparse tensor with the session.",
       given, {"sparse_handles: int64"}, {"T: type", container, name}, packing(true, {})},
      {"TakeManySparseFromTensorsMap", "Takes sparse tensors back, as the rows of one.",
       {"sparse_handles: int64"}, made, {"dtype: type", container, name}, WithdrawnShape},
  }) {
    spec.is_stateful = spec.name.ends_with("TensorsMap");
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
