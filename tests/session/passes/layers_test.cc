// Passes that find a whole layer, in the forms that people and libraries write it.
#include <cmath>
#include <numbers>

#include "tests/session/passes/fixture.h"

namespace sluice::testing {
namespace {

using List = std::vector<int64_t>;

Output Make(const char* op, absl::Span<const Operand> inputs, Attrs attrs = {}) {
  return AddOp(op, inputs, std::move(attrs)).output();
}

Output MeanOfRows(const Output& x) { return Mean(x, -1, {.keep_dims = true}); }

// The same rows, but only a run can tell how many.
Output OfUnknownBatch(const Output& x) {
  const Output is_kept = Less(Max(x, {1, 2, 3}), 2);
  return Gather(x, Reshape(Make("Where", {is_kept}), {-1}));
}

TEST_F(Passes, FindAnActivationHoweverItIsBracketed) {
  const Output x = Fed({3, 20});
  constexpr double kRoot = std::numbers::sqrt2;
  const double slope = std::sqrt(2 / std::numbers::pi);
  EXPECT_THAT(OpsRunFor(0.5 * x * (1 + Erf(x / kRoot))), ElementsAre("GeluErf"));
  EXPECT_THAT(OpsRunFor(x * (Make("Erfc", {-x * (1 / kRoot)}) / 2)), ElementsAre("GeluErf"));
  EXPECT_THAT(OpsRunFor(0.5 * x * (1 + Tanh(slope * (x + (0.044715 * Pow(x, 3)))))),
              ElementsAre("Gelu"));
  EXPECT_THAT(OpsRunFor(Sigmoid(x) * x), ElementsAre("Silu"));
  EXPECT_THAT(OpsRunFor(0.5 * x * (1 + Erf(x / 1.41))), ElementsAre("_FusedElementwise"));
}

TEST_F(Passes, FindANormHoweverItIsBracketed) {
  for (const Dim rows : {1, 5}) {
    const Output x = Fed({rows, 40});
    const Output gain = Weights({40});
    const Output offset = Weights({40});
    const Output mean = MeanOfRows(x);
    const Output scale =
        Rsqrt(MeanOfRows(Make("SquaredDifference", {x, StopGradient(mean)})) + 1e-3) * gain;
    const Output centred = x - mean;
    const Output normal = centred * Rsqrt(1e-5 + MeanOfRows(Square(centred)));
    for (const Output& y :
         {(x * scale) + (offset - (mean * scale)), (normal * gain) + offset, normal}) {
      EXPECT_THAT(OpsRunFor(y), ElementsAre("_LayerNormMulAdd"));
    }
    EXPECT_THAT(OpsRunFor(gain * x * Rsqrt(MeanOfRows(Square(x)) + 1e-6)),
                ElementsAre("RmsNormMulAdd"));
    EXPECT_THAT(OpsRunFor((x + mean) * scale), Contains("Mean"));
  }
}

TEST_F(Passes, FindAttentionInEinsumsWithAMask) {
  const Output query = Fed({2, 53, 3, 20});
  const Output key = Fed({2, 70, 3, 20});
  const Output value = Fed({2, 70, 3, 66});
  const Output scores = Einsum("aecd,abcd->acbe", {key, query});
  const auto mixed = [&](const Output& shares) {
    return Einsum("acbe,aecd->abcd", {shares, value});
  };
  EXPECT_THAT(OpsRunFor(mixed(Softmax(scores))), ElementsAre("_Attention"));

  const Output mask = Const(graph, Evaluate(Greater(Weights({2, 1, 53, 70}), 0)).value());
  const Output shares = Softmax(Make("SelectV2", {mask, scores * 0.2, -1e9}));
  EXPECT_THAT(OpsRunFor(mixed(shares)), ElementsAre("_Attention"));
  EXPECT_THAT(OpsRunFor(mixed(Make("SelectV2", {mask, shares, 0}))), ElementsAre("_Attention"));
  EXPECT_THAT(OpsRunFor(mixed(shares) * Max(shares)), Contains("Softmax"));
}

TEST_F(Passes, FindAttentionInBatchProductsBetweenTransposes) {
  const auto swapped = [](const Output& x) { return Transpose(x, {0, 2, 1, 3}); };
  const Output query = swapped(Fed({2, 7, 3, 8}));
  const Output scores = BatchMatMul(query, swapped(Fed({2, 9, 3, 8})), {.transpose_b = true});
  const Output shares = Softmax((scores / 3) + Fed({2, 1, 1, 9}));
  EXPECT_THAT(OpsRunFor(swapped(BatchMatMul(shares, Fed({2, 3, 9, 5})))),
              ElementsAre("_Attention"));
  EXPECT_THAT(OpsRunFor(BatchMatMul(shares, Fed({2, 1, 9, 5}))), Contains("Softmax"));
  EXPECT_THAT(OpsRunFor(BatchMatMul(shares, OfUnknownBatch(Fed({1, 3, 9, 5})))),
              Contains("Softmax"));
}

TEST_F(Passes, TakeASeparableBlockAFewLinesAtATime) {
  const auto convolved = [&](const char* op, const Output& x, const Shape& filter, Dim stride = 1) {
    const Output y = Make(op, {x, Weights(filter) * 0.2},
                          {{"strides", List{1, stride, stride, 1}}, {"padding", "SAME"}});
    return BiasAdd(y, Weights({y.shape().dim(3)}));
  };
  const auto separable = [&](const Output& wide, Dim side, Dim stride) {
    const Output spread = convolved("DepthwiseConv2dNative", wide, {side, side, 70, 1}, stride);
    return convolved("Conv2D", Make("Relu6", {spread * Weights({70})}), {1, 1, 70, 5});
  };
  const Output x = Fed({2, 61, 21, 5});
  const Output wide = Relu(convolved("Conv2D", x, {1, 1, 5, 70}));
  EXPECT_THAT(OpsRunFor(separable(wide, 3, 1) + x), ElementsAre("_SeparableConv2D"));
  EXPECT_THAT(OpsRunFor(separable(wide, 5, 2)), ElementsAre("_SeparableConv2D"));
  EXPECT_THAT(OpsRunFor(separable(Fed({2, 61, 21, 70}), 5, 1)), ElementsAre("_SeparableConv2D"));
  EXPECT_THAT(OpsRunFor(separable(wide, 2, 1)), Contains("_BiasedDepthwiseConv2dNative"));
}

TEST_F(Passes, MakeAConvolutionOfTheGradientOfItsInput) {
  for (const char* padding : {"SAME", "VALID"}) {
    const Dim side = padding == std::string("SAME") ? 16 : 14;
    const Output gradient =
        Make("Conv2DBackpropInput",
             {IntVector({4, 16, 16, 32}), Fed({3, 3, 32, 40}) * 0.02, Fed({4, side, side, 40})},
             {{"strides", List{1, 1, 1, 1}}, {"padding", padding}});
    EXPECT_THAT(OpsRunFor(gradient), Contains("_BiasedConv2D"));
  }
  const Output misfit =
      Make("Conv2DBackpropInput",
           {IntVector({4, 16, 16, 32}), Fed({3, 3, 32, 40}), OfUnknownBatch(Fed({3, 16, 16, 40}))},
           {{"strides", List{1, 1, 1, 1}}, {"padding", "SAME"}});
  EXPECT_THAT(Compile(misfit).Run(feeds), FailsWith("out_backprop"));
}

TEST_F(Passes, MakeOneProductOfASumOverABatchOfThem) {
  const Output products = BatchMatMul(Fed({3, 4, 5}), Fed({3, 4, 6}), {.transpose_a = true});
  EXPECT_THAT(OpsRunFor(Sum(products, 0)), ElementsAre("Reshape", "Reshape", "MatMul"));
}

}  // namespace
}  // namespace sluice::testing
