#include <cmath>
#include <numeric>

#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

constexpr int kTrials = 60;

Tensor Words(const Shape& shape, absl::Span<const std::string> words) {
  return Tensor::Of(shape, words);
}

TEST(Transpose, MovesEachElementToItsPermutedPosition) {
  Dice dice(3);
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = Random<double>(dice.AnyShape());
    Dims order(x.rank());
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < x.rank(); ++i) std::swap(order[i], order[dice.Between(0, i)]);
    Dims dims;
    for (const Dim axis : order) dims.push_back(x.shape().dims()[axis]);
    const Tensor expected = Tabulate(Shape(dims), [&](const Dims& to) {
      Dims from(to.size());
      for (size_t i = 0; i < to.size(); ++i) from[order[i]] = to[i];
      return At(x, from);
    });
    ASSERT_THAT(RunOp("Transpose", {x, Longs(order)}), Gives(expected)) << Shape(order);
  }
}

TEST(Tile, RepeatsAlongEachAxis) {
  Dice dice(4);
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = Random<double>(dice.AnyShape());
    Dims multiples;
    Dims dims;
    for (const Dim dim : x.shape().dims()) {
      dims.push_back(dim * multiples.emplace_back(dice.Between(0, 3)));
    }
    ASSERT_THAT(RunOp("Tile", {x, Longs(multiples)}),
                Gives(Tabulate(Shape(dims), [&](const Dims& i) { return At(x, i); })));
  }
}

TEST(Pad, PutsTheValueAroundWhatSliceTakesOut) {
  Dice dice(5);
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = Random<double>(dice.AnyShape());
    const Tensor paddings = Random<int64_t>({x.rank(), 2}, 0, 3);
    Dims before;
    Dims dims = x.shape().dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      before.push_back(paddings.values<int64_t>()[2 * axis]);
      dims[axis] += before.back() + paddings.values<int64_t>()[(2 * axis) + 1];
    }
    const Tensor padded = Tabulate(Shape(dims), [&](Dims i) {
      for (int axis = 0; axis < x.rank(); ++axis) {
        i[axis] -= before[axis];
        if (i[axis] < 0 || i[axis] >= x.dim(axis)) return 7.0;
      }
      return At(x, i);
    });
    ASSERT_THAT(RunOp("PadV2", {x, paddings, Tensor::Scalar(7.0)}), Gives(padded));
    ASSERT_THAT(RunOp("Slice", {padded, Longs(before), Longs(x.shape().dims())}), Gives(x));
  }
}

TEST(Slice, RejectsABlockThatReachesOutside) {
  EXPECT_THAT(RunOp("Slice", {IntVector({1, 2, 3}), IntVector({2}), IntVector({2})}),
              FailsWith("reaches outside shape [3]"));
}

TEST(StridedSlice, IndexesAsNumPyDoes) {
  const Tensor x = Ints({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto slice = [&](const Dims& begin, const Dims& end, const Dims& steps, Attrs masks) {
    return RunOp("StridedSlice", {x, Longs(begin), Longs(end), Longs(steps)}, std::move(masks));
  };
  // x[-1, ::-2]
  EXPECT_THAT(slice({-1, 0}, {0, 0}, {1, -2},
                    {{"shrink_axis_mask", 1}, {"begin_mask", 2}, {"end_mask", 2}}),
              Gives(IntVector({6, 4})));
  // x[..., None, 1:99]
  EXPECT_THAT(slice({0, 0, 1}, {0, 0, 99}, {1, 1, 1}, {{"ellipsis_mask", 1}, {"new_axis_mask", 2}}),
              Gives(Ints({2, 1, 2}, {2, 3, 5, 6})));
  EXPECT_THAT(slice({1}, {0}, {1}, {}), Gives(Ints({0, 3}, {})));
  EXPECT_THAT(slice({0}, {2}, {INT64_MAX}, {}), Gives(Ints({1, 3}, {1, 2, 3})));
  EXPECT_THAT(slice({0}, {1}, {0}, {}), FailsWith("strides[0] is 0"));
}

TEST(Concat, JoinsWhatSplitCuts) {
  const Tensor whole = Words({2, 4}, {"a", "b", "c", "d", "e", "f", "g", "h"});
  const Tensor left = Words({2, 2}, {"a", "b", "e", "f"});
  const Tensor right = Words({2, 2}, {"c", "d", "g", "h"});
  EXPECT_THAT(RunOpForAll("Split", {Int(-1), whole}, {{"num_split", 2}}),
              IsOkAndHolds(ElementsAre(TensorEq(left), TensorEq(right))));
  EXPECT_THAT(RunOp("ConcatV2", {left, Words({2, 0}, {}), right, Int(1)}), Gives(whole));
  EXPECT_THAT(RunOp("Concat", {Int(1), left, right}), Gives(whole));
}

TEST(Pack, StacksWhatUnpackTakesApart) {
  const Tensor whole = Ints({3, 2}, {1, 4, 2, 5, 3, 6});
  const std::array parts = {IntVector({1, 2, 3}), IntVector({4, 5, 6})};
  EXPECT_THAT(RunOp("Pack", parts, {{"axis", -1}}), Gives(whole));
  EXPECT_THAT(RunOpForAll("Unpack", {whole}, {{"axis", 1}, {"num", 2}}),
              IsOkAndHolds(ElementsAre(TensorEq(parts[0]), TensorEq(parts[1]))));
}

TEST(Gather, PicksAlongAnyAxisForEachBatchEntry) {
  Dice dice(6);
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor params = Random<double>(dice.AnyShape(/*least_rank=*/1));
    const Dims& dims = params.shape().dims();
    const int64_t axis = dice.Between(0, params.rank() - 1);
    const int64_t batch = dice.Between(0, axis);
    Dims index_dims(dims.begin(), dims.begin() + batch);
    index_dims.push_back(dims[axis] == 0 ? 0 : dice.Between(0, 3));
    const Tensor indices = Random<int32_t>(Shape(index_dims), 0, static_cast<double>(dims[axis]));
    const Tensor wide_indices = As(DType::kDouble, indices);
    Dims output_dims = dims;
    output_dims[axis] = index_dims.back();
    const Tensor expected = Tabulate(Shape(output_dims), [&](Dims i) {
      Dims which(i.begin(), i.begin() + batch);
      which.push_back(i[axis]);
      i[axis] = static_cast<Dim>(At(wide_indices, which));
      return At(params, i);
    });
    ASSERT_THAT(RunOp("GatherV2", {params, indices, Tensor::Scalar(axis)}, {{"batch_dims", batch}}),
                Gives(expected));
  }
}

TEST(Gather, NamesTheIndexThatIsOutOfRange) {
  EXPECT_THAT(RunOp("Gather", {IntVector({1, 2, 3}), Ints({2, 2}, {0, 1, 3, 2})}),
              FailsWith("indices[1,0] is 3, but must be in [0, 3)"));
  EXPECT_THAT(RunOp("Gather", {IntVector({1, 2, 3}), Int(-1)}), FailsWith("indices is -1"));
}

TEST(DynamicPartition, KeepsTheOrderWithinEachPart) {
  EXPECT_THAT(RunOpForAll("DynamicPartition", {IntVector({10, 20, 30}), IntVector({2, 0, 2})},
                          {{"num_partitions", 3}}),
              IsOkAndHolds(ElementsAre(TensorEq(IntVector({20})), TensorEq(IntVector({})),
                                       TensorEq(IntVector({10, 30})))));
}

TEST(DynamicStitch, LetsTheLastRowWinAndLeavesZerosInGaps) {
  EXPECT_THAT(RunOp("DynamicStitch", {IntVector({3, 0}), Int(0), IntVector({1, 2}), Int(9)}),
              Gives(IntVector({9, 0, 0, 1})));
  EXPECT_THAT(RunOp("DynamicStitch", {Int(-1), Int(9)}), FailsWith("cannot be negative"));
}

TEST(Unique, TakesZerosAsEqualAndNansAsDistinct) {
  EXPECT_THAT(RunOpForAll("Unique", {Floats({6}, {2, 0, NAN, -0.0, NAN, 2})}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({4}, {2, 0, NAN, NAN}),
                                       TensorEq(IntVector({0, 1, 2, 1, 3, 0})))));
}

