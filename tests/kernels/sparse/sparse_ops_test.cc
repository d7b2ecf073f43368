#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

// [[0, 1, -2], [0, 0, 0], [3, 0, 0]]
std::vector<Tensor> Matrix(std::vector<Tensor> more = {}) {
  more.insert(more.begin(), {Pairs({0, 1, 0, 2, 2, 0}), Floats({3}, {1, -2, 3}), Longs({3, 3})});
  return more;
}

TEST(SparseAdd, DropsOnlyTheSumsThatAreBelowTheThreshold) {
  const auto add = [](const Dims& shape) {
    return RunOpForAll("SparseAdd", Matrix({Pairs({0, 2, 1, 1}), Floats({2}, {2.25, 0.25}),
                                            Longs(shape), Floats({}, {0.5})}));
  };
  EXPECT_THAT(add({3, 3}),
              GivesAll({Pairs({0, 1, 1, 1, 2, 0}), Floats({3}, {1, 0.25, 3}), Longs({3, 3})}));
  EXPECT_THAT(add({3, 4}), FailsWith("b has shape [3,4]"));
}

TEST(SparseSparseMaximum, TakesAMissingEntryForZero) {
  EXPECT_THAT(
      RunOpForAll("SparseSparseMaximum", Matrix({Pairs({2, 0}), Floats({1}, {5}), Longs({3, 3})})),
      GivesAll({Pairs({0, 1, 0, 2, 2, 0}), Floats({3}, {1, 0, 5})}));
}

TEST(SparseDenseCwise, BroadcastsOnlyTheDenseOperand) {
  EXPECT_THAT(RunOp("SparseDenseCwiseMul", Matrix({Floats({3}, {10, 20, 30})})),
              Gives(Floats({3}, {20, -60, 30})));
  EXPECT_THAT(RunOp("SparseDenseCwiseAdd", Matrix({Floats({2, 1, 1}, {1, 2})})),
              FailsWith("cannot be broadcast"));
  EXPECT_THAT(RunOp("SparseDenseCwiseDiv", {Pairs({0, 0}), IntVector({1}), Longs({1, 1}), Int(0)}),
              FailsWith("zero"));
  EXPECT_THAT(RunOp("SparseDenseCwiseMul", {Pairs({0, 1}), IntVector({1}), Longs({1, 1}), Int(2)}),
              FailsWith("sp_indices[0] is [0,1], which is outside shape [1,1]"));
}

TEST(SparseReduce, LeavesOutTheZerosThatAreNotStored) {
  EXPECT_THAT(RunOp("SparseReduceMax", Matrix({Int(0)})), Gives(Floats({3}, {3, 1, -2})));
  EXPECT_THAT(RunOp("SparseReduceSum", Matrix({Int(-1)}), {{"keep_dims", true}}),
              Gives(Floats({3, 1}, {-1, 0, 3})));
  EXPECT_THAT(RunOpForAll("SparseReduceSumSparse", Matrix({Int(1)})),
              GivesAll({Longs({2, 1}, {0, 2}), Floats({2}, {-1, 3}), Longs({3})}));
  EXPECT_THAT(RunOp("SparseSoftmax",
                    {Pairs({0, 1, 1, 0, 0, 0}), Floats({3}, {500, 7, 500}), Longs({2, 2})}),
              Gives(Floats({3}, {0.5, 1, 0.5})));
}

TEST(SparseSplit, IsUndoneBySparseConcat) {
  ASSERT_OK_AND_ASSIGN(const auto parts,
                       RunOpForAll("SparseSplit", {Long(-1), Matrix()[0], Matrix()[1], Matrix()[2]},
                                   {{"num_split", 2}}));
  EXPECT_THAT(parts[1], TensorEq(Pairs({0, 0})));
  EXPECT_THAT(parts[4], TensorEq(Longs({3, 2})));
  EXPECT_THAT(RunOpForAll("SparseConcat", parts, {{"concat_dim", 1}}), GivesAll(Matrix()));
}

TEST(SparseSlice, EndsWhereTheTensorDoes) {
  EXPECT_THAT(RunOpForAll("SparseSlice", Matrix({Longs({0, 2}), Longs({2, INT64_MAX})})),
              GivesAll({Pairs({0, 0}), Floats({1}, {-2}), Longs({2, 1})}));
}

TEST(SerializeSparse, IsUndoneRowByRow) {
  for (const DType form : {DType::kString, DType::kVariant}) {
    const GraphBuilder graph;
    const Output packed =
        graph
            .AddOp("SerializeManySparse", {Matrix()[0], Texts({"a", "", "c"}), Matrix()[2]},
                   {{"out_type", form}})
            .output();
    const Operation whole = AddOp("DeserializeSparse", {packed}, {{"dtype", DType::kString}});
    EXPECT_THAT(Evaluate(whole.output(0)), Gives(Matrix()[0]));
    EXPECT_THAT(Evaluate(whole.output(1)), Gives(Texts({"a", "", "c"})));
    EXPECT_THAT(Evaluate(AddOp("DeserializeSparse", {packed}, {{"dtype", DType::kFloat}}).output()),
                FailsWith("must be float32"));
  }
  EXPECT_THAT(RunOp("DeserializeSparse", {Texts({"", "", ""})}, {{"dtype", DType::kFloat}}),
              FailsWith("not a serialised tensor"));
}

