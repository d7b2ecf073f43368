// What random rows of the op table do not reach: edges, narrow types and bad input. The rows
// themselves are in tests/op_check/op_check_test.cc.
#include <cmath>
#include <limits>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using List = std::vector<int64_t>;

TEST(LlmActivation, KeepsItsLimitsAndNan) {
  for (const DType dtype : {DType::kFloat, DType::kDouble, DType::kBFloat16}) {
    const Tensor x = As(dtype, Floats({6}, {-INFINITY, -1e30, 0, 1e30, INFINITY, NAN}));
    const Tensor y = As(dtype, Floats({6}, {0, 0, 0, 1e30, INFINITY, NAN}));
    for (const char* op : {"Silu", "Gelu", "GeluErf", "GeluQuick", "HardSwish"}) {
      EXPECT_THAT(RunOp(op, {x}), Gives(y)) << op << " of " << dtype;
    }
  }
  EXPECT_THAT(RunOp("SiluGrad", {Floats({3}, {2, 2, 2}), Floats({3}, {-INFINITY, 0, INFINITY})}),
              Gives(Floats({3}, {0, 1, 2})));
}

TEST(LlmGlu, DropsAnOddLastValueAndSwapsItsHalves) {
  const Tensor x = As(DType::kBFloat16, Floats({1, 5}, {-1, 2, 3, -4, 100}));
  EXPECT_THAT(RunOp("Glu", {x}, {{"activation", "relu"}}),
              Gives(As(DType::kBFloat16, Floats({1, 2}, {0, -8}))));
  EXPECT_THAT(RunOp("Glu", {x}, {{"activation", "relu"}, {"swapped", true}}),
              Gives(As(DType::kBFloat16, Floats({1, 2}, {-3, 0}))));
}

TEST(LlmNorm, HoldsWhereItsSquaresLeaveTheRangeOfAFloat) {
  const Attrs exact = {{"epsilon", 0.0}};
  for (const float unit : {1e-30F, 1.0F, 1e30F}) {
    const Tensor x = Floats({2}, {3 * unit, -4 * unit});
    EXPECT_THAT(RunOp("L2Norm", {x}, exact), GivesNear(Floats({2}, {0.6, -0.8})));
    EXPECT_THAT(RunOp("RmsNorm", {x}, exact), GivesNear(Floats({2}, {0.848528, -1.131371})));
    EXPECT_THAT(RunOp("LayerNorm", {x}, exact), GivesNear(Floats({2}, {1, -1})));
  }
  EXPECT_THAT(RunOp("L2Norm", {Floats({2}, {0, 0})}), Gives(Floats({2}, {0, 0})));
}

TEST(LlmNorm, CentresARowThatLiesFarFromZero) {
  EXPECT_THAT(RunOp("LayerNorm", {Floats({3}, {1e7, 1e7, 1e7 + 1})}, {{"epsilon", 0.0}}),
              GivesNear(Floats({3}, {-0.707107, -0.707107, 1.414214})));
}

TEST(LlmPool, CountsThePaddingInAnAverageAndSkipsItInAMaximum) {
  const auto pool = [](const char* mode) {
    return RunOp(
        "Pool2D", {Floats({1, 1, 1, 2}, {-2, -4})},
        {{"mode", mode}, {"ksize", List{1, 2}}, {"strides", List{1, 1}}, {"pads", List{0, 2}}});
  };
  constexpr float kLowest = std::numeric_limits<float>::lowest();
  EXPECT_THAT(pool("avg"), Gives(Floats({1, 1, 1, 5}, {0, -1, -3, -2, 0})));
  EXPECT_THAT(pool("max"), Gives(Floats({1, 1, 1, 5}, {kLowest, -2, -2, -4, kLowest})));
}

TEST(LlmArgMax, TakesTheFirstOfEqualsInALongRow) {
  std::vector<float> row(1500);
  row[700] = row[701] = row[1400] = 1;
  EXPECT_THAT(RunOp("ArgMax", {Floats({1500}, row), Int(0)}), Gives(Tensor::Scalar<int64_t>(700)));
}

TEST(LlmRows, AreSetInACopyOfTheTable) {
  const Tensor table = Floats({1, 1, 3, 1}, {1, 2, 3});
  const auto set = [&](int64_t first, int64_t second) {
    return RunOp("SetRows", {table, Floats({1, 1, 2, 1}, {8, 9}),
                             Tensor::Of<int64_t>({1, 1, 2}, {first, second})});
  };
  EXPECT_THAT(set(2, 0), Gives(Floats({1, 1, 3, 1}, {9, 2, 8})));
  EXPECT_THAT(table, TensorEq<float>({1, 1, 3, 1}, {1, 2, 3}));
  EXPECT_THAT(set(1, 1), FailsWith("has row 1 twice"));
  EXPECT_THAT(set(0, 3), FailsWith("indices"));
}

TEST(LlmOps, RefuseShapesThatBreakTheirRules) {
  const Tensor six = Random<float>({2, 3});
  EXPECT_THAT(RunOp("BlockQuantize", {six}, {{"format", "q8_0"}}),
              FailsWith("a row of 3 values is not whole blocks of q8_0"));
  EXPECT_THAT(RunOp("BlockQuantize", {six}, {{"format", "q7"}}),
              FailsWith("'q7' is not a block format"));
  EXPECT_THAT(RunOp("SetRange", {six, six}, {{"offset", 1}}), FailsWith("do not fit"));
  EXPECT_THAT(RunOp("RepeatBack", {six}, {{"multiples", List{1, 2}}}), FailsWith("must divide"));
  EXPECT_THAT(RunOp("RmsNormMulAdd", {six, Random<float>({2}), six}), FailsWith("cannot be tiled"));
  EXPECT_THAT(RunOp("SsmConv", {Random<float>({1, 2, 1}), six}), FailsWith("3 taps"));
}

}  // namespace
}  // namespace sluice::testing
