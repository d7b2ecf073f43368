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

TEST(Conv2D, MatchesThePlainSumWithGroupsStridesAndDilations) {
  const Tensor images = Random<double>({2, 21, 13, 4});
  const Tensor filter = Random<double>({3, 2, 2, 6});
  const Tensor expected = Tabulate({2, 11, 11, 6}, [&](const Dims& out) {
    double sum = 0;
    ForEachPosition({3, 2, 2}, [&](const Dims& k) {
      const Dim y = (out[1] * 2) + k[0] - 1;
      const Dim x = out[2] + (k[1] * 3);
      if (y < 0 || y >= 21 || x >= 13) return;
      sum += At(images, {out[0], y, x, (out[3] / 3 * 2) + k[2]}) *
             At(filter, {k[0], k[1], k[2], out[3]});
    });
    return sum;
  });
  using List = std::vector<int64_t>;
  EXPECT_THAT(RunOp("Conv2D", {images, filter},
                    {{"strides", List{1, 2, 1, 1}},
                     {"dilations", List{1, 1, 3, 1}},
                     {"padding", "EXPLICIT"},
                     {"explicit_paddings", List{0, 0, 1, 1, 0, 1, 0, 0}}}),
              GivesNear(expected, {1e-12, 1e-12}));
}

TEST(Conv2D, PadsMoreAfterThanBeforeInNchw) {
  EXPECT_THAT(
      RunOp("Conv2D", {Floats({1, 1, 1, 3}, {1, 2, 3}), Floats({1, 2, 1, 2}, {1, 0, 10, 1})},
            {{"strides", std::vector<int64_t>{1, 1, 1, 1}},
             {"padding", "SAME"},
             {"data_format", "NCHW"}}),
      Gives(Floats({1, 2, 1, 3}, {21, 32, 3, 2, 3, 0})));
}

}  // namespace
}  // namespace sluice::testing
