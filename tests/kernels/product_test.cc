// Blocked, packed and fused products. Whole numbers make every order of summing exact.
#include <cmath>

#include "storage/blocks/format.h"
#include "tests/kernels/sliding.h"

namespace sluice::testing {
namespace {

// The weights and the bias are constants, as the optimiser leaves them.
absl::StatusOr<Tensor> RunWithConstantWeights(const std::string& op, std::vector<Tensor> inputs,
                                              const Attrs& attrs, int threads = 1) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, inputs[0].dtype());
  std::vector<Operand> operands(inputs.begin(), inputs.end());
  operands[0] = x;
  const Output y = graph.AddOp(op, operands, attrs).output();
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph, {.threads = threads}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, session.Run({{x, inputs[0]}}, {y}));
  return results.front();
}

Tensor PlainProduct(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b) {
  const Dim rows = a.dim(transpose_a ? 1 : 0);
  const Dim depth = a.dim(transpose_a ? 0 : 1);
  const Dim columns = b.dim(transpose_b ? 0 : 1);
  const double* const x = a.values<double>().data();
  const double* const y = b.values<double>().data();
  return Tabulate({rows, columns}, [&](const Dims& at) {
    const Dim i = at[0];
    const Dim j = at[1];
    double sum = 0;
    for (Dim k = 0; k < depth; ++k) {
      sum += x[transpose_a ? (k * rows) + i : (i * depth) + k] *
             y[transpose_b ? (j * depth) + k : (k * columns) + j];
    }
    return sum;
  });
}

// Adds what a fused op takes to `inputs` and `attrs`, and returns what it should then give.
Tensor Fuse(Dice& dice, const Tensor& product, int channel_axis, std::vector<Tensor>& inputs,
            Attrs& attrs) {
  const std::string activation = std::array{"Identity", "Relu", "Relu6"}[dice.Between(0, 2)];
  const Tensor bias = Whole({product.dim(channel_axis)});
  const bool has_addend = dice.Flip();
  const Tensor addend = has_addend ? Whole(product.shape()) : Tensor::Scalar(0.0);
  const DType dtype = product.dtype();
  inputs.push_back(As(dtype, bias));
  if (has_addend) inputs.push_back(As(dtype, addend));
  attrs.Set("activation", activation);
  attrs.Set("num_addends", has_addend ? 1 : 0);
  const Tensor sums = As(DType::kDouble, product);
  return As(dtype, Tabulate(product.shape(), [&](const Dims& i) {
              const double sum = At(sums, i) + At(bias, {i[channel_axis]}) + At(addend, i);
              if (activation == "Identity") return sum;
              return std::clamp(sum, 0.0, activation == "Relu6" ? 6.0 : HUGE_VAL);
            }));
}

TEST(Product, IsRightAcrossTheEdgesOfTilesPanelsAndBlocks) {
  for (int seed = 0; seed < 72; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto size = [&](int axis, Dim large) {
      const Dim any = seed % 4 == axis ? dice.Between(large / 2, large) : dice.Between(0, 70);
      return dice.Between(0, 3) == 0 ? any / 16 * 16 : any;
    };
    const bool is_one_row = seed >= 48;  // It takes several panels at once.
    const Dim few_rows = dice.Between(1, is_one_row ? 1 : 6);
    const Dim rows = is_one_row || seed % 8 == 3 ? few_rows : size(0, 420);
    const Dim depth = size(1, 1200);
    const Dim columns = size(2, 600) + (is_one_row ? 128 : 0);
    const bool ta = dice.Flip();
    const bool tb = dice.Flip();
    const Tensor a = Whole(ta ? Shape{depth, rows} : Shape{rows, depth});
    const Tensor b = Whole(tb ? Shape{columns, depth} : Shape{depth, columns});
    const DType dtype = std::array{DType::kFloat, DType::kDouble, DType::kInt64}[seed % 3];
    const Tensor product = As(dtype, PlainProduct(a, b, ta, tb));
    std::vector<Tensor> inputs = {As(dtype, a), As(dtype, b)};
    Attrs attrs = {{"transpose_a", ta}, {"transpose_b", tb}};
    EXPECT_THAT(RunOp("MatMul", inputs, attrs), Gives(product));
    EXPECT_THAT(RunWithConstantWeights("MatMul", inputs, attrs), Gives(product));
    if (!IsFloating(dtype)) continue;
    const Tensor fused = Fuse(dice, product, 1, inputs, attrs);
    EXPECT_THAT(RunOp("_BiasedMatMul", inputs, attrs), Gives(fused));
    EXPECT_THAT(RunWithConstantWeights("_BiasedMatMul", inputs, attrs), Gives(fused));
  }
}

