#include "word2vec/sgns/recipe.h"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "sluice/ops.h"
#include "word2vec/nearest.h"
#include "word2vec/recipe.h"
#include "word2vec/sgns/skip_gram_op.h"
#include "word2vec/sgns/train_tiles.h"

namespace word2vec {
namespace {

using sluice::DType;
using sluice::Output;
using sluice::Tensor;

// Long enough to keep many threads busy, and short enough for the progress bar to move.
constexpr size_t kWordsPerRun = size_t{1} << 19;
// The loss starts at ln 2, and a run that is learning stays near that or below.
constexpr float kDivergedLoss = 100;

struct SgnsModel {
  Output text;
  Output progress;  // The share of all training that is done before the text, and after it.
  Output loss;
  Output vectors;
};

SgnsModel AddSgnsModel(const sluice::GraphBuilder& graph, const Corpus& corpus,
                       const SgnsOptions& options) {
  const Output text = Placeholder(graph.Named("text"), DType::kInt32, {sluice::kUnknownDim});
  const Output progress = Placeholder(graph.Named("progress"), DType::kFloat, {2});

  // Columns that start as zeros in both tables stay zeros, so the padding changes no result.
  const sluice::Dims shape = {std::ssize(corpus.words), options.dimensions};
  const int64_t padding = (kFloatsPerLine - (shape[1] % kFloatsPerLine)) % kFloatsPerLine;
  const double bound = 1 / static_cast<double>(options.dimensions);
  const Output initial =
      RandomUniform(graph, shape, {.min = -bound, .max = bound, .seed = OpSeed(options.seed, 0)});
  const Output contexts = Variable(graph.Named("contexts"),
                                   Pad(initial, Tensor::Of<int64_t>({2, 2}, {0, 0, 0, padding})));
  const Output targets =
      Variable(graph.Named("targets"), Zeros(graph, {shape[0], shape[1] + padding}));

  const Output loss = TrainSkipGram({
      .contexts = contexts,
      .targets = targets,
      .text = text,
      .learning_rates = options.learning_rate * Maximum(1 - progress, 1e-4),
      .counts = corpus.counts,
      .sampling = options.sampling,
      .seed = OpSeed(options.seed, 1),
  });
  return {
      .text = text, .progress = progress, .loss = loss, .vectors = Slice(contexts, {0, 0}, shape)};
}

absl::Status RunEpochs(const sluice::Plan& plan, absl::Span<const int32_t> text,
                       const SgnsOptions& options, const Console& console) {
  const int64_t total = options.epochs * std::ssize(text);
  const auto share = [&](int64_t n) { return static_cast<float>(n) / static_cast<float>(total); };
  Progress progress(console, total, "words");
  for (int64_t done = 0; done < total;) {
    const absl::Span<const int32_t> part = text.subspan(done % text.size(), kWordsPerRun);
    const int64_t before = std::exchange(done, done + std::ssize(part));
    SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                            plan.Run({Tensor::Borrow({std::ssize(part)}, part),
                                      Tensor::Vector<float>({share(before), share(done)})}));
    const auto loss = fetched[0].scalar<float>();
    if (std::isnan(loss) || loss > kDivergedLoss) return Diverged(loss, options.learning_rate);
    progress.Update(done, loss);
  }
  return absl::OkStatus();
}

bool HasPair(absl::Span<const int32_t> text) {
  const auto are_words = [](int32_t a, int32_t b) { return a != kLineEnd && b != kLineEnd; };
  return std::ranges::adjacent_find(text, are_words) != text.end();
}

}  // namespace

absl::StatusOr<WordVectors> Train(Corpus corpus, const SgnsOptions& options,
                                  const sluice::SessionOptions& session_options,
                                  const Console& console) {
  SLUICE_ASSIGN_OR_RETURN(corpus, WithoutRareWords(std::move(corpus), options.min_count));
  if (!HasPair(corpus.text)) {
    return sluice::InvalidArgument(
        "no line has two words that occur %d times, so there is nothing to learn from. "
        "Put a sentence or a paragraph on each line.",
        options.min_count);
  }

  const sluice::GraphBuilder graph;
  const SgnsModel model = AddSgnsModel(graph, corpus, options);
  const NearestWords nearest(model.vectors, /*among=*/2000);
  SLUICE_ASSIGN_OR_RETURN(const auto session, sluice::Session::Create(graph, session_options));
  SLUICE_ASSIGN_OR_RETURN(
      const sluice::Plan plan,
      session.Compile({.feeds = {model.text, model.progress}, .fetches = {model.loss}}));
  SLUICE_RETURN_IF_ERROR(RunEpochs(plan, corpus.text, options, console));
  corpus.text = std::vector<int32_t>();  // Makes room for copies of the vectors.

  SLUICE_ASSIGN_OR_RETURN(const std::string lines, nearest.Describe(session, corpus.words));
  console.results << lines << std::flush;
  SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {model.vectors}));
  return WordVectors{.words = std::move(corpus.words), .values = fetched[0]};
}

}  // namespace word2vec
