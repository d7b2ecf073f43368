// Ops that carry trained weights over from one vocabulary to another. They read files, which may
// change, so they are stateful.
#include "ops/op_kit.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status VocabularyRemappingShape(ShapeContext& c) {
  for (const int file : {0, 1}) SLUICE_RETURN_IF_ERROR(RequireScalar(c, file));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {c.attr<int64_t>("num_new_vocab")}));
  return c.set_output(1, {});
}

absl::Status RemappedMatrixShape(ShapeContext& c) {
  const PartialShape shape = {c.attr<int64_t>("num_rows"), c.attr<int64_t>("num_cols")};
  for (const int name : {0, 1}) {
    if (!Compatible(ElementCount(c.input(name)), 1)) return RequireScalar(c, name);
  }
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, {shape.dim(0)}, "an old row for each new one"));
  if (ElementCount(c.input(3)) > 0) {
    SLUICE_RETURN_IF_ERROR(
        InputLike(c, 3, {shape.dim(1)}, "an old column for each new one, or be empty"));
  }
  return c.set_output(0, shape);
}

}  // namespace

void RegisterRemappingOps(OpRegistry& ops) {
  ops.Add({
      .name = "GenerateVocabRemapping",
      .summary = "For each line of a new vocabulary, its line in an old one, or -1.",
      .inputs = {"new_vocab_file: string", "old_vocab_file: string"},
      .outputs = {"remapping: int64", "num_present: int32"},
      .attrs = {"new_vocab_offset: int >= 0", "num_new_vocab: int >= 0",
                "old_vocab_size: int >= -1 = -1"},
      .shape = VocabularyRemappingShape,
      .is_stateful = true,
  });
  ops.Add({
      .name = "LoadAndRemapMatrix",
      .summary = "Rows and columns of a matrix in a checkpoint, with given values for new ones.",
      .inputs = {"ckpt_path: string", "old_tensor_name: string", "row_remapping: int64",
                 "col_remapping: int64", "initializing_values: float"},
      .outputs = {"output_matrix: float"},
      .attrs = {"num_rows: int >= 0", "num_cols: int >= 1", "max_rows_in_memory: int = -1"},
      .shape = RemappedMatrixShape,
      .gradient = NoGradient,
      .is_stateful = true,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
