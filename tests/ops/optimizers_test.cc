#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

absl::StatusOr<std::vector<Tensor>> Train(const Operation& step, int count,
                                          std::vector<Name> fetches) {
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(step.graph()));
  for (int i = 0; i < count; ++i) SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
  return session.Run({}, std::move(fetches));
}

TEST(Minimize, FitsALine) {
  for (const auto declare : {Variable, ResourceVariable}) {
    const GraphBuilder graph;
    const Output slope = ReadVariable(declare(graph, Zeros(graph, {})));
    const Output offset = ReadVariable(declare(graph, Zeros(graph, {})));
    const Output error = slope * Floats({3}, {-1, 0, 2}) + offset - Floats({3}, {-1, 2, 8});
    EXPECT_THAT(Train(Minimize(Mean(Square(error)), GradientDescent{0.2}), 100, {slope, offset}),
                IsOkAndHolds(ElementsAre(TensorNear<float>({}, {3}), TensorNear<float>({}, {2}))));
  }
}

TEST(Minimize, ComputesEveryGradientBeforeAnyUpdate) {
  const GraphBuilder graph;
  const Output a = Variable(graph, Const(graph, Floats({}, {2})));
  const Output b = Variable(graph, Const(graph, Floats({}, {3})));
  EXPECT_THAT(Train(Minimize(a * b, GradientDescent{1}), 1, {a, b}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {-1}), TensorEq<float>({}, {1}))));
}

TEST(Minimize, TakesTheSameStepsSparselyAsDensely) {
  const auto train = [](auto declare, const auto& optimizer, bool is_sparse) {
    const GraphBuilder graph;
    const Output table = declare(graph, Const(graph, Floats({3, 2}, {1, 2, 3, 4, 5, 6})));
    const Output rows = Gather(is_sparse ? table : ReadVariable(table) * 1, {2, 0, 2});
    const Output value = ReadVariable(table);
    const Operation step = Minimize(Sum(Square(rows)), optimizer);
    const Graph built = graph.Build().value();
    const auto is_sparse_update = [](const Node& node) {
      return node.op.ends_with("ScatterSub") || node.op.ends_with("SparseApplyAdagrad");
    };
    EXPECT_EQ(std::ranges::any_of(built.nodes(), is_sparse_update), is_sparse);
    return Train(step, 3, {value}).value().front();
  };
  for (const auto declare : {Variable, ResourceVariable}) {
    EXPECT_THAT(train(declare, GradientDescent{0.1}, true),
                TensorNear(train(declare, GradientDescent{0.1}, false)));
    EXPECT_THAT(train(declare, Adagrad{0.1}, true),
                TensorNear(train(declare, Adagrad{0.1}, false)));
  }
}

TEST(Minimize, RejectsAListedVariableWithNoPathToTheLoss) {
  const GraphBuilder graph;
  const Output used = Variable(graph, Zeros(graph, {}));
  const Output unused = Variable(graph.Named("unused"), Zeros(graph, {}));
  Minimize(Square(used), GradientDescent{1}, {used, unused});
  EXPECT_THAT(graph.status(), FailsWith("variable 'unused' has no path"));
}

}  // namespace
}  // namespace sluice::testing
