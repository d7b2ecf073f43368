#include "sluice/export.h"
#include "sluice/graph_io.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

// Of two runs of one session, since only the first fills the tables.
void ExpectGives(const Graph& frozen, const std::string& fetch, const Tensor& expected,
                 const std::vector<std::pair<Name, Tensor>>& feeds = {}) {
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(frozen));
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(session.Run(feeds, {fetch}), IsOkAndHolds(ElementsAre(TensorEq(expected))));
  }
}

// Adds "table", and "found", which looks up 7 and 8 in it.
Output AddTable(const GraphBuilder& graph, const std::string& op, const std::string& version) {
  const Attrs types = {{"key_dtype", DType::kInt32}, {"value_dtype", DType::kFloat}};
  const Output table = graph.Named("table").AddOp(op + version, {}, types).output();
  graph.Named("found").AddOp("LookupTableFind" + version,
                             {table, IntVector({7, 8}), Tensor::Scalar(-1.0F)});
  return table;
}

TEST(Freeze, KeepsWhatAMutableTableHolds) {
  const ScratchFolder folder;
  for (const std::string version : {"", "V2"}) {
    const GraphBuilder graph;
    const Output table = AddTable(graph, "MutableHashTable", version);
    const Operation insert =
        graph.AddOp("LookupTableInsert" + version, {table, IntVector({7}), Floats({1}, {2})});
    graph.Named("remove").AddOp("LookupTableRemove" + version, {table, IntVector({7})});
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
    ASSERT_THAT(session.Run({}, {}, {insert}), IsOk());
    ASSERT_THAT(session.Save(folder.path() / "c"), IsOk());

    ASSERT_OK_AND_ASSIGN(const Graph frozen, Freeze(*graph.Build(), {{"found"}, folder.path()}));
    ExpectGives(frozen, "found", Floats({2}, {2, -1}));
    EXPECT_THAT(Freeze(*graph.Build(), {{"found", "remove"}, folder.path()}),
                FailsWith("may take keys out of the table"));
  }
}

TEST(Freeze, FindsTheNodeThatFillsATable) {
  const GraphBuilder graph;
  const Output table = AddTable(graph, "HashTable", "V2");
  EXPECT_THAT(Freeze(*graph.Build(), {{"found"}}), FailsWith("no node fills the table"));
  graph.AddOp("InitializeTableV2", {table, IntVector({8}), Floats({1}, {3})});
  ASSERT_OK_AND_ASSIGN(const Graph frozen, Freeze(*graph.Build(), {{"found"}}));
  ExpectGives(frozen, "found", Floats({2}, {-1, 3}));
}

TEST(Freeze, TakesInAVocabularyFile) {
  const ScratchFolder folder;
  const std::filesystem::path model = WriteSavedModel(folder);
  ASSERT_OK_AND_ASSIGN(const Graph frozen, Freeze(LoadGraph(model).value(), {{"line"}}));
  std::filesystem::remove_all(model);
  ExpectGives(frozen, "line", Tensor::Vector<std::string>({"1", "0"}),
              {{"word", Tensor::Vector<std::string>({"one", "zero"})}});
}

}  // namespace
}  // namespace sluice::testing
