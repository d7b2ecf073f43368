#include "word2vec/basic/recipe.h"

#include <cmath>
#include <ostream>
#include <utility>

#include "word2vec/nearest.h"
#include "word2vec/recipe.h"

namespace word2vec {
namespace {

constexpr int64_t kStepsPerLoss = 2'000;
constexpr int64_t kStepsPerNearestWords = 10'000;

absl::StatusOr<float> RunStep(const sluice::Plan& plan, const BasicBatch& batch) {
  SLUICE_ASSIGN_OR_RETURN(
      const auto fetched,
      plan.Run({sluice::Tensor::Borrow<int32_t>({kBasicBatchSize}, batch.inputs),
                sluice::Tensor::Borrow<int32_t>({kBasicBatchSize, 1}, batch.labels)}));
  return fetched[0].scalar<float>();
}

}  // namespace

BasicBatch BatchAt(absl::Span<const int32_t> text, int64_t step) {
  BasicBatch batch{};
  for (int64_t i = 0; i < kBasicBatchSize; i += 2) {
    const int64_t left = ((step * kBasicBatchSize) + i) / 2;
    batch.inputs[i] = batch.inputs[i + 1] = text[(left + 1) % text.size()];
    batch.labels[i] = text[left % text.size()];
    batch.labels[i + 1] = text[(left + 2) % text.size()];
  }
  return batch;
}

absl::StatusOr<WordVectors> Train(Corpus corpus, const BasicOptions& options,
                                  const sluice::SessionOptions& session_options,
                                  const Console& console) {
  corpus = WithUnknownWord(std::move(corpus), options.vocabulary_size);
  if (corpus.text.size() < 2) return sluice::InvalidArgument("it has only one word");

  const sluice::GraphBuilder graph;
  const BasicModel model = AddBasicModel(graph, std::ssize(corpus.words), options);
  const NearestWords nearest(model.embeddings, /*among=*/100);
  SLUICE_ASSIGN_OR_RETURN(const auto session, sluice::Session::Create(graph, session_options));
  console.results << "Initialized\n";
  SLUICE_ASSIGN_OR_RETURN(const sluice::Plan plan,
                          session.Compile({.feeds = {model.inputs, model.labels},
                                           .fetches = {model.loss},
                                           .targets = {model.train}}));

  Progress progress(console, options.steps, "steps");
  double loss_sum = 0;
  int losses = 0;
  for (int64_t step = 0; step < options.steps; ++step) {
    SLUICE_ASSIGN_OR_RETURN(const float loss, RunStep(plan, BatchAt(corpus.text, step)));
    if (!std::isfinite(loss)) return Diverged(loss, options.learning_rate);
    loss_sum += loss;
    const double average = loss_sum / ++losses;
    if (step % kStepsPerLoss == 0) {
      std::string report = absl::StrFormat("Average loss at step %d : %g\n", step, average);
      if (step % kStepsPerNearestWords == 0) {
        SLUICE_ASSIGN_OR_RETURN(const std::string lines, nearest.Describe(session, corpus.words));
        report += lines;
      }
      progress.MakeWay();
      console.results << report << std::flush;
      loss_sum = losses = 0;
    }
    progress.Update(step + 1, average);
  }
  SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {model.embeddings}));
  return WordVectors{.words = std::move(corpus.words), .values = fetched[0]};
}

}  // namespace word2vec
