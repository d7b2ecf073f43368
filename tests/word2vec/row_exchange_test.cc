#include "word2vec/sgns/row_exchange.h"

#include "tests/session/tasks.h"

namespace sluice::testing {
namespace {

TEST(RowExchange, AddsUnlikeChangesAndCountsEqualOnesOnce) {
  // By row: none, one task's, equal ones, and ones at right angles.
  const std::array changes = {Floats({4, 2}, {0, 0, 0, 0, 2, 4, 3, 0}),
                              Floats({4, 2}, {0, 0, 5, 6, 2, 4, 0, 7})};
  OnEachTask(
      [&](const Cluster& cluster) {
        const GraphBuilder graph;
        const Output before = Fill(graph, {4, 2}, Tensor::Scalar(1.0F));
        const Output table = Variable(graph, before + changes[cluster.rank()]);
        const Operation exchange = word2vec::ExchangeRows(cluster, table, before);
        ASSERT_OK_AND_ASSIGN(const Session session,
                             Session::Create(graph, {.cluster = &cluster, .replicate = true}));
        ASSERT_THAT(session.Run({}, {}, {exchange}), IsOk());
        EXPECT_THAT(session.Run({}, {table}),
                    IsOkAndHolds(ElementsAre(TensorEq<float>({4, 2}, {1, 1, 6, 7, 3, 5, 4, 8}))));
      },
      /*threads=*/2);
}

}  // namespace
}  // namespace sluice::testing
