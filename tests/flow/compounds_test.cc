// The ops that stand for a chain of plainer ones.
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Names = std::vector<std::string>;

TEST(Compound, FusedMatMulTakesItsStepsInOrder) {
  const auto run = [](const Names& steps) {
    return RunOp("_FusedMatMul",
                 {Floats({1, 1}, {2}), Floats({1, 2}, {1, -3}), Floats({2}, {1, 1})},
                 {{"num_args", 1}, {"fused_ops", steps}});
  };
  EXPECT_THAT(run({"BiasAdd", "Relu"}), Gives(Floats({1, 2}, {3, 0})));
  EXPECT_THAT(run({"BiasAdd", "Add"}), FailsWith("too few args are left for Add"));
  EXPECT_THAT(run({"BiasAdd", "Shuffle"}), FailsWith("'Shuffle' is not implemented"));
}

TEST(Compound, FusedPadConvolutionTreatsEachImageOfABatch) {
  EXPECT_THAT(
      RunOp("FusedPadConv2D",
            {Floats({2, 1, 2, 1}, {1, 2, 3, 4}), Ints({4, 2}, {0, 0, 0, 0, 1, 0, 0, 0}),
             Floats({1, 2, 1, 1}, {10, 1})},
            {{"mode", "REFLECT"}, {"strides", std::vector<int64_t>(4, 1)}, {"padding", "VALID"}}),
      Gives(Floats({2, 1, 2, 1}, {21, 12, 43, 34})));
}

TEST(Compound, ConvTakesSeveralBatchAxes) {
  EXPECT_THAT(
      RunOp("Conv", {Floats({2, 1, 1, 2, 1}, {1, 2, 3, 4}), Floats({1, 2, 1, 1}, {10, 1})},
            {{"batch_dims", 2}, {"strides", std::vector<int64_t>(4, 1)}, {"padding", "VALID"}}),
      Gives(Floats({2, 1, 1, 1, 1}, {12, 34})));
}

}  // namespace
}  // namespace sluice::testing
