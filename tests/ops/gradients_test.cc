#include <cmath>
#include <numbers>
#include <set>

#include "core/registry/op_def.h"
#include "tests/ops/gradient_cases.h"

namespace sluice::testing {
namespace {

GradientCases AllCases() {
  GradientCases cases;
  for (const auto add :
       {AddArrayGradientCases, AddFlowGradientCases, AddLlmLayerGradientCases,
        AddImageGradientCases, AddLinalgGradientCases, AddMathGradientCases,
        AddRecurrentGradientCases, AddSolverGradientCases, AddSparseGradientCases}) {
    add(cases);
  }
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
  // These have tests of their own below.
  covered.insert({"Angle", "BlockMatMul", "Cholesky", "Complex", "ComplexAbs", "Conj",
                  "FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars",
                  "FakeQuantWithMinMaxVarsPerChannel", "GetRows", "SetRows", "Imag", "Polygamma",
                  "PreventGradient", "Real", "RefMerge", "RefSwitch", "ResourceGatherNd"});
  covered.insert({"QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3",
                  "QuantizeAndDequantizeV4", "RandomGamma", "StatelessRandomGammaV2",
                  "StatelessRandomGammaV3", "StatelessParameterizedTruncatedNormal"});
  for (const std::string transform : {"FFT", "IFFT", "RFFT", "IRFFT"}) {
    covered.insert({transform, transform + "2D", transform + "3D"});
  }
  for (const GradientCase& c : AllCases()) covered.insert(c.op);
  for (const std::string& op : GlobalOps().names()) {
    const GradientFunction& function = GlobalOps().Find(op)->gradient;
    const auto* plain = function.target<decltype(&NoGradient)>();
    if (!function || (plain != nullptr && *plain == NoGradient)) continue;
    EXPECT_TRUE(covered.contains(op)) << op;
  }
}

Output OutputOf(const char* op, absl::Span<const Operand> inputs, Attrs attrs = {}) {
  return AddOp(op, inputs, std::move(attrs)).output();
}

TEST(Gradient, OfCholeskyIsCorrectAmongSymmetricMatrices) {
  const auto factor = [](absl::Span<const Output> xs) {
    return OutputOf("Cholesky", {BatchMatMul(xs[0], xs[0], {.transpose_b = true})});
  };
  EXPECT_TRUE(GradientIsCorrect(factor, {Any({2, 3, 6})}));
}

TEST(Gradient, OfBlockMatMulIsThatOfAProductWithItsWeights) {
  const GraphBuilder graph;
  const Output a = Const(graph, Floats({1, 3}, {5, 6, 7}));
  const Output weights =
      Pad(Const(graph, Floats({2, 3}, {127, 2, 3, 127, -5, 0})), Ints({2, 2}, {0, 0, 0, 29}));
  const Attrs format = {{"format", "q8_0"}};
  const Output product =
      OutputOf("BlockMatMul", {a, OutputOf("BlockQuantize", {weights}, format)}, format);
  EXPECT_THAT(Evaluate(ToDense(AddGradients(Sum(product), {a}).front(), a)),
              Gives(Floats({1, 3}, {254, -3, 3})));
}

TEST(Gradient, ReachesAVariableThroughRefSwitchAndRefMerge) {
  const GraphBuilder graph;
  const Output v = Variable(graph, Const(graph, Tensor::Scalar(3.0F)));
  const Operation fork = AddOp("RefSwitch", {v, Tensor::Scalar(true)});
  const Output y = Square(OutputOf("RefMerge", {fork.output(0), fork.output(1)}));
  EXPECT_THAT(Evaluate(AddGradients(y, {v})[0].values), Gives(Tensor::Scalar(6.0F)));
}

TEST(Gradient, OfPolygammaIsCorrectAtWholeOrders) {
  const auto trigamma = [](absl::Span<const Output> xs) {
    return OutputOf("Polygamma", {1, xs[0]});
  };
  EXPECT_TRUE(GradientIsCorrect(trigamma, {Positive({3})}));
}

TEST(Gradient, FlowsThroughComplexNumbers) {
  for (const char* part : {"Real", "Imag", "ComplexAbs", "Angle"}) {
    const auto function = [&](absl::Span<const Output> xs) {
      const Output z = OutputOf("Complex", {xs[0], xs[1]}, {{"Tout", DType::kComplex128}});
      const Output w = MatMul(Exp(z) / z, OutputOf("Conj", {Sqrt(z)}), {.transpose_b = true});
      return OutputOf(part, {BatchMatMul(w, Sin(z) * z, {.transpose_a = true})},
                      {{"Tout", DType::kDouble}});
    };
    EXPECT_TRUE(GradientIsCorrect(function, {Positive({2, 3}), Any({3})})) << part;
  }
}

// A real function of a complex one of a complex matrix.
::testing::AssertionResult ComplexGradientIsCorrect(const std::function<Output(Output)>& function) {
  const auto of_parts = [&](absl::Span<const Output> xs) {
    const Output z = OutputOf("Complex", {xs[0], xs[1]}, {{"Tout", DType::kComplex128}});
    return OutputOf("ComplexAbs", {function(z) + 1}, {{"Tout", DType::kDouble}});
  };
  return GradientIsCorrect(of_parts, {Any({2, 2, 2}), Any({2, 2, 2})});
}

TEST(Gradient, OfAComplexProductIsConjugated) {
  EXPECT_TRUE(
      ComplexGradientIsCorrect([](const Output& z) { return OutputOf("MatrixDeterminant", {z}); }));
  EXPECT_TRUE(
      ComplexGradientIsCorrect([](const Output& z) { return OutputOf("Cumprod", {z, 1}); }));
  EXPECT_TRUE(
      ComplexGradientIsCorrect([](const Output& z) { return Einsum("iij,klj->k", {z, z}); }));
}

TEST(Gradient, OfEachFourierTransformIsCorrect) {
  for (const auto& [suffix, lengths] :
       {std::pair<std::string, Dims>{"", {3}}, {"2D", {2, 4}}, {"3D", {1, 3, 2}}}) {
    for (const std::string& op : {"FFT" + suffix, "IFFT" + suffix}) {
      EXPECT_TRUE(ComplexGradientIsCorrect([&](const Output& z) {
        return AddOp(op, {z}).output();
      })) << op;
    }
    const auto there_and_back = [&](absl::Span<const Output> xs) {
      const Output spectrum =
          AddOp("RFFT" + suffix, {xs[0], lengths}, {{"Tcomplex", DType::kComplex128}}).output();
      return AddOp("IRFFT" + suffix, {Square(spectrum), lengths}, {{"Treal", DType::kDouble}})
          .output();
    };
    EXPECT_TRUE(GradientIsCorrect(there_and_back, {Any({2, 3, 4})})) << suffix;
  }
}

TEST(Gradient, PassesStraightThroughQuantization) {
  const GraphBuilder graph;
  const Output x = Const(graph, Floats({4}, {-3, 0.3, 5, 7}));
  const auto gradient = [&](const Output& y, const Output& by) {
    return Evaluate(AddGradients(y, {by})[0].values);
  };
  EXPECT_THAT(gradient(OutputOf("FakeQuantWithMinMaxArgs", {x}), x),
              Gives(Floats({4}, {1, 1, 1, 0})));
  const Output max = Const(graph, Floats({}, {2}));
  EXPECT_THAT(gradient(OutputOf("FakeQuantWithMinMaxVars", {x, -1, max}), max),
              Gives(Floats({}, {2})));
  const Output mins = Const(graph, Floats({4}, {-1, -1, -1, -1}));
  EXPECT_THAT(gradient(OutputOf("FakeQuantWithMinMaxVarsPerChannel", {x, mins, -mins}), mins),
              Gives(Floats({4}, {1, 0, -1, -1})));
  for (const Output& y :
       {OutputOf("QuantizeAndDequantize", {x}), OutputOf("QuantizeAndDequantizeV2", {x, -1, max}),
        OutputOf("QuantizeAndDequantizeV3", {x, -1, max, 8})}) {
    EXPECT_THAT(gradient(y, x), Gives(Floats({4}, {1, 1, 1, 1})));
  }
  EXPECT_THAT(gradient(OutputOf("QuantizeAndDequantizeV4", {x, -1, max}), x),
              Gives(Floats({4}, {0, 1, 0, 0})));
}

// A draw by rejection jumps as its parameters move, so its gradient is right only on average.
TEST(Gradient, OfRandomDrawsIsThatOfTheirExpectation) {
  const GraphBuilder graph;
  const Tensor count = IntVector({20'000});
  const Tensor seed = IntVector({1, 2});
  const auto slope_is = [](double slope, const Output& draws, const Output& by) {
    EXPECT_THAT(Evaluate(AddGradients(Mean(draws), {by})[0].values),
                GivesNear(Tensor::Scalar(slope), {.absolute = 0.02}));
  };
  const Output one = Const(graph, Tensor::Scalar(1.0));
  const Operation key = graph.AddOp("StatelessRandomGetKeyCounter", {seed});
  slope_is(1, OutputOf("RandomGamma", {count, one}, {{"seed", 1}}), one);
  slope_is(1, OutputOf("StatelessRandomGammaV2", {count, seed, one}), one);
  slope_is(1, OutputOf("StatelessRandomGammaV3", {count, key.output(0), key.output(1), 1, one}),
           one);

  // The upper half of a normal distribution has the mean sqrt(2 / pi).
  const Output mean = Const(graph, Tensor::Scalar(0.0));
  const Output low = Const(graph, Tensor::Scalar(0.0));
  const Output half =
      OutputOf("StatelessParameterizedTruncatedNormal", {count, seed, mean, one, low, 9});
  slope_is(std::sqrt(2 / std::numbers::pi), half, one);
  slope_is(2 / std::numbers::pi, half, low);
  slope_is(1 - (2 / std::numbers::pi), half, mean);
}

// These take no doubles.
TEST(Gradient, OfGetRowsAndSetRowsGoesWhereEachRowCameFrom) {
  const GraphBuilder graph;
  const Output table = Const(graph, Floats({1, 1, 3, 1}, {1, 2, 3}));
  const Output rows = Const(graph, Floats({1, 1, 1, 1}, {9}));
  const Output set = OutputOf("SetRows", {table, rows, Ints({1, 1, 1}, {2})});
  const Output got = OutputOf("GetRows", {Reshape(set, {1, 3, 1}), Ints({1, 3}, {2, 0, 2})});
  const std::vector<Gradient> by = AddGradients(got, {table, rows});
  EXPECT_THAT(Evaluate(ToDense(by[0], table)), Gives(Floats({1, 1, 3, 1}, {1, 0, 0})));
  EXPECT_THAT(Evaluate(ToDense(by[1], rows)), Gives(Floats({1, 1, 1, 1}, {2})));
}

TEST(Gradient, OfResourceGatherNdIsByTheValue) {
  const GraphBuilder graph;
  const Output table = ResourceVariable(graph, Zeros(graph, {2, 2}));
  const Output picked =
      OutputOf("ResourceGatherNd", {table, Ints({2, 2}, {1, 0, 1, 0})}, {{"dtype", DType::kFloat}});
  EXPECT_THAT(Evaluate(AddGradients(picked, {table})[0].values),
              Gives(Floats({2, 2}, {0, 0, 2, 0})));
}

TEST(Gradient, ThroughPreventGradientIsAnError) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  AddGradients(OutputOf("PreventGradient", {x}, {{"message", "it is fused"}}), {x});
  EXPECT_THAT(graph.status(), FailsWith("allows no gradient: it is fused"));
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
