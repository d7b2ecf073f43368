#include <cmath>
#include <map>

#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

TEST(EditDistance, TakesAMissingSequenceForAnEmptyOne) {
  const std::vector<Tensor> inputs = {
      Pairs({0, 0, 0, 1, 0, 2, 1, 0}),       Texts({"c", "a", "t", "x"}),      Longs({2, 3}),
      Pairs({0, 0, 0, 1, 0, 2, 0, 3, 2, 0}), Texts({"a", "t", "o", "m", "y"}), Longs({4, 4})};
  EXPECT_THAT(RunOp("EditDistance", inputs, {{"normalize", false}}),
              Gives(Floats({4}, {3, 1, 1, 0})));
  EXPECT_THAT(RunOp("EditDistance", inputs), Gives(Floats({4}, {0.75, INFINITY, 1, 0})));
}

constexpr int kFrames = 4;
constexpr int kClasses = 3;

// The probability of each list of labels, from all paths through scores [kFrames, 1, kClasses].
std::map<std::vector<int32_t>, double> ChancesOfAllLabels(const Tensor& scores, int blank) {
  const Tensor softmax = RunOp("Softmax", {scores}).value();
  std::map<std::vector<int32_t>, double> chances;
  for (int path = 0; path < std::pow(kClasses, kFrames); ++path) {
    std::vector<int32_t> labels;
    double chance = 1;
    for (int time = 0, rest = path, previous = blank; time < kFrames; ++time, rest /= kClasses) {
      const int label = rest % kClasses;
      chance *= softmax.values<double>()[(time * kClasses) + label];
      if (std::exchange(previous, label) != label && label != blank) labels.push_back(label);
    }
    chances[labels] += chance;
  }
  return chances;
}

absl::StatusOr<Tensor> CtcLossOf(const char* op, const Tensor& scores,
                                 const std::vector<int32_t>& labels, const Attrs& attrs = {}) {
  Dims points;
  for (int64_t i = 0; i < std::ssize(labels); ++i) points.insert(points.end(), {0, i});
  return RunOp(op, {scores, Pairs(points), IntVector(labels), IntVector({kFrames})}, attrs);
}

TEST(CtcLoss, SumsAllPathsThatSpellTheLabels) {
  const Tensor scores = Random<double>({kFrames, 1, kClasses});
  for (const auto& [op, blank] : {std::pair{"CTCLoss", kClasses - 1}, {"CTCLossV2", 0}}) {
    for (const auto& [labels, chance] : ChancesOfAllLabels(scores, blank)) {
      EXPECT_THAT(CtcLossOf(op, scores, labels),
                  GivesNear(Tensor::Vector<double>({-std::log(chance)})));
    }
  }
}

TEST(CtcLoss, RefusesOrSkipsLabelsThatCannotFit) {
  const Tensor scores = Random<float>({kFrames, 1, kClasses});
  EXPECT_THAT(CtcLossOf("CTCLoss", scores, {0, 1, 0, 1, 0}),
              FailsWith("5 labels, but only 4 frames"));
  EXPECT_THAT(
      CtcLossOf("CTCLoss", scores, {0, 1, 0, 1, 0}, {{"ignore_longer_outputs_than_inputs", true}}),
      Gives(Floats({1}, {0})));
  EXPECT_THAT(CtcLossOf("CTCLoss", scores, {0, 0, 0}), Gives(Floats({1}, {INFINITY})));
  EXPECT_THAT(CtcLossOf("CTCLoss", scores, {2, 0}), FailsWith("a label follows 2"));
}

TEST(CtcBeamSearch, FindsTheLikeliestLabelsWithAWideBeam) {
  constexpr int kPaths = 5;
  const Tensor scores = Random<double>({kFrames, 1, kClasses}, -2, 2);
  std::map<double, std::vector<int32_t>, std::greater<>> ranked;
  for (const auto& [labels, chance] : ChancesOfAllLabels(scores, kClasses - 1))
    ranked[chance] = labels;
  ASSERT_OK_AND_ASSIGN(
      const auto outputs,
      RunOpForAll("CTCBeamSearchDecoder", {scores, IntVector({kFrames})},
                  {{"beam_width", 50}, {"top_paths", kPaths}, {"merge_repeated", false}}));
  auto expected = ranked.begin();
  for (int path = 0; path < kPaths; ++path, ++expected) {
    EXPECT_THAT(outputs[kPaths + path].Cast(DType::kInt32), Gives(IntVector(expected->second)));
    EXPECT_NEAR(outputs.back().values<double>()[path], std::log(expected->first), 1e-12);
  }
}

TEST(CtcGreedyDecoder, MergesRepeatsUnlessABlankDividesThem) {
  const Tensor scores = Floats({5, 1, 2}, {1, 0, 1, 0, 0, 1, 2, 0, 9, 0});
  EXPECT_THAT(RunOpForAll("CTCGreedyDecoder", {scores, IntVector({4})}, {{"merge_repeated", true}}),
              GivesAll({Pairs({0, 0, 0, 1}), Longs({0, 0}), Longs({1, 2}), Floats({1, 1}, {-5})}));
  EXPECT_THAT(RunOp("CTCGreedyDecoder", {scores, IntVector({6})}),
              FailsWith("sequence_length[0] is 6"));
}

}  // namespace
}  // namespace sluice::testing