TEST(Product, IsRightForATransposedFactorWhoseRowsClashInTheCache) {
  const Tensor a = Whole({21, 512});
  const Tensor b = Whole({21, 130});
  EXPECT_THAT(RunOp("MatMul", {a, b}, {{"transpose_a", true}}),
              Gives(PlainProduct(a, b, true, false)));
}

TEST(Product, GivesEqualBitsPackedOrNotOnAnyNumberOfThreads) {
  const std::vector<Tensor> inputs = {Random<float>({200, 700}), Random<float>({700, 300})};
  ASSERT_OK_AND_ASSIGN(const Tensor alone, RunOp("MatMul", inputs, {}, {.threads = 1}));
  EXPECT_THAT(RunOp("MatMul", inputs, {}, {.threads = 3}), Gives(alone));
  EXPECT_THAT(RunWithConstantWeights("MatMul", inputs, {}, /*threads=*/2), Gives(alone));
}

TEST(Product, ReadsConstantWeightsThatAreNarrowFloats) {
  for (const DType dtype : {DType::kHalf, DType::kBFloat16}) {
    for (const bool tb : {false, true}) {
      const Tensor a = Whole({tb ? 7 : 1, 600});
      const Tensor b = Whole(tb ? Shape{70, 600} : Shape{600, 70});
      EXPECT_THAT(
          RunWithConstantWeights("MatMul", {As(dtype, a), As(dtype, b)}, {{"transpose_b", tb}}),
          Gives(As(dtype, PlainProduct(a, b, false, tb))));
    }
  }
}

// Gives the blocks of [columns, depth] random weights, and the values that they stand for.
std::pair<Tensor, Tensor> WeightsInBlocks(const internal::BlockFormat& format, Dim columns,
                                          Dim depth) {
  const Attrs attrs = {{"format", format.name}};
  const Dim padded = (depth + format.values - 1) / format.values * format.values;
  const Tensor blocks = RunOp("BlockQuantize", {Random<float>({columns, padded})}, attrs).value();
  const Tensor values = RunOp("BlockDequantize", {blocks}, attrs).value();
  return {blocks, As(DType::kDouble,
                     RunOp("Slice", {values, Longs({0, 0}), Longs({columns, depth})}).value())};
}

TEST(Product, WithWeightsInBlocksIsThatWithTheirValues) {
  for (int seed = 0; seed < 18; ++seed) {
    Dice dice(seed);
    const char* const name = std::array{"q4_0", "q8_0", "q8_0", "q6_K", "q8_0", "q8_0"}[seed % 6];
    SCOPED_TRACE(absl::StrCat(name, ", seed ", seed));
    const Dim depth = dice.Between(2, seed < 6 ? 1100 : 100);
    const auto [blocks, values] =
        WeightsInBlocks(*internal::FindBlockFormat(name), dice.Between(1, 80), depth);
    // Whole numbers that span 254 are not rounded when they become bytes.
    Tensor a = As(DType::kFloat, Random<int32_t>({dice.Between(1, 20), depth}, -100, 155));
    for (Dim row = 0; row < a.dim(0); ++row) {
      std::ranges::copy(std::array{-100.0F, 154.0F}, &a.mutable_values<float>()[row * depth]);
    }
    const Tensor product =
        As(DType::kFloat, PlainProduct(As(DType::kDouble, a), values, false, true));
    std::vector<Tensor> inputs = {a, blocks};
    Attrs attrs = {{"format", name}};
    const Tolerance rounding = {.absolute = 0.01};  // The sums are in the thousands.
    EXPECT_THAT(RunOp("BlockMatMul", inputs, attrs), GivesNear(product, rounding));
    const Tensor fused = Fuse(dice, product, 1, inputs, attrs);
    EXPECT_THAT(RunWithConstantWeights("_BiasedBlockMatMul", inputs, attrs, /*threads=*/2),
                GivesNear(fused, rounding));
  }
}

