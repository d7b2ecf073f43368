// Ops that align sequences: the edit distance, and connectionist temporal classification (CTC).
#include "ops/op_kit.h"
#include "ops/sparse/sparse_rules.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status EditDistanceShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize hypotheses, SparseInput(c, 0, /*least_rank=*/2));
  SLUICE_ASSIGN_OR_RETURN(const SparseSize truths, SparseInput(c, 3, /*least_rank=*/2));
  SLUICE_ASSIGN_OR_RETURN(const Dim rank, CommonRank(hypotheses.rank, truths.rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, ShapeInput(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, ShapeInput(c, 5));
  if (a.dim(0) == kUnknownDim || b.dim(0) == kUnknownDim) {
    return c.set_output(0, UnknownOfRank(rank - 1));
  }
  Dims dims(a.rank() - 1);
  for (int axis = 0; axis < a.rank() - 1; ++axis) dims[axis] = std::max(a.dim(axis), b.dim(axis));
  return c.set_output(0, PartialShape(std::move(dims)));
}

// Input 0 is [time, batch, classes], and the last input has the lengths. Returns the batch.
absl::StatusOr<Dim> CheckFrames(const ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape scores, c.input(0, Rank::Exactly(3)));
  if (scores.dim(2) == 0) return InvalidArgument("inputs has shape %s, with no classes", scores);
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape lengths,
      InputLike(c, c.num_inputs() - 1, {scores.dim(1)}, "a length for each sequence"));
  return lengths.dim(0);
}

absl::Status CtcLossShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim batch, CheckFrames(c));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape labels, c.input(2, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(
      InputLike(c, 1, {labels.dim(0), 2}, "a sequence and a place for each label"));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {batch}));
  return c.set_output(1, c.input(0));
}

Gradients CtcLossGradient(const GradientContext& c) {
  const Output by_scores = Apply("PreventGradient", {c.output(1)},
                                 {{"message", "the CTC loss has no second derivative"}});
  return {ExpandDims(c.upstream(), 1) * by_scores};
}

absl::Status CtcDecoderShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim batch, CheckFrames(c));
  const int paths = c.num_outputs() / 3;
  if (const auto width = c.attrs().get<int64_t>("beam_width", paths); width < paths) {
    return InvalidArgument("top_paths is %d, but beam_width is only %d", paths, width);
  }
  for (int i = 0; i < paths; ++i) SLUICE_RETURN_IF_ERROR(SetSparseOutput(c, {.rank = 2}, i, paths));
  return c.set_output(3 * paths, {batch, paths});
}

}  // namespace

void RegisterAlignmentOps(OpRegistry& ops) {
  const std::string floats = "T: {float, double} = float";
  const std::vector<std::string> frames = {"inputs: T", "sequence_length: int32"};
  // clang-format off
  ops.Add({"EditDistance", "The Levenshtein distance of each pair of rows of two sparse tensors.",
           SparseArguments("hypothesis_", SparseArguments("truth_")), {"output: float"},
           {"T: {numeric, bool, string}", "normalize: bool = true"}, EditDistanceShape, NoGradient,
           /*is_stateful=*/false, /*on_host=*/{"hypothesis_shape", "truth_shape"}});
  for (const auto& [name, blank] : {std::pair{"CTCLoss", "last"}, {"CTCLossV2", "first"}}) {
    ops.Add({name, absl::StrFormat("The CTC loss and its gradient. The %s class is the blank.", blank),
             {"inputs: T", "labels_indices: int64", "labels_values: int32", "sequence_length: int32"},
             {"loss: T", "gradient: T"},
             {floats, "preprocess_collapse_repeated: bool = false", "ctc_merge_repeated: bool = true",
              "ignore_longer_outputs_than_inputs: bool = false"}, CtcLossShape, CtcLossGradient});
  }
  ops.Add({"CTCGreedyDecoder", "The best class of each frame, without the blanks.", frames,
           SparseArguments("decoded_", {"log_probability: T"}, "int64"),
           {floats, "merge_repeated: bool = false", "blank_index: int = -1"},
           CtcDecoderShape, NoGradient});
  ops.Add({"CTCBeamSearchDecoder", "The likeliest lists of labels that a beam search finds.", frames,
           {"decoded_indices: top_paths * int64", "decoded_values: top_paths * int64",
            "decoded_shape: top_paths * int64", "log_probability: T"},
           {floats, "beam_width: int >= 1", "top_paths: int >= 1", "merge_repeated: bool = true"},
           CtcDecoderShape, NoGradient});
  // clang-format on
}

}  // namespace sluice::internal
