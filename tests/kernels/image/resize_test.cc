#include <cmath>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

Tensor Line(absl::Span<const float> pixels) {
  return Floats({1, 1, std::ssize(pixels), 1}, pixels);
}

absl::StatusOr<Tensor> Widen(const char* op, const Tensor& line, int width,
                             const Attrs& attrs = {}) {
  return RunOp(op, {line, IntVector({1, width})}, attrs);
}

TEST(Resize, BilinearPlacesItsSamplesAsAsked) {
  const Tensor x = As(DType::kUInt8, Line({0, 12}));
  EXPECT_THAT(Widen("ResizeBilinear", x, 4), GivesNear(Line({0, 6, 12, 12})));
  EXPECT_THAT(Widen("ResizeBilinear", x, 4, {{"align_corners", true}}),
              GivesNear(Line({0, 4, 8, 12})));
  EXPECT_THAT(Widen("ResizeBilinear", x, 4, {{"half_pixel_centers", true}}),
              GivesNear(Line({0, 3, 9, 12})));
  EXPECT_THAT(
      Widen("ResizeBilinear", x, 4, {{"align_corners", true}, {"half_pixel_centers", true}}),
      FailsWith("cannot both be true"));
  EXPECT_THAT(Widen("ResizeBilinear", x, 0), FailsWith("must be positive"));
  EXPECT_THAT(Widen("ResizeBilinear", Line({}), 2), FailsWith("no pixels"));
}

TEST(Resize, NearestKeepsEveryBit) {
  constexpr int64_t kOdd = (int64_t{1} << 60) + 1;
  EXPECT_THAT(RunOp("ResizeNearestNeighbor",
                    {Tensor::Of<int64_t>({1, 2, 1, 1}, {kOdd, 2}), IntVector({3, 1})}),
              Gives(Tensor::Of<int64_t>({1, 3, 1, 1}, {kOdd, kOdd, 2})));
}

TEST(Resize, AreaWeighsPixelsByHowMuchIsCovered) {
  EXPECT_THAT(Widen("ResizeArea", Line({3, 6, 12}), 2), GivesNear(Line({4, 10})));
}

TEST(Resize, BicubicOvershootsAtAnEdge) {
  EXPECT_THAT(Widen("ResizeBicubic", Line({0, 32}), 4), GivesNear(Line({0, 16, 32, 35})));
}

TEST(CropAndResize, SamplesWithinTheImageAndExtrapolatesOutside) {
  const auto crop = [](const Tensor& box, int image, const char* method) {
    return RunOp("CropAndResize", {Line({0, 10, 20}), box, IntVector({image}), IntVector({1, 3})},
                 {{"extrapolation_value", -1.0}, {"method", method}});
  };
  const Tensor box = Floats({1, 4}, {0, 0.125, 0, 1.375});
  EXPECT_THAT(crop(box, 0, "bilinear"), Gives(Line({2.5, 15, -1})));
  EXPECT_THAT(crop(box, 0, "nearest"), Gives(Line({0, 20, -1})));
  EXPECT_THAT(crop(box, 1, "bilinear"), FailsWith("box_ind[0] is 1"));
  EXPECT_THAT(crop(Floats({1, 4}, {0, NAN, 0, 1}), 0, "bilinear"),
              FailsWith("not a finite number"));
}

TEST(CropAndResize, GradientByTheBoxesMatchesFiniteDifferences) {
  // Between pixels the crops are linear in each edge, so the steps can be large.
  constexpr float kStep = 0.03;
  const Tensor image = Random<float>({1, 3, 4, 2});
  const Tensor box = Floats({1, 4}, {0.1, 0.2, 0.7, 0.9});
  for (const int side : {1, 3}) {
    const Tensor weights = Random<float>({1, side, side, 2});
    const auto weighted_sum = [&](int edge, float shift) {
      Tensor moved = box;
      moved.mutable_values<float>()[edge] += shift;
      const GraphBuilder graph;
      const Operation crop =
          graph.AddOp("CropAndResize", {image, moved, IntVector({0}), IntVector({side, side})});
      return Evaluate(Sum(crop.output() * weights)).value().scalar<float>();
    };
    std::vector<float> slopes(4);
    for (int edge = 0; edge < 4; ++edge) {
      slopes[edge] = (weighted_sum(edge, kStep) - weighted_sum(edge, -kStep)) / (2 * kStep);
    }
    EXPECT_THAT(RunOp("CropAndResizeGradBoxes", {weights, image, box, IntVector({0})}),
                GivesNear(Floats({1, 4}, slopes), {.absolute = 1e-4}));
  }
}

