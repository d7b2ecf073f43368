#include <cmath>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

struct ReductionCase {
  const char* op;
  double start;
  double (*step)(double, double);
};

constexpr auto kReductionCases = std::to_array<ReductionCase>({
    {"Sum", 0, [](double a, double b) { return a + b; }},
    {"Prod", 1, [](double a, double b) { return a * b; }},
    {"Max", -INFINITY, [](double a, double b) { return std::max(a, b); }},
    {"Min", INFINITY, [](double a, double b) { return std::min(a, b); }},
});

// With the reduced axes kept.
Tensor Reduced(const ReductionCase& c, const Tensor& x, const Dims& axes) {
  Dims kept = x.shape().dims();
  Dims folded(x.rank(), 1);
  for (const Dim axis : axes) std::swap(kept[axis], folded[axis]);
  return Tabulate(Shape(kept), [&](const Dims& base) {
    double result = c.start;
    ForEachPosition(Shape(folded), [&](Dims position) {
      std::ranges::transform(position, base, position.begin(), std::plus());
      result = c.step(result, At(x, position));
    });
    return result;
  });
}

TEST(Reduction, FoldsAnySetOfAxes) {
  Dice dice(2);
  for (size_t trial = 0; trial < 200; ++trial) {
    const ReductionCase& c = kReductionCases[trial % kReductionCases.size()];
    const Tensor x = Random<double>(dice.AnyShape());
    Dims axes;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (dice.Flip()) axes.push_back(axis);
    }
    ASSERT_THAT(RunOp(c.op, {x, Longs(axes)}, {{"keep_dims", true}}),
                GivesNear(Reduced(c, x, axes), {1e-12, 1e-12}))
        << c.op << " of " << x.shape() << " along " << Shape(axes);
  }
}

TEST(Reduction, FoldsAxesLongerThanOneRun) {
  for (const Shape& shape : {Shape{2, 9001, 1}, Shape{2, 601, 3}, Shape{1, 3, 2500}}) {
    const Tensor x = Random<double>(shape);
    for (const ReductionCase& c : {kReductionCases[0], kReductionCases[2]}) {
      EXPECT_THAT(RunOp(c.op, {x, Int(-2)}, {{"keep_dims", true}}),
                  GivesNear(Reduced(c, x, {1}), {1e-12, 1e-11}));
    }
  }
}

TEST(Reduction, GivesEqualBitsOnAnyNumberOfThreads) {
  const Tensor x = Random<float>({700, 500});
  for (const Tensor& axes : {Int(0), Int(1), IntVector({0, 1})}) {
    ASSERT_OK_AND_ASSIGN(const Tensor alone, RunOp("Sum", {x, axes}, {}, {.threads = 1}));
    EXPECT_THAT(RunOp("Sum", {x, axes}, {}, {.threads = 4}), Gives(alone));
  }
}

TEST(Reduction, DoesNotLoseSmallTermsOfALongSum) {
  const GraphBuilder graph;
  EXPECT_THAT(Evaluate(Mean(Fill(graph, {3'000'000}, 0.1))), GivesNear(Tensor::Scalar(0.1F)));
  // In float16, 2048 + 1 is 2048.
  EXPECT_THAT(Evaluate(Sum(Cast(Fill(graph, {5000}, 1), DType::kHalf))),
              Gives(As(DType::kHalf, Int(5000))));
}

TEST(Reduction, MaxKeepsNanWhereverItLies) {
  for (int place = 0; place < 40; place += 3) {
    Tensor x = Random<float>({40});
    x.mutable_values<float>()[place] = NAN;
    EXPECT_THAT(RunOp("Max", {x, Int(0)}), Gives(Floats({}, {NAN})));
  }
}

TEST(Reduction, MeanOfIntegersDoesNotOverflow) {
  EXPECT_THAT(RunOp("Mean", {Tensor::Vector<int8_t>({-100, -100, -101}), Int(0)}),
              Gives(Tensor::Scalar<int8_t>(-100)));
}

TEST(Reduction, MeanOfNothingIsNan) {
  EXPECT_THAT(RunOp("Mean", {Floats({2, 0}, {}), Int(1)}), Gives(Floats({2}, {NAN, NAN})));
}

