#include <set>

#include "core/registry/op_def.h"
#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

void AddMathCases(std::vector<GradientCase>& cases) {
  for (const char* op : {"Abs", "Neg", "Sign", "Floor", "Ceil", "Square", "Exp", "Tanh", "Sigmoid",
                         "Softplus", "Relu", "Softmax", "LogSoftmax", "BiasAddGrad"}) {
    cases.push_back({op, {Any({2, 3})}});
  }
  for (const char* op : {"Sqrt", "Rsqrt", "Reciprocal", "Inv", "Log", "Log1p"}) {
    cases.push_back({op, {Positive({2, 3})}});
  }
  for (const char* op : {"Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "FloorDiv", "FloorMod",
                         "Maximum", "Minimum", "SquaredDifference"}) {
    cases.push_back({op, {Positive({2, 1, 3}), Positive({2, 1})}});
  }
  for (const char* op : {"ReluGrad", "SigmoidGrad", "TanhGrad", "AddN"}) {
    cases.push_back({op, {Any({4}), Any({4})}});
  }
  for (const char* op : {"Sum", "Mean", "Prod", "Max", "Min"}) {
    cases.push_back({op, {Any({2, 3, 2}), IntVector({0, -1})}});
    cases.push_back({op, {Any({2, 3}), Int(1)}, {{"keep_dims", true}}});
  }
  for (const bool ta : {false, true}) {
    for (const bool tb : {false, true}) {
      cases.push_back({"MatMul",
                       {Any(ta ? Shape{3, 2} : Shape{2, 3}), Any(tb ? Shape{4, 3} : Shape{3, 4})},
                       {{"transpose_a", ta}, {"transpose_b", tb}}});
    }
  }
  const Tensor flags = Tensor::Vector<bool>({true, false});
  cases.insert(
      cases.end(),
      {{"Prod", {Tensor::Of<double>({2, 3}, {0, 2, 3, 0, 0, 4}), Int(1)}},
       {"Cast", {Any({2})}, {{"DstT", DType::kDouble}}},
       {"Select", {flags, Any({2, 3}), Any({2, 3})}},
       {"SelectV2", {flags, Any({3, 1}), Any({})}},
       {"SegmentSum", {Any({3, 2}), IntVector({0, 2, 2})}},
       {"UnsortedSegmentSum", {Any({4, 2}), IntVector({2, -1, 0, 2}), Int(3)}},
       {"BiasAdd", {Any({2, 3, 2}), Any({3})}, {{"data_format", "NCHW"}}},
       {"SoftmaxCrossEntropyWithLogits", {Any({2, 2}), Tensor::Of<double>({1, 2}, {0.3, 0.7})}},
       {"SparseSoftmaxCrossEntropyWithLogits", {Any({2, 3}), IntVector({2, 0})}}});
}

void AddArrayCases(std::vector<GradientCase>& cases) {
  const Tensor begin = IntVector({-1, 0});
  const Tensor end = IntVector({0, 3});
  const Tensor steps = IntVector({-1, 2});
  const Tensor paddings = Ints({2, 2}, {1, 0, 2, 1});
  cases.insert(cases.end(),
               {{"Identity", {Any({2})}},
                {"CheckNumerics", {Any({2})}, {{"message", "x"}}},
                {"PlaceholderWithDefault", {Any({2})}, {{"shape", PartialShape::Unknown()}}},
                {"Fill", {IntVector({2, 2}), Any({})}},
                {"ZerosLike", {Any({2})}},
                {"OnesLike", {Any({2})}},
                {"Reshape", {Any({2, 3}), IntVector({3, -1})}},
                {"ExpandDims", {Any({2}), Int(0)}},
                {"Squeeze", {Any({1, 2})}},
                {"Transpose", {Any({2, 3, 2}), IntVector({1, -1, 0})}},
                {"BroadcastTo", {Any({2, 1}), IntVector({2, 2, 3})}},
                {"Tile", {Any({2, 2}), IntVector({2, 3})}},
                {"Slice", {Any({3, 3}), IntVector({1, 0}), IntVector({-1, 2})}},
                {"Pad", {Any({2, 2}), paddings}},
                {"PadV2", {Any({2, 2}), paddings, Any({})}},
                {"StridedSlice", {Any({3, 3}), begin, end, steps}},
                {"StridedSliceGrad", {IntVector({3, 3}), begin, end, steps, Any({2, 2})}},
                {"Concat", {Int(0), Any({1, 2}), Any({2, 2})}},
                {"ConcatV2", {Any({2, 1}), Any({2, 2}), Int(-1)}},
                {"Split", {Int(1), Any({2, 4})}, {{"num_split", 2}}},
                {"Pack", {Any({3}), Any({3})}, {{"axis", -1}}},
                {"Unpack", {Any({2, 3})}, {{"axis", 1}, {"num", 3}}},
                {"Gather", {Any({3, 2}), Ints({2, 2}, {2, 0, 2, 2})}},
                {"GatherV2", {Any({2, 3}), IntVector({1, 1}), Int(1)}},
                {"GatherV2", {Any({2, 3}), Ints({2, 1}, {2, 0}), Int(1)}, {{"batch_dims", 1}}},
                {"DynamicPartition", {Any({3, 2}), IntVector({1, 0, 1})}, {{"num_partitions", 2}}},
                {"DynamicStitch", {IntVector({2, 0}), Int(1), Any({2, 2}), Any({2})}},
                {"ParallelDynamicStitch", {IntVector({1, 0}), Any({2})}},
                {"SparseToDense", {IntVector({0, 2}), IntVector({4}), Any({2}), Any({})}}});
}

