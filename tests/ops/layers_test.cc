#include "sluice/layers.h"

#include <cmath>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Inputs = absl::Span<const Output>;

class Layers : public ::testing::Test {
 protected:
  Output Of(const Shape& shape, absl::Span<const float> values) const {
    return Const(graph, Floats(shape, values));
  }
  std::vector<Tensor> Fetch(std::vector<Name> fetches) const {
    return Session::Create(graph).value().Run({}, std::move(fetches)).value();
  }

  const GraphBuilder graph;
};

TEST_F(Layers, DenseMultipliesTheLastAxisByAKernelOfItsOwn) {
  const Output x = Of({1, 2, 2}, {1, 0, 0, 1});
  const Output y = Dense(graph.Named("a"), x, 3, {.seed = 1});
  Dense(graph.Named("b"), x, 3, {.seed = 1});
  const std::vector<Tensor> got = Fetch({Reshape(y, {2, 3}), "a/kernel", "b/kernel"});
  EXPECT_THAT(got[0], TensorEq(got[1]));
  EXPECT_THAT(got[2], Not(TensorEq(got[1])));
}

TEST_F(Layers, TheGradientOfAKernelSumsOverNoEllipsisSinceTensorFlowWouldRefuseIt) {
  const Output y = Dense(graph, Of({1, 1, 2}, {1, 2}), 3);
  const Gradient gradient = AddGradients(y, {graph.FindOutput("dense/kernel")})[0];
  EXPECT_EQ(gradient.values.operation().attrs().get<std::string>("equation"), "ABo,ABi->io");
}

TEST_F(Layers, LayerNormPutsEpsilonWhereItIsTold) {
  const Output x = Of({1, 2}, {1, 7});
  EXPECT_THAT(Evaluate(LayerNorm(graph, x, {.epsilon = 16})),
              GivesNear(Floats({1, 2}, {-0.6, 0.6})));
  EXPECT_THAT(Evaluate(LayerNorm(graph, x, {.epsilon = 1, .epsilon_on_deviation = true})),
              GivesNear(Floats({1, 2}, {-0.75, 0.75})));
}

TEST_F(Layers, DropoutDropsItsShareAndKeepsTheMean) {
  const Output ones = Fill(graph, {4000}, Tensor::Scalar(1.0F));
  const Output dropped = Dropout(ones, 0.75, /*seed=*/1);
  const std::vector<Tensor> got =
      Fetch({Mean(dropped), Max(dropped), Mean(Dropout(ones, Of({}, {0})))});
  EXPECT_NEAR(got[0].scalar<float>(), 1, 0.1);
  EXPECT_EQ(got[1].scalar<float>(), 4);
  EXPECT_EQ(got[2].scalar<float>(), 1);
}

TEST_F(Layers, AttentionIsEachHeadsWeightedMeanOfWhatItMaySee) {
  const Output x = Const(graph, Random<float>({1, 3, 4}));
  const Output key_mask = PaddingMask(Const(graph, IntVector({2})), 3);
  const Output y =
      MultiHeadAttention(graph, x, x, {.heads = 2, .causal = true, .key_mask = key_mask});
  const auto kernel = [&](const std::string& name) {
    return Reshape(graph.FindOutput("attention/" + name + "/kernel"), {4, 4});
  };
  const auto heads = [&](const char* name) {
    return Split(MatMul(Reshape(x, {3, 4}), kernel(name)), 2, 1);
  };
  const Output hidden = Of({3, 3}, {0, -99, -99, 0, 0, -99, 0, 0, -99});
  std::vector<Operand> mixed;
  for (const int h : {0, 1}) {
    const Output scores = MatMul(heads("query")[h], heads("key")[h], {.transpose_b = true});
    mixed.emplace_back(MatMul(Softmax(scores / std::sqrt(2.0) + hidden), heads("value")[h]));
  }
  const std::vector<Tensor> got =
      Fetch({Reshape(y, {3, 4}), MatMul(Concat(mixed, 1), kernel("output"))});
  EXPECT_THAT(got[0], TensorNear(got[1]));
}

TEST_F(Layers, PositionsAreSinesAndCosines) {
  EXPECT_THAT(Evaluate(PositionalEncoding(graph, 2, 4)),
              GivesNear(Floats({2, 4}, {0, 1, 0, 1, std::sin(1.0F), std::cos(1.0F), std::sin(0.01F),
                                        std::cos(0.01F)})));
}