TEST(Reduction, FoldsBools) {
  const Tensor x = Tensor::Of<bool>({3, 2}, {true, true, true, false, false, false});
  EXPECT_THAT(RunOp("All", {x, Int(1)}), Gives(Tensor::Vector<bool>({true, false, false})));
  EXPECT_THAT(RunOp("Any", {x, Int(1)}), Gives(Tensor::Vector<bool>({true, true, false})));
}

TEST(SegmentSum, LeavesZerosForMissingSegments) {
  EXPECT_THAT(RunOp("SegmentSum", {Ints({3, 2}, {1, 2, 3, 4, 5, 6}), IntVector({0, 0, 2})}),
              Gives(Ints({3, 2}, {4, 6, 0, 0, 5, 6})));
}

TEST(SegmentSum, RejectsIdsThatAreNotSorted) {
  EXPECT_THAT(RunOp("SegmentSum", {IntVector({1, 2}), IntVector({1, 0})}),
              FailsWith("element 1 is 0 and follows 1"));
  EXPECT_THAT(RunOp("SegmentSum", {IntVector({1, 2}), IntVector({-1, 0})}),
              FailsWith("segment_ids[0] is -1"));
}

TEST(UnsortedSegmentSum, DropsNegativeIdsAndRejectsLargeOnes) {
  const Tensor data = Ints({2, 2}, {1, 2, 4, 8});
  EXPECT_THAT(RunOp("UnsortedSegmentSum", {data, Ints({2, 2}, {2, -1, 0, 2}), Int(3)}),
              Gives(IntVector({4, 0, 9})));
  EXPECT_THAT(RunOp("UnsortedSegmentSum", {data, IntVector({0, 3}), Int(3)}),
              FailsWith("segment_ids[1] is 3, but must be in [0, 3)"));
}

Tensor Product(const Tensor& a, const Tensor& b) {
  return Tabulate({a.dim(0), b.dim(1)}, [&](const Dims& i) {
    double sum = 0;
    for (Dim k = 0; k < a.dim(1); ++k) sum += At(a, {i[0], k}) * At(b, {k, i[1]});
    return sum;
  });
}

Tensor TransposedIf(bool is_wanted, const Tensor& x) {
  if (!is_wanted) return x;
  return Tabulate({x.dim(1), x.dim(0)}, [&](const Dims& i) { return At(x, {i[1], i[0]}); });
}

TEST(MatMul, MatchesThePlainProduct) {
  for (const auto& [rows, depth, columns] : std::to_array<std::array<Dim, 3>>({{1, 1, 1},
                                                                               {1, 9, 260},
                                                                               {260, 9, 1},
                                                                               {3, 0, 2},
                                                                               {0, 2, 3},
                                                                               {17, 33, 19},
                                                                               {258, 2, 9}})) {
    // Small whole numbers make every dtype exact.
    const Tensor a = As(DType::kDouble, Random<int32_t>({rows, depth}, -3, 4));
    const Tensor b = As(DType::kDouble, Random<int32_t>({depth, columns}, -3, 4));
    const Tensor expected = Product(a, b);
    for (const DType dtype : {DType::kFloat, DType::kDouble, DType::kHalf, DType::kInt32}) {
      for (const int form : {0, 1, 2, 3}) {
        const bool ta = form % 2 == 1;
        const bool tb = form >= 2;
        ASSERT_THAT(
            RunOp("MatMul", {As(dtype, TransposedIf(ta, a)), As(dtype, TransposedIf(tb, b))},
                  {{"transpose_a", ta}, {"transpose_b", tb}}),
            Gives(As(dtype, expected)))
            << a.shape() << b.shape() << " in form " << form;
      }
    }
  }
}

TEST(MatMul, GivesEqualBitsOnAnyNumberOfThreads) {
  const std::array inputs = {Random<float>({300, 40}), Random<float>({40, 270})};
  ASSERT_OK_AND_ASSIGN(const Tensor alone, RunOp("MatMul", inputs, {}, {.threads = 1}));
  EXPECT_THAT(RunOp("MatMul", inputs, {}, {.threads = 4}), Gives(alone));
}

TEST(MatMul, NamesBothShapesWhenTheyDoNotFit) {
  EXPECT_THAT(RunOp("MatMul", {Random<float>({2, 3}), Random<float>({4, 5})}),
              FailsWith("a [2,3] has 3 columns, but b [4,5] has 4 rows"));
}

}  // namespace
}  // namespace sluice::testing
