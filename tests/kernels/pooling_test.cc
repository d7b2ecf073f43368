#include <cmath>
#include <map>

#include "tests/kernels/sliding.h"

namespace sluice::testing {
namespace {

// For each position of the output, those of the input that its window holds, in order.
std::map<Dims, std::vector<Dims>> Windows(const Sliding& sliding, Dim channels) {
  std::map<Dims, std::vector<Dims>> windows;
  sliding.ForEachTap([&](Dim image, const Dims& out, const Dims& /*k*/, const Dims& in) {
    for (Dim channel = 0; channel < channels; ++channel) {
      windows[sliding.InOrder(image, out, channel)].push_back(sliding.InOrder(image, in, channel));
    }
  });
  return windows;
}

TEST(Pooling, ByMaximumFindsTheFirstGreatestElement) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const bool is_3d = seed % 4 == 0;
    const std::string op = is_3d ? "MaxPool3D" : "MaxPool";
    const DType dtype = std::array{DType::kFloat, DType::kDouble, DType::kHalf,
                                   DType::kInt16}[dice.Between(0, is_3d ? 2 : 3)];
    const Sliding sliding(dice, is_3d ? 3 : 2, /*is_dilated=*/false, !is_3d);
    const Dim channels = dice.Between(1, 19);
    const Tensor x = Whole(sliding.Input(channels));
    const Tensor dy = Whole(sliding.Output(channels));
    Sums y(dy.shape());
    Sums dx(x.shape());
    for (const auto& [out, window] : Windows(sliding, channels)) {
      const Dims winner = std::ranges::max(window, {}, [&](const Dims& in) { return At(x, in); });
      y[out] = At(x, winner);
      dx[winner] += At(dy, out);
    }
    EXPECT_THAT(RunOp(op, {As(dtype, x)}, sliding.PoolAttrs()), Gives(y.Of(dtype)));
    EXPECT_THAT(RunOp(op + "Grad", {As(dtype, x), y.Of(dtype), As(dtype, dy)}, sliding.PoolAttrs()),
                Gives(dx.Of(dtype)));
  }
}

TEST(Pooling, ByAverageLeavesOutThePadding) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const std::string op = seed % 4 == 0 ? "AvgPool3D" : "AvgPool";
    const DType dtype = dice.Flip() ? DType::kFloat : DType::kDouble;
    const Sliding sliding(dice, seed % 4 == 0 ? 3 : 2, /*is_dilated=*/false, false);
    const Dim channels = dice.Between(1, 19);
    const Tensor x = Whole(sliding.Input(channels));
    const Tensor dy = Whole(sliding.Output(channels));
    Sums y(dy.shape());
    Sums dx(x.shape());
    for (const auto& [out, window] : Windows(sliding, channels)) {
      for (const Dims& in : window) {
        y[out] += At(x, in) / std::ssize(window);
        dx[in] += At(dy, out) / std::ssize(window);
      }
    }
    EXPECT_THAT(RunOp(op, {As(dtype, x)}, sliding.PoolAttrs()), GivesNear(y.Of(dtype)));
    EXPECT_THAT(RunOp(op + "Grad", {SizesOf(x.shape()), As(dtype, dy)}, sliding.PoolAttrs()),
                GivesNear(dx.Of(dtype)));
  }
}

Attrs WindowOf(const List& size, const char* padding = "VALID") {
  return {{"ksize", size}, {"strides", size}, {"padding", padding}};
}

TEST(Pooling, SlidesAlongTheChannelsToo) {
  const Tensor x = Floats({1, 1, 2, 4}, {1, 2, 4, 3, 8, 5, 6, 7});
  EXPECT_THAT(RunOp("MaxPool", {x}, WindowOf({1, 1, 1, 2})),
              Gives(Floats({1, 1, 2, 2}, {2, 4, 8, 7})));
  EXPECT_THAT(RunOp("MaxPool", {x}, WindowOf({1, 1, 1, 3})), FailsWith("divide the channels"));
}

TEST(Pooling, PassesOnNanAndInfinity) {
  EXPECT_THAT(RunOp("MaxPool", {Floats({1, 1, 6, 1}, {NAN, 1, 1, NAN, -INFINITY, -INFINITY})},
                    WindowOf({1, 1, 2, 1})),
              Gives(Floats({1, 1, 3, 1}, {NAN, NAN, -INFINITY})));
}

TEST(Pooling, TakesAWindowFarLargerThanTheImage) {
  const Tensor huge = IntVector({1, 1 << 30, 1 << 30, 1});
  EXPECT_THAT(RunOp("MaxPoolV2", {Floats({1, 1, 2, 1}, {3, 4}), huge, IntVector({1, 1, 1, 1})},
                    {{"padding", "SAME"}}),
              Gives(Floats({1, 1, 2, 1}, {4, 4})));
}

TEST(Pooling, RejectsPaddingThatFillsAWindow) {
  Attrs attrs = WindowOf({1, 2, 2, 1}, "EXPLICIT");
  attrs.Set("explicit_paddings", List{0, 0, 2, 0, 0, 0, 0, 0});
  EXPECT_THAT(RunOp("MaxPool", {Random<float>({1, 2, 2, 1})}, attrs), FailsWith("nothing to pool"));
}

TEST(Pooling, CountsArgmaxFromTheImageOrTheBatch) {
  const Tensor x = Floats({2, 1, 2, 1}, {1, 2, 4, 3});
  const Tensor y = Floats({2, 1, 1, 1}, {2, 4});
  Attrs attrs = WindowOf({1, 1, 2, 1});
  EXPECT_THAT(RunOpForAll("MaxPoolWithArgmax", {x}, attrs),
              IsOkAndHolds(ElementsAre(TensorEq(y), TensorEq<int64_t>(y.shape(), {1, 0}))));
  EXPECT_THAT(RunOp("MaxPoolGradWithArgmax", {x, y, Ints(y.shape(), {1, 2})}, attrs),
              FailsWith("must be in [0, 2)"));
  attrs.Set("include_batch_in_index", true);
  EXPECT_THAT(RunOpForAll("MaxPoolWithArgmax", {x}, attrs),
              IsOkAndHolds(ElementsAre(TensorEq(y), TensorEq<int64_t>(y.shape(), {1, 2}))));
  EXPECT_THAT(RunOp("MaxPoolGradWithArgmax", {x, y, Ints(y.shape(), {1, 1})}, attrs),
              FailsWith("lies in another"));
}

TEST(ExtractImagePatches, PadsWithZerosAndSkipsByItsRates) {
  EXPECT_THAT(RunOp("ExtractImagePatches", {Ints({1, 1, 3, 1}, {1, 2, 3})},
                    {{"ksizes", List{1, 1, 2, 1}},
                     {"strides", List{1, 1, 1, 1}},
                     {"rates", List{1, 1, 2, 1}},
                     {"padding", "SAME"}}),
              Gives(Ints({1, 1, 3, 2}, {0, 2, 1, 3, 2, 0})));
}

}  // namespace
}  // namespace sluice::testing
