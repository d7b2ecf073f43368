#include "word2vec/sgns/row_exchange.h"

#include "tests/session/tasks.h"

namespace sluice::testing {
namespace {

TEST(RowExchange, AddsUnlikeChangesAndCountsEqualOnesLessThanTwice) {
  // By row: none, one task's, equal ones, ones at right angles, and one that is not due.
  const std::array changes = {Floats({5, 2}, {0, 0, 0, 0, 2, 4, 3, 0, 0, 0}),
                              Floats({5, 2}, {0, 0, 5, 6, 2, 4, 0, 7, 8, 0})};
  OnEachTask(
      [&](const Cluster& cluster) {
        const GraphBuilder graph;
        const Output table = Variable(graph, Fill(graph, {5, 2}, Tensor::Scalar(1.0F)));
        const Operation train = AddOp("AssignAdd", {table, changes[cluster.rank()]});
        const auto exchange = word2vec::AddRowExchange(cluster, table, Range(graph, 0, 4, 1));
        ASSERT_OK_AND_ASSIGN(const Session session,
                             Session::Create(graph, {.cluster = &cluster, .replicate = true}));
        // The second merge has nothing left to do.
        for (const Operation& step : {exchange.start, train, exchange.merge, exchange.merge}) {
          ASSERT_THAT(session.Run({}, {}, {step}), IsOk());
        }
        const float own = cluster.rank() == 0 ? 1 : 9;
        EXPECT_THAT(
            session.Run({}, {table}),
            IsOkAndHolds(ElementsAre(TensorEq<float>({5, 2}, {1, 1, 6, 7, 4, 7, 4, 8, own, 1}))));
      },
      /*threads=*/2);
}

TEST(RowExchange, RarerRowsWaitLonger) {
  EXPECT_EQ(word2vec::RowsDueAfter(1), word2vec::RowsDueAfter(7));
  EXPECT_EQ(word2vec::RowsDueAfter(12), 4 * word2vec::RowsDueAfter(1));
  EXPECT_EQ(word2vec::RowsDueAfter(64), INT32_MAX);
}

}  // namespace
}  // namespace sluice::testing