TEST(Product, OfBytesKeepsARowOfZerosAndDoesNotHideNan) {
  const auto [blocks, values] = WeightsInBlocks(*internal::FindBlockFormat("q8_0"), 1, 2);
  EXPECT_THAT(RunOp("BlockMatMul", {Floats({2, 2}, {0, 0, 1, NAN}), blocks}, {{"format", "q8_0"}}),
              Gives(Floats({2, 1}, {0, NAN})));
}

TEST(Product, PassesNanThroughItsActivation) {
  EXPECT_THAT(
      RunOp("_BiasedMatMul", {Floats({2, 1}, {NAN, 9}), Floats({1, 1}, {1}), Floats({1}, {0})},
            {{"activation", "Relu6"}, {"num_addends", 0}}),
      Gives(Floats({2, 1}, {NAN, 6})));
}

TEST(Product, ChecksItsBiasAndAddend) {
  const Tensor square = Random<float>({2, 2});
  EXPECT_THAT(RunOp("_BiasedMatMul", {square, square, Random<float>({3})}, {{"num_addends", 0}}),
              FailsWith("bias has shape [3]"));
  EXPECT_THAT(RunOp("_BiasedMatMul", {square, square, Random<float>({2}), Random<float>({2, 1})},
                    {{"num_addends", 1}}),
              FailsWith("like the product"));
}

TEST(Product, FusedIntoAConvolutionEqualsItsSteps) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::string op = seed % 2 == 0 ? "Conv2D" : "DepthwiseConv2dNative";
    const Sliding sliding(dice, 2, /*is_dilated=*/true, /*may_pad_explicitly=*/true);
    const Dim groups = op == "Conv2D" ? dice.Between(1, 2) : 1;
    const Dim ins = dice.Between(1, 150);
    const Dim outs = groups * dice.Between(1, op == "Conv2D" ? 80 : 2);
    std::vector<Tensor> inputs = {
        As(DType::kFloat, Whole(sliding.Input(groups * ins))),
        As(DType::kFloat, Whole({sliding.window()[0], sliding.window()[1], ins, outs}))};
    Attrs attrs = sliding.ConvolutionAttrs();
    ASSERT_OK_AND_ASSIGN(const Tensor product, RunOp(op, inputs, attrs));
    const int channel_axis = attrs.get<std::string>("data_format") == "NCHW" ? 1 : 3;
    const Tensor fused = Fuse(dice, product, channel_axis, inputs, attrs);
    EXPECT_THAT(RunWithConstantWeights("_Biased" + op, inputs, attrs), Gives(fused));
  }
}

// Images and a filter, of sizes for which the method is chosen.
std::vector<Tensor> InputsForWinograd(Dice& dice) {
  const Dim ins = dice.Between(32, 50);
  return {Random<float>({dice.Between(1, 3), dice.Between(15, 21), dice.Between(15, 21), ins}),
          Random<float>({3, 3, ins, dice.Between(32, 90)}, -0.2, 0.2)};
}

TEST(Product, ByWinogradsMethodIsNearThePlainSum) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    std::vector<Tensor> inputs = InputsForWinograd(dice);
    Attrs attrs = {{"strides", List{1, 1, 1, 1}}, {"padding", dice.Flip() ? "SAME" : "VALID"}};
    ASSERT_OK_AND_ASSIGN(const Tensor product, RunOp("Conv2D", inputs, attrs));
    const Tensor fused = Fuse(dice, product, 3, inputs, attrs);
    ASSERT_OK_AND_ASSIGN(const Tensor alone,
                         RunWithConstantWeights("_BiasedConv2D", inputs, attrs));
    EXPECT_THAT(alone, TensorNear(fused, {.absolute = 5e-5}));
    EXPECT_THAT(RunWithConstantWeights("_BiasedConv2D", inputs, attrs, /*threads=*/3),
                Gives(alone));
  }
}

