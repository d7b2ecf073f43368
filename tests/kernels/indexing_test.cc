#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

TEST(GatherNd, PicksSlicesAndChecksEachCoordinate) {
  const Tensor params = Ints({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT(RunOp("GatherNd", {params, Ints({2, 2}, {1, 0, 0, 1})}),
              Gives(Ints({2, 2}, {4, 5, 2, 3})));
  const Tensor outside = Ints({2, 2}, {1, 1, 0, 2});
  EXPECT_THAT(RunOp("GatherNd", {params, outside}), FailsWith("indices[1] is [0,2]"));
  EXPECT_THAT(RunOp("GatherNd", {params, outside}, {{"bad_indices_policy", "IGNORE"}}),
              Gives(Ints({2, 2}, {6, 7, 0, 0})));
  EXPECT_THAT(RunOp("GatherNd", {params, outside}, {{"bad_indices_policy", "CLAMP"}}),
              FailsWith("CLAMP"));
}

TEST(ScatterNd, AppliesEachUpdateOfARepeatedPlace) {
  const Tensor places = Ints({3, 1}, {2, 0, 2});
  const Tensor updates = IntVector({3, 20, 2});
  EXPECT_THAT(RunOp("ScatterNd", {places, updates, IntVector({3})}), Gives(IntVector({20, 0, 5})));
  for (const auto& [op, expected] : {std::pair{"TensorScatterUpdate", IntVector({20, 10, 2})},
                                     {"TensorScatterAdd", IntVector({30, 10, 15})},
                                     {"TensorScatterSub", IntVector({-10, 10, 5})},
                                     {"TensorScatterMin", IntVector({10, 10, 2})},
                                     {"TensorScatterMax", IntVector({20, 10, 10})}}) {
    EXPECT_THAT(RunOp(op, {IntVector({10, 10, 10}), places, updates}), Gives(expected)) << op;
  }
}

TEST(Reverse, FlipsAndRollsAlongAnyAxis) {
  Dice dice(7);
  for (int trial = 0; trial < 60; ++trial) {
    const Tensor x = Random<double>(dice.AnyShape(1));
    const auto axis = static_cast<int>(dice.Between(0, x.rank() - 1));
    const Dim size = x.dim(axis);
    const Dim shift = dice.Between(-9, 9);
    const auto moved = [&](const auto& source) {
      return Tabulate(x.shape(), [&](Dims at) {
        at[axis] = source(at[axis]);
        return At(x, at);
      });
    };
    EXPECT_THAT(RunOp("ReverseV2", {x, Longs({axis - x.rank()})}),
                Gives(moved([&](Dim i) { return size - 1 - i; })));
    EXPECT_THAT(RunOp("Roll", {x, Longs({shift}), Longs({axis})}),
                Gives(moved([&](Dim i) { return (i - shift + (9 * size)) % size; })));
  }
}

TEST(ReverseSequence, LeavesWhatLiesPastEachLength) {
  const Tensor x = Ints({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(RunOp("ReverseSequence", {x, Longs({2, 3})}, {{"seq_dim", 1}}),
              Gives(Ints({2, 3}, {2, 1, 3, 6, 5, 4})));
  EXPECT_THAT(RunOp("ReverseSequence", {x, Longs({2, 4})}, {{"seq_dim", 1}}),
              FailsWith("seq_lengths[1] is 4"));
}

TEST(MirrorPad, ReflectsCornersToo) {
  const Tensor x = Ints({2, 2}, {1, 2, 3, 4});
  const Tensor paddings = Ints({2, 2}, {1, 0, 0, 1});
  EXPECT_THAT(RunOp("MirrorPad", {x, paddings}, {{"mode", "REFLECT"}}),
              Gives(Ints({3, 3}, {3, 4, 3, 1, 2, 1, 3, 4, 3})));
  EXPECT_THAT(RunOp("MirrorPad", {x, paddings}, {{"mode", "SYMMETRIC"}}),
              Gives(Ints({3, 3}, {1, 2, 2, 1, 2, 2, 3, 4, 4})));
  EXPECT_THAT(RunOp("MirrorPad", {x, Ints({2, 2}, {2, 0, 0, 0})}, {{"mode", "REFLECT"}}),
              FailsWith("too wide"));
}

TEST(SplitV, GivesTheRestToTheOpenSize) {
  const auto split = [](const Dims& sizes) {
    return RunOpForAll("SplitV", {IntVector({1, 2, 3}), Longs(sizes), Int(0)}, {{"num_split", 2}});
  };
  EXPECT_THAT(split({-1, 1}),
              IsOkAndHolds(ElementsAre(TensorEq(IntVector({1, 2})), TensorEq(IntVector({3})))));
  for (const Dims& wrong : {Dims{1, 1}, Dims{-1, 4}, Dims{-1, -1}, Dims{-2, 3}}) {
    EXPECT_THAT(split(wrong), FailsWith("does not split"));
  }
}

TEST(OneHot, TurnsNothingOnForAnIndexOutOfRange) {
  EXPECT_THAT(RunOp("OneHot", {IntVector({1, -1, 2}), Int(2), Int(7), Int(0)}, {{"axis", 0}}),
              Gives(Ints({2, 3}, {0, 0, 0, 7, 0, 0})));
}

TEST(Where, ListsCoordinatesInRowMajorOrder) {
  EXPECT_THAT(RunOp("Where", {Floats({2, 2}, {0, 0.5, -1, 0})}),
              Gives(Tensor::Of<int64_t>({2, 2}, {0, 1, 1, 0})));
}

TEST(Sets, KeepTheOrderInWhichElementsCome) {
  const Tensor x = IntVector({5, 2, 5, 7});
  EXPECT_THAT(
      RunOpForAll("ListDiff", {x, IntVector({2, 9})}),
      IsOkAndHolds(ElementsAre(TensorEq(IntVector({5, 5, 7})), TensorEq(IntVector({0, 2, 3})))));
  EXPECT_THAT(
      RunOpForAll("UniqueWithCounts", {x}),
      IsOkAndHolds(ElementsAre(TensorEq(IntVector({5, 2, 7})), TensorEq(IntVector({0, 1, 0, 2})),
                               TensorEq(IntVector({2, 1, 1})))));
}

TEST(Bitcast, TradesALastAxisForWidth) {
  EXPECT_THAT(RunOp("Bitcast", {Floats({}, {1})}, {{"type", DType::kInt32}}),
              Gives(Int(0x3f800000)));
  EXPECT_THAT(RunOp("Bitcast", {Ints({1, 2}, {-1, -1})}, {{"type", DType::kInt64}}),
              Gives(Longs({-1})));
  EXPECT_THAT(RunOp("Bitcast", {IntVector({1, 2, 3})}, {{"type", DType::kInt64}}),
              FailsWith("takes 2 elements"));
}

TEST(LinSpace, IncludesBothEnds) {
  EXPECT_THAT(RunOp("LinSpace", {Floats({}, {1}), Floats({}, {2}), Int(3)}),
              Gives(Floats({3}, {1, 1.5, 2})));
}

TEST(EnsureShape, RefusesAnotherShape) {
  EXPECT_THAT(RunOp("EnsureShape", {IntVector({1})}, {{"shape", PartialShape{2}}}),
              FailsWith("must have shape [2]"));
}

TEST(UniqueV2, ComparesWholeSlices) {
  EXPECT_THAT(
      RunOpForAll("UniqueWithCountsV2", {Ints({2, 3}, {1, 0, 1, 2, 2, 2}), IntVector({-1})}),
      IsOkAndHolds(ElementsAre(TensorEq(Ints({2, 2}, {1, 0, 2, 2})), TensorEq(IntVector({0, 1, 0})),
                               TensorEq(IntVector({2, 1})))));
}

TEST(UnravelIndex, HasARowForEachAxis) {
  EXPECT_THAT(RunOp("UnravelIndex", {IntVector({2, 5, 7}), IntVector({3, 3})}),
              Gives(Ints({2, 3}, {0, 1, 2, 2, 2, 1})));
  EXPECT_THAT(RunOp("UnravelIndex", {Int(9), IntVector({3, 3})}), FailsWith("must be in [0, 9)"));
}

TEST(Inplace, ChangesACopyAndWrapsItsRowsAround) {
  const Tensor x = IntVector({1, 2, 3});
  EXPECT_THAT(RunOp("InplaceAdd", {x, IntVector({-1, 5}), IntVector({10, 20})}),
              Gives(IntVector({1, 2, 33})));
  EXPECT_THAT(RunOp("InplaceUpdate", {x, IntVector({0}), IntVector({7})}),
              Gives(IntVector({7, 2, 3})));
  EXPECT_THAT(x, TensorEq(IntVector({1, 2, 3})));
}

TEST(SliceUpdate, WritesWhereTheSliceWouldRead) {
  const Tensor x = IntVector({1, 2, 3, 4});
  EXPECT_THAT(RunOp("TensorStridedSliceUpdate",
                    {x, IntVector({3}), IntVector({0}), IntVector({-2}), Int(0)}),
              Gives(IntVector({1, 0, 3, 0})));
  EXPECT_THAT(RunOp("XlaDynamicUpdateSlice", {x, IntVector({8, 9}), IntVector({3})}),
              Gives(IntVector({1, 2, 8, 9})));
  EXPECT_THAT(RunOp("XlaDynamicSlice", {x, IntVector({-1}), IntVector({2})}),
              Gives(IntVector({1, 2})));
  EXPECT_THAT(RunOp("XlaDynamicSlice", {x, IntVector({0}), IntVector({5})}),
              FailsWith("does not fit"));
}

}  // namespace
}  // namespace sluice::testing
