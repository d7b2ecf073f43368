#include "tests/kernels/sliding.h"

namespace sluice::testing {
namespace {

struct Family {
  const char* forward;
  const char* backprop_input;
  const char* backprop_filter;
  int rank;
  bool is_depthwise;
};
constexpr Family kConv2D = {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", 2, false};
constexpr Family kConv3D = {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", 3, false};
constexpr Family kDepthwise = {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
                               "DepthwiseConv2dNativeBackpropFilter", 2, true};

struct ChannelGroups {
  Dim count;
  Dim ins;  // Of each.
  Dim outs;
};

// All three ops are sums over the same triples of an input, a weight and an output.
void ExpectPlainSums(const Family& family, const Sliding& sliding, const ChannelGroups& groups,
                     DType dtype) {
  const auto in_filter = [&](Dims window, Dim group, Dim in, Dim out) {
    window.push_back(family.is_depthwise ? group : in);
    window.push_back(family.is_depthwise ? out : (group * groups.outs) + out);
    return window;
  };
  Dims filter_dims = sliding.window();
  filter_dims.push_back(family.is_depthwise ? groups.count : groups.ins);
  filter_dims.push_back(family.is_depthwise ? groups.outs : groups.count * groups.outs);
  const Tensor x = Whole(sliding.Input(groups.count * groups.ins));
  const Tensor w = Whole(Shape(filter_dims));
  const Tensor dy = Whole(sliding.Output(groups.count * groups.outs));
  Sums y(dy.shape());
  Sums dx(x.shape());
  Sums dw(w.shape());
  sliding.ForEachTap([&](Dim image, const Dims& out, const Dims& k, const Dims& in) {
    ForEachPosition({groups.count, groups.ins, groups.outs}, [&](const Dims& i) {
      const Dims at_x = sliding.InOrder(image, in, (i[0] * groups.ins) + i[1]);
      const Dims at_y = sliding.InOrder(image, out, (i[0] * groups.outs) + i[2]);
      const Dims at_w = in_filter(k, i[0], i[1], i[2]);
      y[at_y] += At(x, at_x) * At(w, at_w);
      dx[at_x] += At(dy, at_y) * At(w, at_w);
      dw[at_w] += At(dy, at_y) * At(x, at_x);
    });
  });
  const Attrs attrs = sliding.ConvolutionAttrs();
  EXPECT_THAT(RunOp(family.forward, {As(dtype, x), As(dtype, w)}, attrs), Gives(y.Of(dtype)));
  EXPECT_THAT(
      RunOp(family.backprop_input, {SizesOf(x.shape()), As(dtype, w), As(dtype, dy)}, attrs),
      Gives(dx.Of(dtype)));
  EXPECT_THAT(
      RunOp(family.backprop_filter, {As(dtype, x), SizesOf(w.shape()), As(dtype, dy)}, attrs),
      Gives(dw.Of(dtype)));
}

void ExpectPlainSumsForAnyWindow(const Family& family, const std::vector<DType>& dtypes) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Sliding sliding(dice, family.rank, /*is_dilated=*/true, family.rank == 2);
    const ChannelGroups groups = family.is_depthwise
                                     ? ChannelGroups{dice.Between(1, 19), 1, dice.Between(1, 2)}
                                     : ChannelGroups{dice.Between(1, 2), dice.Between(1, 3),
                                                     dice.Between(1, seed % 8 == 0 ? 70 : 5)};
    ExpectPlainSums(family, sliding, groups, dtypes[seed % dtypes.size()]);
  }
}

TEST(Convolution, In2DMatchesThePlainSums) {
  ExpectPlainSumsForAnyWindow(
      kConv2D, {DType::kFloat, DType::kDouble, DType::kInt32, DType::kHalf, DType::kBFloat16});
}

TEST(Convolution, In3DMatchesThePlainSums) {
  ExpectPlainSumsForAnyWindow(kConv3D, {DType::kFloat, DType::kDouble, DType::kHalf});
}

TEST(Convolution, DepthwiseMatchesThePlainSums) {
  ExpectPlainSumsForAnyWindow(kDepthwise, {DType::kFloat, DType::kDouble, DType::kBFloat16});
}

TEST(Convolution, DepthwiseWithASquareFilterMatchesThePlainSums) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Sliding sliding = Sliding::Square(dice, seed % 2 == 0 ? 3 : 5, 1 + (seed / 2 % 2));
    ExpectPlainSums(kDepthwise, sliding, {dice.Between(1, 19), 1, 1}, DType::kFloat);
  }
}

