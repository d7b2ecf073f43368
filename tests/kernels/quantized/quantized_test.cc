#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

constexpr DType kQInt8{11};
constexpr DType kQUInt8{12};

Tensor Bound(float value) { return Tensor::Scalar(value); }

TEST(Quantize, SpreadsItsRangeOverTheIntegers) {
  const Tensor x = Floats({4}, {-9, 0.1, 1, 9});
  ASSERT_OK_AND_ASSIGN(const Tensor spread,
                       RunOp("QuantizeV2", {x, Bound(0), Bound(2.55)}, {{"T", kQUInt8}}));
  EXPECT_THAT(As(DType::kInt32, spread), TensorEq(IntVector({0, 10, 100, 255})));
  ASSERT_OK_AND_ASSIGN(const Tensor scaled,
                       RunOp("QuantizeV2", {x, Bound(-1), Bound(1.27)},
                             {{"T", kQInt8}, {"mode", "SCALED"}, {"narrow_range", true}}));
  EXPECT_THAT(As(DType::kInt32, scaled), TensorEq(IntVector({-127, 10, 100, 127})));
  EXPECT_THAT(RunOp("QuantizeV2", {x, Bound(1), Bound(0)}, {{"T", kQInt8}}),
              FailsWith("not in order"));
}

TEST(Dequantize, ComesWithinHalfAStepInEachChannel) {
  const Tensor x = Random<float>({20, 2});
  for (const char* mode : {"MIN_COMBINED", "MIN_FIRST", "SCALED"}) {
    const Attrs attrs = {{"T", kQInt8}, {"mode", mode}, {"axis", 1}};
    ASSERT_OK_AND_ASSIGN(
        const auto quantized,
        RunOpForAll("QuantizeV2", {x, Floats({2}, {-1.1, -2}), Floats({2}, {2, 1.1})}, attrs));
    EXPECT_THAT(RunOp("Dequantize", quantized, attrs), GivesNear(x, {.absolute = 1.0 / 127}))
        << mode;
  }
}

TEST(QuantizeAndDequantize, RoundsToTheLevelsOfItsRange) {
  const std::vector<Tensor> inputs = {Floats({4}, {-1, 0.5, 1.6, 6}), Bound(0), Bound(3)};
  Attrs attrs = {{"num_bits", 2}, {"signed_input", false}, {"range_given", true}};
  EXPECT_THAT(RunOp("QuantizeAndDequantizeV4", inputs, attrs), Gives(Floats({4}, {0, 0, 2, 3})));
  attrs.Set("round_mode", "HALF_UP");
  EXPECT_THAT(RunOp("QuantizeAndDequantizeV4", inputs, attrs), Gives(Floats({4}, {0, 1, 2, 3})));
}

}  // namespace
}  // namespace sluice::testing