TEST(SparseToDense, ChecksOrderOnlyWhenAsked) {
  const std::array inputs = {Ints({2, 2}, {1, 0, 0, 1}), IntVector({2, 2}), IntVector({5, 6}),
                             Int(-1)};
  EXPECT_THAT(RunOp("SparseToDense", inputs), FailsWith("out of order"));
  EXPECT_THAT(RunOp("SparseToDense", inputs, {{"validate_indices", false}}),
              Gives(Ints({2, 2}, {-1, 6, 5, -1})));
  EXPECT_THAT(RunOp("SparseToDense", {IntVector({2}), IntVector({2}), Int(1), Int(0)},
                    {{"validate_indices", false}}),
              FailsWith("outside shape [2]"));
}

TEST(Range, CountsInEitherDirection) {
  EXPECT_THAT(RunOp("Range", {Int(5), Int(-2), Int(-3)}), Gives(IntVector({5, 2, -1})));
  EXPECT_THAT(RunOp("Range", {Int(INT32_MIN), Int(INT32_MAX), Int(INT32_MAX)}),
              Gives(IntVector({INT32_MIN, -1, INT32_MAX - 1})));
  EXPECT_THAT(RunOp("Range", {Int(0), Int(1), Int(0)}), FailsWith("delta is 0"));
}

TEST(Fill, ReportsASizeThatNoMachineHas) {
  EXPECT_THAT(RunOp("Fill", {Longs({1 << 30, 1 << 20}), Int(1)}), FailsWith("not enough memory"));
}

TEST(BroadcastGradientArgs, ListsTheAxesThatStretch) {
  EXPECT_THAT(RunOpForAll("BroadcastGradientArgs", {IntVector({2, 1, 4}), IntVector({3, 1})}),
              IsOkAndHolds(ElementsAre(TensorEq(IntVector({1})), TensorEq(IntVector({0, 2})))));
}

TEST(InvertPermutation, RejectsARepeat) {
  EXPECT_THAT(RunOp("InvertPermutation", {IntVector({2, 0, 1})}), Gives(IntVector({1, 2, 0})));
  EXPECT_THAT(RunOp("InvertPermutation", {IntVector({1, 1})}), FailsWith("it has 1 twice"));
}

TEST(CheckNumerics, SaysWhichElementIsWrong) {
  EXPECT_THAT(RunOp("CheckNumerics", {Floats({1, 2}, {1, INFINITY})}, {{"message", "logits"}}),
              FailsWith("logits: element [0,1] is inf"));
}

TEST(Assert, ShowsItsDataOnlyOnFailure) {
  const Tensor data = IntVector({1, 2, 3, 4});
  EXPECT_THAT(RunOp("Assert", {Tensor::Scalar(true), data}), IsOk());
  EXPECT_THAT(RunOp("Assert", {Tensor::Scalar(false), data}),
              FailsWith("assertion failed: [1 2 3...]"));
}

}  // namespace
}  // namespace sluice::testing