TEST(Convolution, GivesEqualBitsOnAnyNumberOfThreads) {
  const Attrs attrs = {{"strides", List{1, 1, 1, 1}}, {"padding", "SAME"}};
  const Tensor x = Random<float>({2, 24, 24, 64});
  for (const Family& family : {kConv2D, kDepthwise}) {
    const Tensor w = Random<float>({3, 3, 64, family.is_depthwise ? 1 : 64});
    for (const auto& [op, inputs] : std::vector<std::pair<std::string, std::vector<Tensor>>>{
             {family.forward, {x, w}},
             {family.backprop_input, {SizesOf(x.shape()), w, x}},
             {family.backprop_filter, {x, SizesOf(w.shape()), x}}}) {
      ASSERT_OK_AND_ASSIGN(const Tensor alone, RunOp(op, inputs, attrs, {.threads = 1}));
      EXPECT_THAT(RunOp(op, inputs, attrs, {.threads = 3}), Gives(alone)) << op;
    }
  }
}

TEST(Convolution, TakesNoMemoryForTapsThatSeeOnlyPadding) {
  EXPECT_THAT(
      RunOp("Conv2D",
            {Floats({1, 1, 2, 1}, {1, 2}), Floats({3, 3, 1, 1}, {1, 2, 3, 4, 5, 6, 7, 8, 9})},
            {{"strides", List{1, 1, 1, 1}},
             {"dilations", List{1, 1 << 30, 1 << 30, 1}},
             {"padding", "SAME"}}),
      Gives(Floats({1, 1, 2, 1}, {5, 10})));
}

TEST(Convolution, GivesTheFilterOfAnEmptyBatchAZeroGradient) {
  const Tensor none = Floats({0, 2, 2, 1}, {});
  EXPECT_THAT(RunOp("Conv2DBackpropFilter", {none, IntVector({1, 2, 1, 1}), none},
                    {{"strides", List{1, 1, 1, 1}}, {"padding", "SAME"}}),
              Gives(Floats({1, 2, 1, 1}, {0, 0})));
}

TEST(Convolution, BackpropTakesSpatialSizesAloneAndChecksThem) {
  const auto run = [](const Tensor& sizes) {
    return RunOp("Conv2DBackpropInput",
                 {sizes, Floats({1, 2, 1, 1}, {1, 10}), Floats({1, 1, 2, 1}, {1, 2})},
                 {{"strides", List{1, 1, 2, 1}}, {"padding", "VALID"}});
  };
  EXPECT_THAT(run(IntVector({1, 5})), Gives(Floats({1, 1, 5, 1}, {1, 10, 2, 20, 0})));
  EXPECT_THAT(run(IntVector({1, 1, 6, 1})),
              FailsWith("out_backprop has shape [1,1,2,1], but must have shape [1,1,3,1]"));
}

TEST(Convolution, PadsMoreAfterThanBeforeInNchw) {
  EXPECT_THAT(
      RunOp("Conv2D", {Floats({1, 1, 1, 3}, {1, 2, 3}), Floats({1, 2, 1, 2}, {1, 0, 10, 1})},
            {{"strides", List{1, 1, 1, 1}}, {"padding", "SAME"}, {"data_format", "NCHW"}}),
      Gives(Floats({1, 2, 1, 3}, {21, 32, 3, 2, 3, 0})));
}

}  // namespace
}  // namespace sluice::testing
