// The ops of TensorFlow's optimised word2vec. Its tutorial has them under names of its own.
#include "ops/data/data_rules.h"
#include "ops/data/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status SkipgramShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, PartialShape()));
  for (const int i : {0, 1}) SLUICE_RETURN_IF_ERROR(c.set_output(i, {kUnknownDim}));
  for (const int i : {5, 6})
    SLUICE_RETURN_IF_ERROR(c.set_output(i, {c.attr<int64_t>("batch_size")}));
  return absl::OkStatus();
}

absl::Status NegTrainShape(ShapeContext& c) {
  const auto words = std::ssize(*c.attrs().get_if<std::vector<int64_t>>("vocab_count"));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape table,
      InputLike(c, 0, {words, kUnknownDim}, "to have a row for each vocab_count"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, table, "as w_in has"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch, c.input(2, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 3, batch, "as examples has"));
  return RequireScalar(c, 4);
}

Cost NegTrainCost(CostContext& c) {
  const double rows =
      c.Count(c.input(2)) * static_cast<double>(c.attr<int64_t>("num_negative_samples") + 1);
  const double elements = rows * c.Count(c.input(0).dim(1));
  return {.multiply_adds = 3 * elements, .elements = elements};
}

}  // namespace

void RegisterWordOps(OpRegistry& ops) {
  for (const std::string suffix : {"", "Word2vec"}) {
    AddDataOp(
        ops,
        {.name = "Skipgram" + suffix,
         .summary = "The vocabulary of a text file, and its next pairs of a word and a neighbour.",
         .outputs = {"vocab_word: string", "vocab_freq: int32", "words_per_epoch: int64",
                     "current_epoch: int32", "total_words_processed: int64", "examples: int32",
                     "labels: int32"},
         .attrs = {"filename: string", "batch_size: int >= 0", "window_size: int >= 1 = 5",
                   "min_count: int = 5", "subsample: float = 0.001"},
         .shape = SkipgramShape});
    ops.Add({.name = "NegTrain" + suffix,
             .summary = "Trains word vectors on pairs, by negative sampling and without locks.",
             .inputs = {"w_in: Ref(float)", "w_out: Ref(float)", "examples: int32", "labels: int32",
                        "lr: float"},
             .attrs = {"vocab_count: list(int)", "num_negative_samples: int >= 0"},
             .shape = NegTrainShape,
             .is_stateful = true,
             .cost = NegTrainCost},
            {.state = StateRole::kUpdates, .data = DataRole::kOther});
  }
}

}  // namespace sluice::internal
