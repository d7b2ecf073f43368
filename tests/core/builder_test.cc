#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

TEST(GraphBuilder, NamesNodesByScopeAndKeepsThemUnique) {
  const GraphBuilder graph;
  const auto add = [&] { return Placeholder(graph.Named("x"), DType::kFloat).operation().name(); };
  std::vector<std::string> names = {add(), add()};
  for (int i = 0; i < 2; ++i) {
    const auto scope = graph.NameScope("layer");
    names.push_back(add());
  }
  EXPECT_THAT(names, ElementsAre("x", "x_1", "layer/x", "layer_1/x"));
}

TEST(GraphBuilder, GivesNumbersTheDtypeThatTheOpNeeds) {
  const GraphBuilder graph;
  EXPECT_THAT(Evaluate(Const(graph, Tensor::Scalar(1.0)) * 0.1), Gives(Tensor::Scalar(0.1)));
  Const(graph, Int(1)) * 0.5;
  EXPECT_THAT(graph.status(), FailsWith("cannot be a int32"));
}

TEST(GraphBuilder, InfersShapesThroughShapeOps) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {kUnknownDim, 6});
  const Output w = Placeholder(graph, DType::kFloat, {6, 4});
  EXPECT_EQ(MatMul(x, w).shape(), (PartialShape{kUnknownDim, 4}));
  EXPECT_EQ(Reshape(x, AddOp("Shape", {w}).output()).shape(), (PartialShape{6, 4}));
}

TEST(GraphBuilder, KeepsTheFirstErrorAndGoesOnSafely) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {2, 3});
  const Output wrong = MatMul(x, x);
  EXPECT_FALSE(wrong.is_valid());
  Minimize(Mean(Split(Transpose(wrong, {1, 0}), 2, 0)[1] + 1), Adagrad{0.1});
  EXPECT_THAT(Session::Create(graph), FailsWith("node 'MatMul' (MatMul): a [2,3] has 3 columns"));
}

TEST(GraphBuilder, RejectsAnOutputOfAnotherGraph) {
  const GraphBuilder graph;
  Zeros(graph, {1}) + Zeros(GraphBuilder(), {1});
  EXPECT_THAT(graph.status(), FailsWith("input 1 is not a tensor of this graph"));
}

TEST(GraphBuilder, GoesOnFromALoadedGraph) {
  const GraphBuilder first;
  Identity(first.Named("x"), Const(first, Int(20)));
  const GraphBuilder second(first.Build().value());
  EXPECT_THAT(Evaluate(second.FindOutput("x:0") + 1), Gives(Int(21)));
}

}  // namespace
}  // namespace sluice::testing