TEST_F(Layers, UpperTriangleStartsAtAnyDiagonal) {
  const Output x = Of({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(Fetch({UpperTriangle(x), UpperTriangle(x, 2), UpperTriangle(x, -1)}),
              ElementsAre(TensorEq<float>({2, 3}, {1, 2, 3, 0, 5, 6}),
                          TensorEq<float>({2, 3}, {0, 0, 3, 0, 0, 0}),
                          TensorEq<float>({2, 3}, {1, 2, 3, 4, 5, 6})));
}

TEST_F(Layers, ConditionsCombine) {
  const Output x = Of({4}, {1, 2, 3, 4});
  const Output inner = LogicalAnd(Greater(x, 1), LessEqual(x, 2));
  EXPECT_THAT(
      Evaluate(LogicalOr(inner, LogicalAnd(GreaterEqual(x, 3), LogicalNot(NotEqual(x, 3))))),
      Gives(Tensor::Vector<bool>({false, true, true, false})));
}

TEST_F(Layers, StandardDeviationHasAGradientOfZeroWhereItIsZero) {
  const Output x = Of({2, 3}, {1, 3, 5, 2, 2, 2});
  const Output deviation = StandardDeviation(x, 1, {.bias_corrected = true});
  EXPECT_THAT(Fetch({deviation, AddGradients(deviation, {x})[0].values}),
              ElementsAre(TensorNear<float>({2}, {2, 0}),
                          TensorNear<float>({2, 3}, {-0.5, 0, 0.5, 0, 0, 0})));
}

TEST_F(Layers, LossesAreMeansOverWhatHasWeight) {
  const Output predictions = Of({3}, {0.5, 3, 100});
  const Output labels = Of({3}, {0, 0, 1});
  const Output weights = Of({3}, {1, 2, 0});
  const auto is = [](double value) {
    return TensorNear(Tensor::Scalar(static_cast<float>(value)));
  };
  EXPECT_THAT(
      Fetch({MeanSquaredError(predictions, labels, weights), MeanAbsoluteError(predictions, labels),
             HuberLoss(predictions, labels, 1, weights), BinaryCrossEntropy(predictions, labels),
             CategoricalCrossEntropy(Of({1, 2, 2}, {0, 0, 50, 0}),
                                     Const(graph, Ints({1, 2}, {1, 0})))}),
      ElementsAre(is(18.25 / 2), is(102.5 / 3), is(5.125 / 2),
                  is((std::log1p(std::exp(0.5)) + std::log1p(std::exp(3))) / 3),
                  is(std::log(2) / 2)));
}

// The model of docs/layers.md.
TEST_F(Layers, ComposeWithTheBatchAndTheTimeLeftOpen) {
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {kUnknownDim, kUnknownDim, 6});
  const Output labels =
      Placeholder(graph.Named("labels"), DType::kFloat, {kUnknownDim, kUnknownDim, 2});
  Output h = LayerNorm(graph, Dense(graph.Named("embedding"), x, 32));
  h = h + Dropout(MultiHeadAttention(graph, h, h, {.heads = 4, .causal = true}), 0.1);
  const Operation train = Minimize(MeanSquaredError(Dense(graph, h, 2), labels), Adam{});
  EXPECT_TRUE(train.is_valid()) << graph.status();
  EXPECT_EQ(h.shape(), (PartialShape{kUnknownDim, kUnknownDim, 32}));
}

TEST(LayerGradients, MatchFiniteDifferences) {
  const auto masked = [](Inputs in) {
    const Output kept = UpperTriangle(Select(Greater(in[0], 0), in[0], in[1]));
    return StandardDeviation(kept + in[1], 1) + HuberLoss(in[0], in[1], 0.5) +
           BinaryCrossEntropy(in[0], in[1]) + MeanSquaredError(in[0], in[1]);
  };
  EXPECT_TRUE(GradientIsCorrect(masked, {Random<double>({2, 3}), Random<double>({2, 3})}));
  const auto attended = [](Inputs in) {
    const GraphBuilder graph = in[0].graph();
    const Output x = LayerNorm(graph, Reshape(in[0], {1, 2, 4}), {.epsilon_on_deviation = true});
    return Dense(graph, MultiHeadAttention(graph, x, x, {.heads = 2, .causal = true, .seed = 1}), 1,
                 {.seed = 1});
  };
  EXPECT_TRUE(GradientIsCorrect(attended, {Random<double>({8})}));
}

TEST(LayerErrors, SayWhatIsWrong) {
  const auto error_of = [](const PartialShape& shape, void (*add)(const Output&)) {
    const GraphBuilder graph;
    add(Placeholder(graph, DType::kFloat, shape));
    return graph.status();
  };
  EXPECT_THAT(error_of({2, -1}, [](const Output& x) { Dense(x.graph(), x, 2); }),
              FailsWith("last axis of known size"));
  EXPECT_THAT(error_of({1, 2, 4},
                       [](const Output& x) { MultiHeadAttention(x.graph(), x, x, {.heads = 3}); }),
              FailsWith("3 heads"));
  EXPECT_THAT(error_of({2}, [](const Output& x) { Dropout(x, 1.0); }), FailsWith("rate is 1"));
  EXPECT_THAT(error_of({2}, [](const Output& x) { MeanSquaredError(ExpandDims(x, 1), x); }),
              FailsWith("labels of shape [2], but needs [2,1]"));
}

}  // namespace
}  // namespace sluice::testing
