#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using List = std::vector<int64_t>;

TEST(Color, GoesToHueAndBack) {
  const Tensor rgb = Floats({3, 3}, {1, 0, 0, 0.2, 0.4, 0.4, 0.5, 0.5, 0.5});
  const Tensor hsv = Floats({3, 3}, {0, 1, 1, 0.5, 0.5, 0.4, 0, 0, 0.5});
  EXPECT_THAT(RunOp("RGBToHSV", {rgb}), GivesNear(hsv));
  EXPECT_THAT(RunOp("HSVToRGB", {hsv}), GivesNear(rgb));
  EXPECT_THAT(RunOp("RGBToHSV", {Floats({2}, {0, 0})}), FailsWith("must have 3 channels"));
}

TEST(Color, IsAdjusted) {
  const Tensor red = Floats({1, 1, 3}, {1, 0, 0});
  EXPECT_THAT(RunOp("AdjustHue", {red, Floats({}, {-1.0 / 3})}),
              GivesNear(Floats({1, 1, 3}, {0, 0, 1})));
  EXPECT_THAT(RunOp("AdjustSaturation", {red, Floats({}, {0.25})}),
              GivesNear(Floats({1, 1, 3}, {1, 0.75, 0.75})));
  EXPECT_THAT(RunOp("AdjustContrastv2", {Floats({1, 2, 2}, {1, 10, 3, 10}), Floats({}, {2})}),
              GivesNear(Floats({1, 2, 2}, {0, 10, 4, 10})));
}

TEST(ProjectiveTransform, FillsWhatLiesOutsideAsItsModeSays) {
  const auto shifted = [](float by, const char* interpolation, const char* mode) {
    return RunOp("ImageProjectiveTransformV3",
                 {Floats({1, 1, 4, 1}, {1, 2, 3, 4}), Floats({1, 8}, {1, 0, by, 0, 1, 0, 0, 0}),
                  IntVector({1, 4}), Floats({}, {9})},
                 {{"interpolation", interpolation}, {"fill_mode", mode}});
  };
  EXPECT_THAT(shifted(2, "NEAREST", "CONSTANT"), Gives(Floats({1, 1, 4, 1}, {3, 4, 9, 9})));
  EXPECT_THAT(shifted(2, "NEAREST", "NEAREST"), Gives(Floats({1, 1, 4, 1}, {3, 4, 4, 4})));
  EXPECT_THAT(shifted(2, "NEAREST", "REFLECT"), Gives(Floats({1, 1, 4, 1}, {3, 4, 4, 3})));
  EXPECT_THAT(shifted(2, "NEAREST", "WRAP"), Gives(Floats({1, 1, 4, 1}, {3, 4, 1, 2})));
  EXPECT_THAT(shifted(0.5, "BILINEAR", "CONSTANT"),
              Gives(Floats({1, 1, 4, 1}, {1.5, 2.5, 3.5, 6.5})));
}

TEST(ScaleAndTranslate, TakesInEveryPixelAgainstAliasing) {
  const auto shrunk = [](bool antialias) {
    return RunOp("ScaleAndTranslate",
                 {Floats({1, 1, 4, 1}, {8, 0, 0, 0}), IntVector({1, 1}), Floats({2}, {1, 0.25}),
                  Floats({2}, {0, 0})},
                 {{"kernel_type", "box"}, {"antialias", antialias}});
  };
  EXPECT_THAT(shrunk(true), GivesNear(Floats({1, 1, 1, 1}, {2})));
  EXPECT_THAT(shrunk(false), GivesNear(Floats({1, 1, 1, 1}, {0})));
}

TEST(ExtractGlimpse, HasZerosBeyondTheImage) {
  EXPECT_THAT(RunOp("ExtractGlimpseV2",
                    {Floats({1, 2, 2, 1}, {1, 2, 3, 4}), IntVector({2, 2}), Floats({1, 2}, {1, 0})},
                    {{"centered", false},
                     {"normalized", false},
                     {"uniform_noise", false},
                     {"noise", "zero"}}),
              Gives(Floats({1, 2, 2, 1}, {3, 4, 0, 0})));
}

