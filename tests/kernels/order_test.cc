#include <cmath>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

TEST(ArgMax, FindsTheFirstGreatestAlongAnyAxis) {
  Dice dice(5);
  for (int trial = 0; trial < 40; ++trial) {
    const Shape shape = {dice.Between(1, 3), dice.Between(1, 4), dice.Between(1, 3)};
    const Tensor x = As(DType::kDouble, Random<int32_t>(shape, 0, 3));
    const auto axis = static_cast<int>(dice.Between(0, 2));
    Dims others = shape.dims();
    others.erase(others.begin() + axis);
    const Tensor expected = Tabulate(Shape(others), [&](Dims at) {
      at.insert(at.begin() + axis, 0);
      Dims best = at;
      for (; at[axis] < shape.dim(axis); ++at[axis]) best = At(x, at) > At(x, best) ? at : best;
      return static_cast<double>(best[axis]);
    });
    EXPECT_THAT(RunOp("ArgMax", {x, Int(axis - 3)}), Gives(As(DType::kInt64, expected)));
  }
}

TEST(ArgMin, SkipsNanAndRefusesAnEmptyAxis) {
  EXPECT_THAT(RunOp("ArgMin", {Floats({3}, {NAN, 2, 1}), Int(0)}),
              Gives(Tensor::Scalar<int64_t>(2)));
  EXPECT_THAT(RunOp("ArgMin", {Floats({0}, {}), Int(0)}), FailsWith("no elements to choose"));
}

TEST(TopK, PutsTheEarlierOfEqualElementsFirst) {
  EXPECT_THAT(RunOpForAll("TopKV2", {Ints({2, 3}, {1, 5, 5, 9, 0, 3}), Int(2)}),
              IsOkAndHolds(ElementsAre(TensorEq(Ints({2, 2}, {5, 5, 9, 3})),
                                       TensorEq(Ints({2, 2}, {1, 2, 0, 2})))));
  EXPECT_THAT(RunOp("TopKV2", {IntVector({1}), Int(2)}), FailsWith("k is 2"));
}

TEST(InTopK, CountsTiesInAndBadRowsOut) {
  const Tensor scores = Floats({4, 2}, {1, 1, 1, 2, 5, NAN, 1, 2});
  EXPECT_THAT(RunOp("InTopKV2", {scores, IntVector({1, 0, 0, 2}), Int(1)}),
              Gives(Tensor::Vector<bool>({true, false, false, false})));
}

TEST(Search, FindsEitherEndOfARunOfEqualElements) {
  const std::array inputs = {Ints({1, 4}, {1, 3, 3, 7}), Ints({1, 3}, {0, 3, 9})};
  EXPECT_THAT(RunOp("LowerBound", inputs), Gives(Ints({1, 3}, {0, 1, 4})));
  EXPECT_THAT(RunOp("UpperBound", inputs), Gives(Ints({1, 3}, {0, 3, 4})));
  EXPECT_THAT(RunOp("Bucketize", {inputs[1]}, {{"boundaries", std::vector<float>{1, 3}}}),
              Gives(Ints({1, 3}, {0, 2, 2})));
}

TEST(Scan, RunsInEitherDirectionWithOrWithoutItsOwnElement) {
  const Tensor x = Ints({3, 2}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(RunOp("Cumsum", {x, Int(-1)}), Gives(Ints({3, 2}, {1, 3, 3, 7, 5, 11})));
  EXPECT_THAT(RunOp("Cumprod", {x, Int(0)}, {{"exclusive", true}, {"reverse", true}}),
              Gives(Ints({3, 2}, {15, 24, 5, 6, 1, 1})));
}

TEST(Norm, SumsSquares) {
  EXPECT_THAT(RunOp("EuclideanNorm", {Ints({2, 2}, {3, -4, 5, 12}), Int(1)}),
              Gives(IntVector({5, 13})));
  EXPECT_THAT(RunOp("L2Loss", {Floats({2}, {3, -4})}), Gives(Floats({}, {12.5})));
}

TEST(ApproxTopK, IsExactAlongAnyAxis) {
  const Tensor x = Floats({3, 2}, {5, 1, 3, 9, 4, 2});
  EXPECT_THAT(
      RunOpForAll("ApproxTopK", {x}, {{"k", 2}, {"reduction_dimension", 0}, {"is_max_k", false}}),
      IsOkAndHolds(ElementsAre(TensorEq(Floats({2, 2}, {3, 1, 4, 2})),
                               TensorEq(Ints({2, 2}, {1, 0, 2, 2})))));
  EXPECT_THAT(RunOp("ApproxTopK", {x}, {{"k", 3}}), FailsWith("k is 3"));
}

TEST(NthElement, CountsFromEitherEnd) {
  const Tensor x = Ints({2, 4}, {7, 1, 5, 3, 2, 2, 9, 0});
  EXPECT_THAT(RunOp("NthElement", {x, Int(1)}), Gives(IntVector({3, 2})));
  EXPECT_THAT(RunOp("NthElement", {x, Int(0)}, {{"reverse", true}}), Gives(IntVector({7, 9})));
  EXPECT_THAT(RunOp("NthElement", {x, Int(4)}), FailsWith("n is 4"));
}

TEST(HistogramFixedWidth, CountsWhatLiesOutsideInTheOuterBins) {
  const Tensor range = Floats({2}, {0, 5});
  EXPECT_THAT(
      RunOp("HistogramFixedWidth", {Floats({6}, {-1, 0, 1.5, 2, 5, INFINITY}), range, Int(5)}),
      Gives(IntVector({2, 1, 1, 0, 2})));
  EXPECT_THAT(RunOp("HistogramFixedWidth", {Floats({1}, {NAN}), range, Int(5)}),
              FailsWith("is NaN"));
}

TEST(ApproximateEqual, NeedsADifferenceBelowTheTolerance) {
  EXPECT_THAT(RunOp("ApproximateEqual", {Floats({3}, {1, 1, NAN}), Floats({3}, {1.25, 0.5, NAN})},
                    {{"tolerance", 0.5}}),
              Gives(Tensor::Vector<bool>({true, false, false})));
}

}  // namespace
}  // namespace sluice::testing
