#include "storage/checkpoint/checkpoint.h"
#include "tests/kernels/literals.h"

namespace sluice::testing {
namespace {

Output DenseTable(const GraphBuilder& graph, const Tensor& empty, const Tensor& deleted) {
  return graph
      .AddOp("MutableDenseHashTableV2", {empty, deleted},
             {{"value_dtype", DType::kInt32}, {"initial_num_buckets", 4}})
      .output();
}

// The keys collide, and enough are removed for the marks of deletion to be cleared away.
TEST(DenseTable, AgreesWithAMapThroughInsertionsAndRemovals) {
  constexpr int kKeys = 400;
  const GraphBuilder graph;
  const Output table = DenseTable(graph, Int(-1), Int(-2));
  const Output keys = Placeholder(graph, DType::kInt32);
  const Operation insert = AddOp("LookupTableInsertV2", {table, keys * 4, keys + 1});
  const Operation remove = AddOp("LookupTableRemoveV2", {table, keys * 4});
  const Output found =
      AddOp("LookupTableFindV2", {table, Range(graph, 0, kKeys) * 4, Int(0)}).output();
  const Output size = AddOp("LookupTableSizeV2", {table}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  std::vector<int32_t> expected(kKeys);
  for (int round = 0; round < 100; ++round) {
    const bool inserts = round % 2 == 0;
    const Tensor some = Random<int32_t>({inserts ? 30 : 300}, 0, kKeys);
    ASSERT_THAT(session.Run({{keys, some}}, {}, {inserts ? insert : remove}), IsOk());
    for (const int32_t key : some.values<int32_t>()) expected[key] = inserts ? key + 1 : 0;
    ASSERT_THAT(session.Run({}, {found, size}),
                GivesAll({IntVector(expected), Long(kKeys - std::ranges::count(expected, 0))}));
  }
}

TEST(DenseTable, ExportsEachKeyInTheBucketThatTensorFlowWouldSearch) {
  const GraphBuilder graph;
  const Output table = DenseTable(graph, Int(-1), Int(-2));
  const auto filled = graph.ControlDependencies(
      {AddOp("LookupTableInsertV2", {table, IntVector({3, 7, 11}), IntVector({1, 2, 3})})});
  const Operation buckets =
      AddOp("LookupTableExportV2", {table}, {{"Tkeys", DType::kInt32}, {"Tvalues", DType::kInt32}});
  EXPECT_THAT(Evaluate(buckets.output(0)), Gives(Ints({4, 1}, {7, -1, 11, 3})));
  EXPECT_THAT(Evaluate(AddOp("LookupTableFindV2", {table, Int(-2), Int(0)}).output()),
              FailsWith("empty_key or deleted_key"));
}

TEST(DenseTable, MayHaveVectorsAsKeys) {
  const GraphBuilder graph;
  const Output table = DenseTable(graph, Longs({0, 0}), Longs({0, 1}));
  const auto filled = graph.ControlDependencies(
      {AddOp("LookupTableInsertV2", {table, Pairs({0, 2}), IntVector({5})})});
  const Output found = AddOp("LookupTableFindV2", {table, Pairs({2, 0, 0, 2}), Int(-1)}).output();
  EXPECT_THAT(Evaluate(Concat({found, found}, -1)), Gives(IntVector({-1, 5, -1, 5})));
}

TEST(AnonymousTable, IsANewOneInEachRun) {
  const GraphBuilder graph;
  const Output table = graph
                           .AddOp("AnonymousMutableHashTable", {},
                                  {{"key_dtype", DType::kInt32}, {"value_dtype", DType::kInt32}})
                           .output();
  const Output key = Placeholder(graph, DType::kInt32);
  const auto filled = graph.ControlDependencies({AddOp("LookupTableInsertV2", {table, key, key})});
  const Output size = AddOp("LookupTableSizeV2", {table}).output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  for (const int k : {1, 2}) EXPECT_THAT(session.Run({{key, Int(k)}}, {size}), GivesAll({Long(1)}));
}

TEST(GenerateVocabRemapping, ReadsOnlyTheFilesThatItMay) {
  const ScratchFolder folder;
  const std::vector<Tensor> files = {Text(folder.Write("new", "a\r\nb\r\nc\r\nd\r\n")),
                                     Text(folder.Write("old", "c\na\nd\n"))};
  const Attrs attrs = {{"new_vocab_offset", 1}, {"num_new_vocab", 3}, {"old_vocab_size", 2}};
  EXPECT_THAT(
      RunOpForAll("GenerateVocabRemapping", files, attrs, {.readable_paths = {folder.path()}}),
      GivesAll({Longs({-1, 0, -1}), Int(1)}));
  EXPECT_THAT(RunOp("GenerateVocabRemapping", files, attrs), FailsWith("--allow-read"));
}

TEST(LoadAndRemapMatrix, TakesNewElementsFromTheInitialValues) {
  const ScratchFolder folder;
  const std::string prefix = folder.path() / "ckpt";
  ASSERT_THAT(internal::WriteCheckpoint(prefix, {{"w", Floats({2, 2}, {1, 2, 3, 4})}}), IsOk());
  const auto load = [&](const Tensor& initial, const SessionOptions& options) {
    return RunOp("LoadAndRemapMatrix",
                 {Text(prefix), Text("w"), Longs({1, -1}), Longs({-1, 0}), initial},
                 {{"num_rows", 2}, {"num_cols", 2}}, options);
  };
  const SessionOptions allowed = {.readable_paths = {folder.path()}};
  EXPECT_THAT(load(Floats({3}, {7, 8, 9}), allowed), Gives(Floats({2, 2}, {7, 3, 8, 9})));
  EXPECT_THAT(load(Floats({1}, {7}), allowed), FailsWith("1 initializing_values for 3"));
  EXPECT_THAT(load(Floats({3}, {7, 8, 9}), {}), FailsWith("--allow-read"));
}

}  // namespace
}  // namespace sluice::testing