TEST(DrawBoundingBoxes, OutlinesInWhiteOrInTheGivenColor) {
  const Tensor black = Tensor::Zeros(DType::kFloat, {1, 3, 3, 1}).value();
  const Tensor box = Floats({1, 1, 4}, {0, 0, 1, 1});
  EXPECT_THAT(RunOp("DrawBoundingBoxes", {black, box}),
              Gives(Floats({1, 3, 3, 1}, {1, 1, 1, 1, 0, 1, 1, 1, 1})));
  EXPECT_THAT(RunOp("DrawBoundingBoxesV2", {black, box, Floats({1, 1}, {7})}),
              Gives(Floats({1, 3, 3, 1}, {7, 7, 7, 7, 0, 7, 7, 7, 7})));
}

TEST(CombinedNonMaxSuppression, SuppressesWithinAClassOnly) {
  const Tensor boxes = Floats({1, 2, 1, 4}, {0, 0, 1, 1, 0, 0, 1, 0.9});
  const Tensor scores = Floats({1, 2, 2}, {0.9, 0.1, 0.8, 0.7});
  EXPECT_THAT(RunOpForAll("CombinedNonMaxSuppression",
                          {boxes, scores, Int(2), Int(3), Floats({}, {0.5}), Floats({}, {0})}),
              GivesAll({Floats({1, 3, 4}, {0, 0, 1, 1, 0, 0, 1, 0.9, 0, 0, 0, 0}),
                        Floats({1, 3}, {0.9, 0.7, 0}), Floats({1, 3}, {0, 1, 0}), IntVector({2})}));
}

TEST(SampleDistortedBoundingBox, CoversEnoughOfTheObject) {
  for (int64_t seed = 0; seed < 20; ++seed) {
    ASSERT_OK_AND_ASSIGN(const auto crop, RunOpForAll("StatelessSampleDistortedBoundingBox",
                                                      {IntVector({100, 100, 3}),
                                                       Floats({1, 1, 4}, {0.4, 0.4, 0.6, 0.6}),
                                                       Floats({}, {1}), Longs({seed, 0})}));
    for (const int axis : {0, 1}) {
      const int32_t begin = crop[0].values<int32_t>()[axis];
      EXPECT_LE(begin, 40);
      EXPECT_GE(begin + crop[1].values<int32_t>()[axis], 60);
    }
  }
}

TEST(Dilation, TakesTheGreatestSumOfPixelAndFilter) {
  EXPECT_THAT(RunOp("Dilation2D", {Floats({1, 1, 3, 1}, {5, 1, 2}), Floats({1, 2, 1}, {0, 2})},
                    {{"strides", List(4, 1)}, {"rates", List(4, 1)}, {"padding", "SAME"}}),
              Gives(Floats({1, 1, 3, 1}, {5, 4, 2})));
}

TEST(FractionalPool, PoolsBetweenTheEdgesThatItGives) {
  const Tensor ramp = Floats({1, 1, 7, 1}, {1, 2, 3, 4, 5, 6, 7});
  for (const bool is_even : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const auto pooled,
                         RunOpForAll("FractionalMaxPool", {ramp},
                                     {{"pooling_ratio", std::vector{1.0F, 1.0F, 1.5F, 1.0F}},
                                      {"pseudo_random", is_even}}));
    const Tensor ends = *RunOp("Slice", {pooled[2], IntVector({1}), IntVector({4})});
    EXPECT_THAT(pooled[0], TensorEq(*As(DType::kFloat, ends).Reshaped({1, 1, 4, 1})));
  }
}

TEST(ExtractVolumePatches, CentersPatchesThatLeaveAMargin) {
  EXPECT_THAT(
      RunOp("ExtractVolumePatches", {Floats({1, 1, 1, 6, 1}, {0, 1, 2, 3, 4, 5})},
            {{"ksizes", List(5, 1)}, {"strides", List{1, 1, 1, 3, 1}}, {"padding", "SAME"}}),
      Gives(Floats({1, 1, 1, 2, 1}, {1, 4})));
}

TEST(ProjectiveTransform, GivesNoGradientToAPixelThatItMovesOut) {
  const GraphBuilder graph;
  const Output images = Const(graph, Floats({1, 1, 3, 1}, {1, 2, 3}));
  const Output shifted =
      AddOp("ImageProjectiveTransformV3",
            {images, Floats({1, 8}, {1, 0, 1, 0, 1, 0, 0, 0}), IntVector({1, 3}), 9},
            {{"interpolation", "NEAREST"}})
          .output();
  EXPECT_THAT(Evaluate(AddGradients(Sum(shifted), {images})[0].values),
              Gives(Floats({1, 1, 3, 1}, {0, 1, 1})));
}

}  // namespace
}  // namespace sluice::testing
