#include "tests/kernels/literals.h"
#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

TEST(Segment, GivesAnEmptySegmentWhatTensorFlowDoes) {
  const Tensor data = IntVector({-4, -2, 3});
  const Tensor ids = IntVector({0, 0, 2});
  for (const auto& [op, expected] : {std::pair{"SegmentMean", IntVector({-3, 0, 3})},
                                     {"SegmentProd", IntVector({8, 1, 3})},
                                     {"SegmentMax", IntVector({-2, 0, 3})},
                                     {"SegmentMin", IntVector({-4, 0, 3})}}) {
    EXPECT_THAT(RunOp(op, {data, ids}), Gives(expected)) << op;
  }
  EXPECT_THAT(RunOp("UnsortedSegmentMin", {data, ids, Int(3)}),
              Gives(IntVector({-4, INT32_MAX, 3})));
  EXPECT_THAT(RunOp("UnsortedSegmentMax", {As(DType::kHalf, data), ids, Int(3)}),
              Gives(As(DType::kHalf, IntVector({-2, -65504, 3}))));
}

TEST(SparseSegment, ScalesTheSumOfThePickedRows) {
  const Tensor table = Floats({2}, {2, 6});
  const Tensor rows = IntVector({0, 1, 1, 1, 0});
  const Tensor ids = IntVector({0, 0, 0, 0, 2});
  EXPECT_THAT(RunOp("SparseSegmentSum", {table, rows, ids}), Gives(Floats({3}, {20, 0, 2})));
  EXPECT_THAT(RunOp("SparseSegmentMean", {table, rows, ids}), Gives(Floats({3}, {5, 0, 2})));
  EXPECT_THAT(RunOp("SparseSegmentSqrtNWithNumSegments", {table, rows, ids, Int(4)}),
              Gives(Floats({4}, {10, 0, 2, 0})));
  EXPECT_THAT(RunOp("SparseSegmentSum", {table, ids, ids}), FailsWith("indices[4] is 2"));
  EXPECT_THAT(RunOp("SparseSegmentSum", {table, rows, rows}), FailsWith("must be sorted"));
}

TEST(Bincount, LeavesOutValuesPastItsSize) {
  const Tensor values = Ints({2, 2}, {1, 1, 5, 0});
  EXPECT_THAT(RunOp("Bincount", {values, Int(2), Floats({2, 2}, {1, 2, 4, 8})}),
              Gives(Floats({2}, {8, 3})));
  EXPECT_THAT(RunOp("DenseBincount", {values, Int(2), IntVector({})}),
              Gives(Ints({2, 2}, {0, 2, 1, 0})));
  EXPECT_THAT(RunOp("Bincount", {Int(-1), Int(2), IntVector({})}), FailsWith("cannot be negative"));
}

TEST(SparseTensor, IsSortedOrFilledByRow) {
  const Tensor points = Pairs({2, 1, 0, 1, 2, 0});
  const Tensor values = IntVector({7, 8, 9});
  EXPECT_THAT(RunOpForAll("SparseReorder", {points, values, Longs({3, 2})}),
              IsOkAndHolds(ElementsAre(TensorEq(Pairs({0, 1, 2, 0, 2, 1})),
                                       TensorEq(IntVector({8, 9, 7})))));
  EXPECT_THAT(
      RunOpForAll("SparseFillEmptyRows", {points, values, Longs({3, 2}), Int(-1)}),
      IsOkAndHolds(ElementsAre(
          TensorEq(Pairs({0, 1, 1, 0, 2, 1, 2, 0})), TensorEq(IntVector({8, -1, 7, 9})),
          TensorEq(Tensor::Vector<bool>({false, true, false})), TensorEq(Longs({2, 0, 3})))));
  EXPECT_THAT(RunOp("SparseFillEmptyRows", {points, values, Longs({2, 2}), Int(0)}),
              FailsWith("outside shape [2]"));
}

TEST(SparseReshape, KeepsEachEntryAtItsOffset) {
  EXPECT_THAT(RunOpForAll("SparseReshape", {Pairs({0, 1, 2, 0}), Longs({3, 2}), Longs({-1, 3})}),
              IsOkAndHolds(ElementsAre(TensorEq(Pairs({0, 1, 1, 1})), TensorEq(Longs({2, 3})))));
  EXPECT_THAT(RunOp("SparseReshape", {Pairs({}), Longs({3, 2}), Longs({-1, 4})}),
              FailsWith("cannot be reshaped"));
}

TEST(SparseTensorDenseMatMul, EqualsTheDenseProduct) {
  const Tensor dense = Floats({2, 2}, {0, 2, 3, 4});
  const Tensor values = Floats({3}, {4, 2, 3});
  const Tensor b = Random<float>({2, 2});
  for (const bool ta : {false, true}) {
    for (const bool tb : {false, true}) {
      EXPECT_THAT(
          RunOp("SparseTensorDenseMatMul", {Pairs({1, 1, 0, 1, 1, 0}), values, Longs({2, 2}), b},
                {{"adjoint_a", ta}, {"adjoint_b", tb}}),
          GivesNear(
              RunOp("MatMul", {dense, b}, {{"transpose_a", ta}, {"transpose_b", tb}}).value()));
    }
  }
  EXPECT_THAT(
      RunOp("SparseTensorDenseMatMul", {Pairs({1, 1, 0, 2, 1, 0}), values, Longs({2, 2}), b}),
      FailsWith("a_indices[1] is [0,2]"));
}

}  // namespace
}  // namespace sluice::testing