TEST(SparseTensorsMap, GivesEachTensorBackOnce) {
  const GraphBuilder graph;
  const Output handles = graph
                             .AddOp("AddManySparseToTensorsMap",
                                    {Matrix()[0], Matrix()[1], Matrix()[2]}, {{"shared_name", "m"}})
                             .output();
  const auto take = [&](const Dims& rows) {
    return Evaluate(AddOp("TakeManySparseFromTensorsMap", {Gather(handles, rows)},
                          {{"shared_name", "m"}, {"dtype", DType::kFloat}})
                        .output(1));
  };
  EXPECT_THAT(take({2, 0}), Gives(Floats({3}, {3, 1, -2})));
  EXPECT_THAT(take({0, 0}), FailsWith("it was taken"));
}

TEST(SetOperation, GivesSortedSets) {
  const Tensor a = Tensor::Of<std::string>({2, 3}, {"c", "a", "c", "x", "y", "z"});
  const auto combine = [&](const char* operation) {
    return RunOpForAll("DenseToSparseSetOperation",
                       {a, Pairs({0, 0, 0, 1}), Texts({"c", "b"}), Longs({2, 9})},
                       {{"set_operation", operation}});
  };
  EXPECT_THAT(combine("intersection"), GivesAll({Pairs({0, 0}), Texts({"c"}), Longs({2, 1})}));
  EXPECT_THAT(combine("b-a"), GivesAll({Pairs({0, 0}), Texts({"b"}), Longs({2, 1})}));
  EXPECT_THAT(combine("a-b").value()[1], TensorEq(Texts({"a", "x", "y", "z"})));
  EXPECT_THAT(combine("union").value()[1], TensorEq(Texts({"a", "b", "c", "x", "y", "z"})));
  EXPECT_THAT(combine("xor"), FailsWith("set_operation is 'xor'"));
  EXPECT_THAT(RunOp("SetSize", {Matrix()[0], IntVector({4, 4, 1}), Matrix()[2]}),
              Gives(IntVector({1, 0, 1})));
}

TEST(Counts, AreByRow) {
  const Tensor numbers = IntVector({1, 1, 5});
  EXPECT_THAT(RunOp("SparseBincount",
                    {Matrix()[0], numbers, Matrix()[2], Int(2), Floats({3}, {0.5, 2, 9})}),
              Gives(Floats({3, 2}, {0, 2.5, 0, 0, 0, 0})));
  EXPECT_THAT(RunOp("RaggedBincount", {Longs({0, 2, 3}), numbers, Int(2), IntVector({})},
                    {{"binary_output", true}}),
              Gives(Ints({2, 2}, {0, 1, 0, 0})));
  EXPECT_THAT(RunOpForAll("RaggedCountSparseOutput", {Longs({0, 2, 3}), numbers, IntVector({})},
                          {{"binary_output", false}}),
              GivesAll({Pairs({0, 1, 1, 5}), IntVector({2, 1}), Longs({2, 6})}));
}

TEST(Cross, TakesOneValueFromEachColumn) {
  const Attrs columns = {{"N", 1}, {"sparse_types", std::vector{DType::kString}}};
  EXPECT_THAT(RunOpForAll("SparseCrossV2",
                          {Pairs({1, 0, 1, 1}), Texts({"a", "b"}), Longs({2, 2}),
                           Longs({2, 2}, {1, 2, 3, 4}), Text("+")},
                          columns),
              GivesAll({Pairs({1, 0, 1, 1, 1, 2, 1, 3}), Texts({"a+3", "a+4", "b+3", "b+4"}),
                        Longs({2, 4})}));
  EXPECT_THAT(RunOp("SparseCrossV2",
                    {Pairs({}), Texts({}), Longs({3, 2}), Longs({1, 1}, {1}), Text("")}, columns),
              FailsWith("one column has 3 rows, and another 1"));
}

TEST(Cross, HashesAsTensorFlowDoes) {
  const auto cross = [](DType dtype) {
    return RunOpForAll("RaggedCross", {Texts({"a", "b"}), Longs({0, 2}), Longs({1, 1}, {7})},
                       {{"ragged_values_types", std::vector{DType::kString}},
                        {"ragged_splits_types", std::vector{DType::kInt64}},
                        {"Nsparse", 0},
                        {"sparse_values_types", std::vector<DType>()},
                        {"input_order", "DR"},
                        {"hashed_output", dtype == DType::kInt64},
                        {"num_buckets", 1'000'000},
                        {"hash_key", 5},
                        {"out_values_type", dtype},
                        {"out_row_splits_type", DType::kInt32}});
  };
  EXPECT_THAT(cross(DType::kString), GivesAll({Texts({"7_X_a", "7_X_b"}), IntVector({0, 2})}));
  EXPECT_THAT(cross(DType::kInt64), GivesAll({Longs({195043, 281784}), IntVector({0, 2})}));
}

TEST(SparseOps, RefuseASizeThatOnlyTheirValuesClaim) {
  constexpr int64_t kHuge = int64_t{1} << 55;
  const std::vector<Tensor> empty = {Pairs({}), Floats({0}, {}), Longs({kHuge, 2})};
  EXPECT_THAT(RunOp("SerializeManySparse", empty), FailsWith("not enough memory"));
  EXPECT_THAT(RunOp("SparseReduceSum", {empty[0], empty[1], empty[2], Int(1)}),
              FailsWith("not enough memory"));
  EXPECT_THAT(RunOp("RaggedTensorToSparse", {Longs({0, kHuge}), Floats({kHuge, 0}, {})}),
              FailsWith("not enough memory"));
  EXPECT_THAT(RunOp("RaggedRange", {Long(INT64_MIN), Long(INT64_MAX), Long(1)}), Not(IsOk()));
}

}  // namespace
}  // namespace sluice::testing