std::vector<GradientCase> AllCases() {
  std::vector<GradientCase> cases;
  AddMathCases(cases);
  AddArrayCases(cases);
  AddImageGradientCases(cases);
  return cases;
}

TEST(Gradient, OfEachOpMatchesFiniteDifferences) {
  for (const GradientCase& c : AllCases()) {
    EXPECT_TRUE(c.function ? GradientIsCorrect(c.function, c.inputs)
                           : GradientIsCorrect(c.op, c.inputs, c.attrs))
        << c.op;
  }
}

TEST(Gradient, OfEachOpHasACase) {
  // Tests of training cover the ops on variables, and the rest stop gradients by design.
  std::set<std::string> covered = {"ReadVariableOp", "ResourceGather", "RefIdentity"};
  for (const GradientCase& c : AllCases()) covered.insert(c.op);
  for (const std::string& op : GlobalOps().names()) {
    const GradientFunction& function = GlobalOps().Find(op)->gradient;
    const auto* plain = function.target<decltype(&NoGradient)>();
    if (!function || (plain != nullptr && *plain == NoGradient)) continue;
    EXPECT_TRUE(covered.contains(op)) << op;
  }
}

TEST(Gradient, OfAGradientIsCorrect) {
  const auto first_derivative = [](absl::Span<const Output> xs) {
    const Output y = Sum(Square(Softmax(Tanh(MatMul(xs[0], xs[1])))));
    return ToDense(AddGradients(y, {xs[0]})[0], xs[0]);
  };
  EXPECT_TRUE(GradientIsCorrect(first_derivative, {Any({2, 3}), Any({3, 2})}));
}

TEST(AddGradients, NamesItsNodesAsTensorFlowDoes) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {2, 2});
  const Output y =
      graph.Named("layer/product").AddOp("MatMul", {x, Floats({2, 1}, {1, 2})}).output();
  EXPECT_EQ(AddGradients(y, {x})[0].values.operation().name(),
            "gradients/layer/product_grad/MatMul");
}

TEST(AddGradients, StaysSparseThroughGathers) {
  const GraphBuilder graph;
  const Output table = Const(graph, Floats({3}, {1, 2, 3}));
  const Gradient gradient =
      AddGradients(Sum(Gather(table, {2, 2})) + Sum(Gather(table, {0}) * 5), {table})[0];
  EXPECT_TRUE(gradient.is_sparse());
  EXPECT_THAT(Evaluate(ToDense(gradient, table)), Gives(Floats({3}, {5, 0, 2})));
}

TEST(AddGradients, GivesNoneWhereThereIsNoPath) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  EXPECT_FALSE(AddGradients(StopGradient(x) * 2, {x})[0].exists());
  EXPECT_THAT(graph.status(), IsOk());
}

TEST(AddGradients, NamesAnOpThatHasNone) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  AddGradients(graph.Named("mixer").AddOp("RandomShuffle", {x}).output(), {x});
  EXPECT_THAT(graph.status(), FailsWith("node 'mixer' (RandomShuffle): the op has no gradient"));
}

}  // namespace
}  // namespace sluice::testing
