#include "word2vec/train.h"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <system_error>
#include <utility>

#include "sluice/file.h"
#include "word2vec/basic/recipe.h"

namespace word2vec {
namespace {

// Finds out now what would otherwise fail after all the training.
absl::Status CheckOutput(const TrainOptions& options) {
  std::error_code absent;
  if (std::filesystem::equivalent(options.text, options.output, absent)) {
    return sluice::InvalidArgument("%s: the vectors would replace the text. Give -o another name.",
                                   options.output.string());
  }
  // The reader of a pipe would take a trial for the whole output.
  if (std::filesystem::is_fifo(options.output, absent)) return absl::OkStatus();
  return sluice::FileWriter::Open(options.output).status();
}

absl::StatusOr<WordVectors> RunRecipe(Corpus corpus, const TrainOptions& options,
                                      const Console& console) {
  const auto train = [&](const auto& recipe) {
    return Train(std::move(corpus), recipe, options.session, console);
  };
  SLUICE_ASSIGN_OR_RETURN(WordVectors vectors, std::visit(train, options.recipe));
  // No loss has seen the last updates.
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(vectors.values.values<float>(), is_finite)) {
    return sluice::FailedPrecondition(
        "training diverged: some vectors are not finite. Give a lower --learning-rate.");
  }
  return vectors;
}

}  // namespace

absl::Status TrainCommand(const TrainOptions& options, const Console& console) {
  SLUICE_RETURN_IF_ERROR(CheckOutput(options));
  SLUICE_ASSIGN_OR_RETURN(Corpus corpus, ReadCorpus(options.text));
  SLUICE_ASSIGN_OR_RETURN(
      const WordVectors vectors,
      sluice::WithContext(options.text.string(), RunRecipe(std::move(corpus), options, console)));
  SLUICE_RETURN_IF_ERROR(WriteVectors(options.output, vectors));
  console.messages << absl::StrFormat("Wrote %s: %d words, %d dimensions\n",
                                      options.output.string(), vectors.values.dim(0),
                                      vectors.values.dim(1));
  return absl::OkStatus();
}

}  // namespace word2vec
