#include <cmath>
#include <numeric>

#include "kernels/words/alias_table.h"
#include "tests/pipelines/pipeline_kit.h"

namespace sluice::testing {
namespace {

TEST(Skipgram, CountsWordsAndPairsEachWithItsNeighbours) {
  const ScratchFolder folder;
  std::string text = "rare ";
  for (int i = 0; i < 10; ++i) text += "a b\r\nb\tc ";
  const std::string path = folder.Write("text", text);
  const Attrs attrs = {
      {"filename", path}, {"batch_size", 7}, {"window_size", 1}, {"subsample", 0.0}};
  for (const char* op : {"Skipgram", "SkipgramWord2vec"}) {
    const GraphBuilder graph;
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph.AddOp(op, {}, attrs).graph(),
                                                                {.readable_paths = {path}}));
    // It is 3,000 pairs ahead, as TensorFlow's is: 1,502 words, of two sentences of 1,000.
    EXPECT_THAT(
        Drain(PlanOf(session, graph.FindOperation(op).outputs()), 1),
        ElementsAre(
            R"(["UNK" "b" "a" "c"] [1 20 10 10] 41 48 1502 [0 2 2 1 1 1 1] [2 0 1 2 1 1 3])"));
    EXPECT_THAT(Evaluate(graph.FindOutput(op)), FailsWith("--allow-read"));
  }
}

TEST(AliasTable, DrawsInProportionToTheWeights) {
  for (const std::vector<double>& weights :
       {std::vector<double>{1, 0, 9, 2, 0.5, 7, 3.25, 3.25}, {5, 4, 4, 1}, {2}}) {
    const internal::AliasTable table(weights);
    constexpr uint64_t kSteps = 1 << 10;
    std::vector<double> shares(weights.size());
    for (uint64_t column = 0; column < weights.size(); ++column) {
      const uint64_t middle = (((2 * column) + 1) << 31U) / weights.size();
      for (uint64_t i = 0; i < kSteps; ++i) shares[table.Draw((middle << 32U) | (i << 22U))] += 1;
    }
    const double per_draw =
        std::reduce(weights.begin(), weights.end()) / static_cast<double>(kSteps * weights.size());
    for (size_t i = 0; i < weights.size(); ++i)
      EXPECT_NEAR(shares[i] * per_draw, weights[i], 0.02) << i;
  }
}

class NegTrain : public ::testing::Test {
 protected:
  static constexpr int kWords = 8;
  static constexpr int kSize = 37;  // No multiple of a vector.
  static constexpr float kRate = 0.1F;

  // Both tables after one call.
  absl::StatusOr<std::vector<Tensor>> Train(const std::vector<int32_t>& inputs,
                                            const std::vector<int32_t>& labels,
                                            const std::vector<int64_t>& counts,
                                            int negatives) const {
    const GraphBuilder graph;
    const Output in = Variable(graph, Const(graph, w_in));
    const Output out = Variable(graph, Const(graph, w_out));
    graph.AddInitializer(AddOp("NegTrainWord2vec",
                               {in, out, IntVector(inputs), IntVector(labels), kRate},
                               {{"vocab_count", counts}, {"num_negative_samples", negatives}}));
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
    return session.Run({}, {in, out});
  }

  // Adds a step of logistic regression, from the values before any, to what is expected.
  void Expect(int input, int target, float label, float times = 1) {
    const auto x = w_in.values<float>().subspan(input * kSize, kSize);
    const auto y = w_out.values<float>().subspan(target * kSize, kSize);
    const float score = std::inner_product(x.begin(), x.end(), y.begin(), 0.0F);
    const float step = times * kRate * (label - (1 / (1 + std::exp(-score))));
    for (int i = 0; i < kSize; ++i) {
      expected_in.mutable_values<float>()[(input * kSize) + i] += step * y[i];
      expected_out.mutable_values<float>()[(target * kSize) + i] += step * x[i];
    }
  }
  auto AsExpected() const {
    const Tolerance tolerance = {.relative = 1e-4, .absolute = 1e-5};
    return IsOkAndHolds(
        ElementsAre(TensorNear(expected_in, tolerance), TensorNear(expected_out, tolerance)));
  }

  Tensor w_in = Random<float>({kWords, kSize});
  Tensor w_out = Random<float>({kWords, kSize});
  Tensor expected_in = w_in;
  Tensor expected_out = w_out;
};

TEST_F(NegTrain, MovesEachPairTogetherAndItsWordFromAsManyNegativesAsAsked) {
  const std::vector<int32_t> inputs = {0, 0, 0, 1, 2, 2, 0};
  const std::vector<int32_t> labels = {1, 2, 1, 7, 3, 7, 4};
  // Only word 7 can be a negative, and it is none for a pair whose label it is.
  for (size_t i = 0; i < inputs.size(); ++i) {
    Expect(inputs[i], labels[i], 1);
    if (labels[i] != 7) Expect(inputs[i], 7, 0, /*times=*/3);
  }
  EXPECT_THAT(Train(inputs, labels, {0, 0, 0, 0, 0, 0, 0, 5}, 3), AsExpected());
}

TEST_F(NegTrain, TakesEachPairOfABatchOfSeveralBlocks) {
  const std::vector<int32_t> words = {0, 1, 2, 3, 4, 5, 6, 7};
  for (const int32_t word : words) Expect(word, word, 1);
  EXPECT_THAT(Train(words, words, std::vector<int64_t>(kWords, 1), 0), AsExpected());
}

TEST_F(NegTrain, RefusesWordsThatHaveNoRow) {
  EXPECT_THAT(Train({0}, {8}, std::vector<int64_t>(kWords, 1), 1), FailsWith("labels has word 8"));
  EXPECT_THAT(Train({0}, {0}, {1, 1}, 1), FailsWith("a row for each vocab_count"));
}

}  // namespace
}  // namespace sluice::testing
