// TensorFlow's word2vec_basic, in ordinary ops: each word learns to predict its two neighbours.
//
//   word2vec_basic TEXT [STEPS]
//
// It is a place to start for a model of your own. To train vectors for use, run sluice-word2vec.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <sluice/file.h>
#include <sluice/ops.h>
#include <sluice/session.h>

namespace {

using sluice::DType;
using sluice::Output;
using sluice::Tensor;

constexpr int64_t kMostWords = 50'000;
constexpr int64_t kDimensions = 128;
constexpr int64_t kBatchSize = 128;
constexpr int64_t kNegatives = 64;
constexpr int64_t kStepsPerReport = 10'000;
constexpr int64_t kNeighbours = 8;

struct Text {
  std::vector<std::string> words = {"UNK"};  // By id. The first stands for all the rare ones.
  std::vector<int32_t> ids = {};
};

// The sampler of negatives expects the most frequent words to have the lowest ids.
Text Number(absl::string_view content) {
  const std::vector<absl::string_view> tokens =
      absl::StrSplit(content, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  absl::flat_hash_map<absl::string_view, int64_t> counts;
  for (const absl::string_view token : tokens) ++counts[token];
  std::vector<std::pair<absl::string_view, int64_t>> ranked(counts.begin(), counts.end());
  std::ranges::sort(ranked, {},
                    [](const auto& word) { return std::pair(-word.second, word.first); });

  Text text;
  absl::flat_hash_map<absl::string_view, int32_t> id_of;
  for (const auto& [word, count] : absl::MakeSpan(ranked).subspan(0, kMostWords - 1)) {
    id_of[word] = static_cast<int32_t>(text.words.size());
    text.words.emplace_back(word);
  }
  for (const absl::string_view token : tokens) text.ids.push_back(id_of[token]);
  return text;
}

struct Model {
  explicit Model(int64_t num_words) {
    const sluice::Dims table = {num_words, kDimensions};
    const Output embeddings =
        Variable(graph.Named("embeddings"), RandomUniform(graph, table, {.min = -1, .max = 1}));
    const Output weights =
        Variable(graph.Named("weights"),
                 TruncatedNormal(graph, table, {.stddev = 1 / std::sqrt(kDimensions)}));
    const Output biases = Variable(graph.Named("biases"), Zeros(graph, {num_words}));

    // A softmax over all words would be slow, so each label is told from a few random words.
    loss = Mean(sluice::NceLoss(
        {.weights = weights,
         .biases = biases,
         .labels = labels,
         .inputs = EmbeddingLookup(embeddings, inputs),
         .sampler = {.num_sampled = std::min(kNegatives, num_words), .num_classes = num_words}}));
    train = Minimize(loss, sluice::GradientDescent{.learning_rate = 1});

    const Output units = embeddings * Rsqrt(Sum(Square(embeddings), 1, {.keep_dims = true}));
    const Output cosines = MatMul(Gather(units, queries), units, {.transpose_b = true});
    nearest =
        sluice::AddOp("TopKV2", {cosines, Const(graph, Tensor::Scalar<int32_t>(kNeighbours + 1))})
            .output(1);
  }

  sluice::GraphBuilder graph;
  Output inputs = Placeholder(graph.Named("inputs"), DType::kInt32, {kBatchSize});
  Output labels = Placeholder(graph.Named("labels"), DType::kInt32, {kBatchSize, 1});
  Output queries = Placeholder(graph.Named("queries"), DType::kInt32, {sluice::kUnknownDim});
  Output loss;
  sluice::Operation train;
  Output nearest;  // For each query, its own id and then those of its neighbours.
};

// Each word is an input twice: with the word before it as its label, and with the one after it.
std::vector<Tensor> Batch(const Text& text, int64_t step) {
  const auto at = [&](int64_t i) {
    return text.ids[((step * kBatchSize / 2) + i) % text.ids.size()];
  };
  std::vector<int32_t> inputs;
  std::vector<int32_t> labels;
  for (int64_t i = 1; i <= kBatchSize / 2; ++i) {
    inputs.insert(inputs.end(), {at(i), at(i)});
    labels.insert(labels.end(), {at(i - 1), at(i + 1)});
  }
  return {Tensor::Of<int32_t>({kBatchSize}, inputs), Tensor::Of<int32_t>({kBatchSize, 1}, labels)};
}

absl::Status ShowNearest(const sluice::Session& session, const Model& model, const Text& text) {
  for (int32_t id = 1; id < std::min<int64_t>(100, std::ssize(text.words)); id += 10) {
    SLUICE_ASSIGN_OR_RETURN(
        const std::vector<Tensor> fetched,
        session.Run({{model.queries, Tensor::Vector<int32_t>({id})}}, {model.nearest}));
    std::cout << "Nearest to " << text.words[id] << ":";
    for (const int32_t other : fetched[0].values<int32_t>().subspan(1))
      std::cout << ' ' << text.words[other];
    std::cout << '\n';
  }
  return absl::OkStatus();
}

absl::Status Train(const char* path, int64_t steps) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content, sluice::ReadFile(path));
  const Text text = Number(content);
  if (std::ssize(text.words) <= kNeighbours)
    return sluice::InvalidArgument("%s: it has too few words", path);

  const Model model(std::ssize(text.words));
  SLUICE_ASSIGN_OR_RETURN(const sluice::Session session, sluice::Session::Create(model.graph));
  SLUICE_ASSIGN_OR_RETURN(const sluice::Plan step,
                          session.Compile({.feeds = {model.inputs, model.labels},
                                           .fetches = {model.loss},
                                           .targets = {model.train}}));
  double losses = 0;
  for (int64_t done = 1; done <= steps; ++done) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, step.Run(Batch(text, done - 1)));
    losses += fetched[0].scalar<float>();
    if (done % kStepsPerReport != 0) continue;
    std::cout << "Average loss at step " << done << ": " << losses / kStepsPerReport << '\n';
    losses = 0;
  }
  return ShowNearest(session, model, text);
}

}  // namespace

int main(int argc, char** argv) {
  int64_t steps = 100'000;
  if (argc < 2 || argc > 3 || (argc == 3 && !absl::SimpleAtoi(argv[2], &steps))) {
    std::cerr << "usage: word2vec_basic TEXT [STEPS]\n";
    return 2;
  }
  const absl::Status status = Train(argv[1], steps);
  if (!status.ok()) std::cerr << "word2vec_basic: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
