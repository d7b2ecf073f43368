#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

// [[[1, 2, 3], []], [[4]]]
std::vector<Tensor> Nested(std::vector<Tensor> more = {}) {
  more.insert(more.begin(), {Longs({0, 2, 3}), Longs({0, 3, 3, 4}), IntVector({1, 2, 3, 4})});
  return more;
}

TEST(RaggedGather, HasAnAxisForEachOfItsIndices) {
  EXPECT_THAT(RunOpForAll("RaggedGather", Nested({Int(0)}), {{"OUTPUT_RAGGED_RANK", 1}}),
              GivesAll({Longs({0, 3, 3}), IntVector({1, 2, 3})}));
  EXPECT_THAT(
      RunOpForAll("RaggedGather", Nested({Ints({2, 1}, {1, 1})}), {{"OUTPUT_RAGGED_RANK", 3}}),
      GivesAll({Longs({0, 1, 2}), Longs({0, 1, 2}), Longs({0, 1, 2}), IntVector({4, 4})}));
  EXPECT_THAT(RunOp("RaggedGather", Nested({Int(2)}), {{"OUTPUT_RAGGED_RANK", 1}}),
              FailsWith("indices is 2"));
}

TEST(RaggedRange, HasAnEmptyRowWhereTheDeltaLeadsAway) {
  EXPECT_THAT(RunOpForAll("RaggedRange", {IntVector({0, 5, 5}), Int(3), IntVector({2, 1, -1})}),
              GivesAll({Longs({0, 2, 2, 4}), IntVector({0, 2, 5, 4})}));
  EXPECT_THAT(RunOp("RaggedRange", {Int(0), Int(1), Int(0)}), FailsWith("delta is 0"));
}

TEST(RaggedTensorToSparse, ChecksEachLevel) {
  EXPECT_THAT(RunOpForAll("RaggedTensorToSparse", Nested()),
              GivesAll({Longs({4, 3}, {0, 0, 0, 0, 0, 1, 0, 0, 2, 1, 0, 0}),
                        IntVector({1, 2, 3, 4}), Longs({2, 2, 3})}));
  EXPECT_THAT(RunOp("RaggedTensorToSparse", {Longs({0, 3}), IntVector({1, 2})}),
              FailsWith("rt_nested_splits[0] ends with 3, but there are 2 items"));
  EXPECT_THAT(RunOp("RaggedTensorToSparse", {Longs({0, 2, 1}), IntVector({1})}),
              FailsWith("never fall"));
}

TEST(RaggedTensorToTensor, PadsAndCuts) {
  const Attrs kinds = {{"row_partition_types",
                        std::vector<std::string>{"FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"}}};
  const auto dense = [&](const Tensor& shape, const Dims& row_ids) {
    return RunOp("RaggedTensorToTensor",
                 {shape, Nested()[2], Int(9), Long(2), Longs(row_ids), Nested()[1]}, kinds);
  };
  EXPECT_THAT(dense(Int(-1), {0, 0, 1}),
              Gives(Ints({2, 2, 3}, {1, 2, 3, 9, 9, 9, 4, 9, 9, 9, 9, 9})));
  EXPECT_THAT(dense(IntVector({3, 1, 2}), {0, 0, 1}), Gives(Ints({3, 1, 2}, {1, 2, 4, 9, 9, 9})));
  EXPECT_THAT(dense(Int(-1), {0, 1, 0}), FailsWith("must be sorted"));
  EXPECT_THAT(dense(Int(-1), {0, 1}), FailsWith("has 3 rows, but must have 2"));
}

TEST(RaggedVariants, CanBePickedAndJoinedAgain) {
  const GraphBuilder graph;
  const Output rows = graph
                          .AddOp("RaggedTensorToVariant", {Nested()[0], Nested()[1], Nested()[2]},
                                 {{"batched_input", true}})
                          .output();
  const auto unpack = [](const Output& variants, int levels) {
    return AddOp(
        "RaggedTensorFromVariant", {variants},
        {{"input_ragged_rank", -1}, {"output_ragged_rank", levels}, {"Tvalues", DType::kInt32}});
  };
  const Operation swapped = unpack(Gather(rows, {1, 0}), 2);
  EXPECT_THAT(Evaluate(swapped.output(0)), Gives(Longs({0, 1, 3})));
  EXPECT_THAT(Evaluate(swapped.output(1)), Gives(Longs({0, 1, 4, 4})));
  EXPECT_THAT(Evaluate(swapped.output(2)), Gives(IntVector({4, 1, 2, 3})));
  EXPECT_THAT(Evaluate(unpack(rows, 1).output()), FailsWith("variant 0 has ragged rank 1, not 0"));
}

TEST(RaggedFillEmptyRows, PutsTheDefaultIntoEachEmptyRow) {
  EXPECT_THAT(
      RunOpForAll("RaggedFillEmptyRows", {Longs({2, 0}), Texts({"a", "b"}), Long(3), Text("-")}),
      GivesAll({Longs({0, 1, 2}), Texts({"b", "-", "a"}),
                Tensor::Vector<bool>({false, true, false}), Longs({2, 0})}));
  EXPECT_THAT(RunOpForAll("RaggedFillEmptyRowsGrad", {Longs({2, 0}), Floats({4}, {1, 2, 3, 4})}),
              GivesAll({Floats({2}, {3, 1}), Floats({}, {6})}));
}

}  // namespace
}  // namespace sluice::testing
