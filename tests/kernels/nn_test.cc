#include <cmath>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

TEST(BiasAdd, AddsAlongAxisOneInNchw) {
  EXPECT_THAT(RunOp("BiasAdd", {Floats({1, 2, 2}, {1, 2, 3, 4}), Floats({2}, {10, 20})},
                    {{"data_format", "NCHW"}}),
              Gives(Floats({1, 2, 2}, {11, 12, 23, 24})));
}

TEST(BiasAdd, RejectsABiasOfTheWrongLength) {
  EXPECT_THAT(RunOp("BiasAdd", {Random<float>({32, 128}), Random<float>({10})}),
              StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("bias has 10 elements")));
}

TEST(Softmax, MatchesItsDefinition) {
  const Tensor x = Random<double>({3, 37}, -5, 5);
  const auto log_softmax = [&](const Dims& i) {
    double sum = 0;
    for (Dim k = 0; k < x.dim(1); ++k) sum += std::exp(At(x, {i[0], k}));
    return At(x, i) - std::log(sum);
  };
  const Tensor softmax =
      Tabulate(x.shape(), [&](const Dims& i) { return std::exp(log_softmax(i)); });
  for (const DType dtype : {DType::kFloat, DType::kDouble}) {
    EXPECT_THAT(RunOp("LogSoftmax", {As(dtype, x)}),
                GivesNear(As(dtype, Tabulate(x.shape(), log_softmax))));
    EXPECT_THAT(RunOp("Softmax", {As(dtype, x)}), GivesNear(As(dtype, softmax)));
  }
}

TEST(Softmax, SurvivesHugeAndMaskedLogits) {
  EXPECT_THAT(RunOp("Softmax", {Floats({4}, {1e30, 1e30, 0, -INFINITY})}),
              Gives(Floats({4}, {0.5, 0.5, 0, 0})));
}

TEST(SoftmaxCrossEntropy, HasEqualDenseAndSparseForms) {
  const Tensor logits = Floats({2, 2}, {0, 0, std::log(3.0F), 0});
  const auto expected =
      IsOkAndHolds(ElementsAre(TensorNear<float>({2}, {std::log(2.0F), std::log(4.0F)}),
                               TensorNear<float>({2, 2}, {0.5, -0.5, 0.75, -0.75})));
  EXPECT_THAT(RunOpForAll("SoftmaxCrossEntropyWithLogits", {logits, Floats({1, 2}, {0, 1})}),
              expected);
  EXPECT_THAT(RunOpForAll("SparseSoftmaxCrossEntropyWithLogits", {logits, IntVector({1, 1})}),
              expected);
  EXPECT_THAT(RunOp("SparseSoftmaxCrossEntropyWithLogits", {logits, IntVector({1, 2})}),
              FailsWith("labels[1] is 2"));
}

TEST(FusedBatchNorm, UsesTheBatchWhileTrainingAndMovesTheAverages) {
  const std::vector<Tensor> inputs = {Floats({1, 2, 1, 2}, {1, 3, 0, 8}), Floats({2}, {1, 2}),
                                      Floats({2}, {0, 10}), Floats({2}, {4, 0}),
                                      Floats({2}, {4, 16})};
  const auto run = [&](bool is_training) {
    return RunOpForAll("FusedBatchNorm", inputs,
                       {{"data_format", "NCHW"},
                        {"epsilon", 0.0},
                        {"exponential_avg_factor", 0.25},
                        {"is_training", is_training}});
  };
  EXPECT_THAT(run(true), IsOkAndHolds(ElementsAre(
                             TensorEq<float>({1, 2, 1, 2}, {-1, 1, 8, 12}),
                             TensorEq<float>({2}, {3.5, 1}), TensorEq<float>({2}, {3.5, 20}),
                             TensorEq<float>({2}, {2, 4}), TensorEq<float>({2}, {1, 16}))));
  EXPECT_THAT(run(false),
              IsOkAndHolds(ElementsAre(TensorEq<float>({1, 2, 1, 2}, {-1.5, -0.5, 10, 14}),
                                       TensorEq(inputs[3]), TensorEq(inputs[4]),
                                       TensorEq(inputs[3]), TensorEq(inputs[4]))));
}

TEST(FusedBatchNorm, KeepsTheVarianceOfValuesFarFromZero) {
  const Tensor x =
      As(DType::kFloat,
         Tabulate({4, 30, 30, 1}, [](const Dims& i) { return i[2] % 2 == 0 ? 9999 : 10001; }));
  const Tensor one = Floats({1}, {1});
  const Tensor none = Floats({0}, {});
  ASSERT_OK_AND_ASSIGN(const auto outputs,
                       RunOpForAll("FusedBatchNormV3", {x, one, one, none, none}));
  EXPECT_THAT(outputs[4], TensorNear(one));
}

TEST(BatchNormWithGlobalNormalization, ScalesOnlyIfAsked) {
  const auto run = [](bool is_scaled) {
    return RunOp("BatchNormWithGlobalNormalization",
                 {Floats({1, 1, 2, 1}, {3, 7}), Floats({1}, {1}), Floats({1}, {3}),
                  Floats({1}, {100}), Floats({1}, {10})},
                 {{"variance_epsilon", 1.0}, {"scale_after_normalization", is_scaled}});
  };
  EXPECT_THAT(run(true), Gives(Floats({1, 1, 2, 1}, {110, 130})));
  EXPECT_THAT(run(false), Gives(Floats({1, 1, 2, 1}, {101, 103})));
}

TEST(Lrn, MatchesItsDefinition) {
  const Tensor x = Random<double>({2, 1, 3, 7}, -3, 3);
  for (const int radius : {0, 2, 1000}) {
    const Tensor expected = Tabulate(x.shape(), [&](const Dims& i) {
      double sum = 0;
      for (Dim k = 0; k < 7; ++k) {
        if (std::abs(k - i[3]) <= radius) sum += std::pow(At(x, {i[0], i[1], i[2], k}), 2);
      }
      return At(x, i) / std::pow(2 + (0.5 * sum), 0.75);
    });
    EXPECT_THAT(RunOp("LRN", {As(DType::kFloat, x)},
                      {{"depth_radius", radius}, {"bias", 2.0}, {"alpha", 0.5}, {"beta", 0.75}}),
                GivesNear(As(DType::kFloat, expected)));
  }
}

}  // namespace
}  // namespace sluice::testing