// The first two share a third of what they cover.
std::vector<Tensor> BoxesAnd(std::initializer_list<float> thresholds) {
  std::vector<Tensor> inputs = {Floats({3, 4}, {0, 0, 1, 2, 1, 3, 0, 1, 5, 5, 6, 6}),
                                Floats({3}, {0.8, 0.9, 0.5}), Int(4)};
  for (const float threshold : thresholds) inputs.push_back(Tensor::Scalar(threshold));
  return inputs;
}

TEST(NonMaxSuppression, DropsBoxesThatOverlapABetterOne) {
  EXPECT_THAT(RunOp("NonMaxSuppression", BoxesAnd({})), Gives(IntVector({1, 0, 2})));
  EXPECT_THAT(RunOp("NonMaxSuppressionV2", BoxesAnd({0.3})), Gives(IntVector({1, 2})));
  EXPECT_THAT(RunOp("NonMaxSuppressionV3", BoxesAnd({0.3, 0.5})), Gives(IntVector({1})));
  EXPECT_THAT(
      RunOpForAll("NonMaxSuppressionV4", BoxesAnd({0.3, 0}), {{"pad_to_max_output_size", true}}),
      IsOkAndHolds(ElementsAre(TensorEq(IntVector({1, 2, 0, 0})), TensorEq(Int(2)))));
  EXPECT_THAT(RunOp("NonMaxSuppressionV2", BoxesAnd({1.5})), FailsWith("from 0 to 1"));
}

TEST(NonMaxSuppression, LowersScoresWhenItIsSoft) {
  EXPECT_THAT(RunOpForAll("NonMaxSuppressionV5", BoxesAnd({0.3, 0, 1.0 / 18})),
              IsOkAndHolds(ElementsAre(TensorEq(IntVector({1, 2, 0})),
                                       TensorNear<float>({3}, {0.9, 0.5, 0.8F * std::exp(-1.0F)}),
                                       TensorEq(Int(3)))));
}

TEST(SpaceToDepth, OrdersChannelsByRowColumnAndChannel) {
  const Attrs attrs = {{"block_size", 2}, {"data_format", "NCHW"}};
  const Tensor space = Ints({1, 2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const Tensor depth = Ints({1, 8, 1, 1}, {1, 5, 2, 6, 3, 7, 4, 8});
  EXPECT_THAT(RunOp("SpaceToDepth", {space}, attrs), Gives(depth));
  EXPECT_THAT(RunOp("DepthToSpace", {depth}, attrs), Gives(space));
  EXPECT_THAT(RunOp("DepthToSpace", {space}, attrs), FailsWith("does not divide into blocks of 4"));
}

TEST(SpaceToBatch, PadsAndIsUndoneByCropping) {
  const Tensor space = Ints({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor batch = Ints({4, 2}, {0, 2, 0, 5, 1, 3, 4, 6});
  const Tensor margins = Ints({1, 2}, {1, 0});
  EXPECT_THAT(RunOp("SpaceToBatchND", {space, IntVector({2}), margins}), Gives(batch));
  EXPECT_THAT(RunOp("BatchToSpaceND", {batch, IntVector({2}), margins}), Gives(space));
  EXPECT_THAT(RunOp("SpaceToBatchND", {space, IntVector({0}), margins}),
              FailsWith("must be positive"));
  EXPECT_THAT(RunOp("BatchToSpaceND", {batch, IntVector({2}), Ints({1, 2}, {3, 2})}),
              FailsWith("takes 5 from a size of 4"));
}

}  // namespace
}  // namespace sluice::testing