TEST(Product, ByWinogradsMethodKeepsAnOutlierWithinItsWindows) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    std::vector<Tensor> inputs = InputsForWinograd(dice);
    const absl::Span<float> pixels = inputs[0].mutable_values<float>();
    pixels[dice.Between(0, std::ssize(pixels) - 1)] =
        std::array{NAN, INFINITY, -3e38F, 1e15F, 1e7F, -1e4F}[seed % 6];
    Attrs attrs = {{"strides", List{1, 1, 1, 1}}, {"padding", dice.Flip() ? "SAME" : "VALID"}};
    ASSERT_OK_AND_ASSIGN(const Tensor product, RunOp("Conv2D", inputs, attrs));
    const Tensor fused = Fuse(dice, product, 3, inputs, attrs);
    EXPECT_THAT(RunWithConstantWeights("_BiasedConv2D", inputs, attrs),
                GivesNear(fused, {.absolute = 5e-5}));
  }
}

TEST(Product, ByWinogradsMethodGivesTheGradientOfAFilter) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Shape filter = {3, 3, dice.Between(32, 40), dice.Between(32, 70)};
    Tensor x = Random<float>({dice.Between(4, 8), 16, dice.Between(15, 20), filter.dim(2)});
    if (seed >= 4)
      x.mutable_values<float>()[dice.Between(0, x.size() - 1)] =
          std::array{NAN, INFINITY, 1e7F, -1e4F}[seed - 4];
    const std::vector<Tensor> inputs = {
        x, SizesOf(filter), Random<float>({x.dim(0), x.dim(1), x.dim(2), filter.dim(3)})};
    const Attrs attrs = {{"strides", List{1, 1, 1, 1}}, {"padding", "SAME"}};
    ASSERT_OK_AND_ASSIGN(const Tensor plain, RunOp("Conv2DBackpropFilter", inputs, attrs));
    ASSERT_OK_AND_ASSIGN(const Tensor tiled,
                         RunOp("_TiledConv2DBackpropFilter", inputs, attrs, {.threads = 1}));
    // Each is a sum of some two thousand terms.
    EXPECT_THAT(tiled, TensorNear(plain, {.relative = 1e-5, .absolute = 5e-4}));
    EXPECT_THAT(RunOp("_TiledConv2DBackpropFilter", inputs, attrs, {.threads = 3}), Gives(tiled));
  }
}

TEST(Transpose, IsRightAcrossTheEdgesOfItsTiles) {
  const Tensor x = Whole({2, 70, 3, 37});
  for (const Dims& order : {Dims{0, 3, 1, 2}, {3, 2, 0, 1}, {2, 3, 1, 0}, {1, 0, 3, 2}}) {
    Dims dims;
    for (const Dim axis : order) dims.push_back(x.dim(static_cast<int>(axis)));
    const Tensor expected = Tabulate(Shape(dims), [&](const Dims& i) {
      Dims source(4);
      for (int axis = 0; axis < 4; ++axis) source[order[axis]] = i[axis];
      return At(x, source);
    });
    for (const DType dtype : {DType::kFloat, DType::kInt64}) {
      EXPECT_THAT(RunOp("Transpose", {As(dtype, x), Longs(order)}), Gives(As(dtype, expected)));
    }
  }
}

TEST(Pad, ZerosTheMarginsOfATensorThatThreadsShare) {
  for (const Dim channels : {1, 3}) {
    const Tensor x = Random<float>({400, 350, channels}, 1, 2);
    const Tensor margins = Ints({3, 2}, {1, 2, 0, 0, 2, 1});
    ASSERT_OK_AND_ASSIGN(const Tensor filled, RunOp("PadV2", {x, margins, Tensor::Scalar(0.0F)}));
    EXPECT_THAT(RunOp("Pad", {x, margins}, {}, {.threads = 2}), Gives(filled));
  }
}

}  // namespace
}  // namespace sluice::testing
