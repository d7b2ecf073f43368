// A helper that cannot fail would make every other test pass.
#include <cmath>

#include "tests/session/toy_device.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

std::string Complaint(const ::testing::Matcher<const Tensor&>& matcher, const Tensor& actual) {
  ::testing::StringMatchResultListener listener;
  return matcher.MatchAndExplain(actual, &listener) ? "" : listener.str();
}

TEST(TensorEq, ListsTheElementsThatDiffer) {
  EXPECT_EQ(Complaint(TensorEq<int32_t>({2, 2}, {1, 2, 3, 4}), Ints({2, 2}, {1, 0, 3, 5})),
            "in which 2 of 4 elements differ:\n  [0,1] is 0, not 2\n  [1,1] is 5, not 4");
}

TEST(TensorEq, TellsDtypesAndShapesApart) {
  EXPECT_EQ(Complaint(TensorEq<float>({1}, {1}), Int(1)), "which is int32[], not float32[1]");
  EXPECT_THAT(Complaint(TensorEq<float>({2}, {1}), Tensor()), HasSubstr("has no value"));
}

TEST(TensorEq, PassesNoHandle) {
  const Tensor handle =
      RunOp("VarHandleOp", {}, {{"dtype", DType::kFloat}, {"shape", PartialShape()}}).value();
  EXPECT_THAT(Complaint(TensorEq(handle), handle), HasSubstr("is a handle"));
}

TEST(TensorNear, AllowsItsToleranceAndNoMore) {
  const auto matcher =
      TensorNear<float>({3}, {100, NAN, INFINITY}, {.relative = 0.01, .absolute = 1});
  EXPECT_THAT(Floats({3}, {101.9, NAN, INFINITY}), matcher);
  EXPECT_THAT(Complaint(matcher, Floats({3}, {102.1, 0, 1e38})), HasSubstr("3 of 3"));
  EXPECT_THAT(Complaint(matcher, Floats({3}, {NAN, NAN, -INFINITY})), HasSubstr("2 of 3"));
}

TEST(StatusMatchers, LookAtCodeMessageAndValue) {
  const absl::StatusOr<int> error = InvalidArgument("too big");
  const absl::StatusOr<int> value = 1;
  EXPECT_THAT(error, AllOf(Not(IsOk()), Not(IsOkAndHolds(1)), Not(FailsWith("small")),
                           StatusIs(absl::StatusCode::kInvalidArgument, "too big"),
                           Not(StatusIs(absl::StatusCode::kNotFound, "too big"))));
  EXPECT_THAT(value, AllOf(IsOk(), IsOkAndHolds(1), Not(IsOkAndHolds(2)), Not(FailsWith(""))));
}

TEST(Failures, PrintTensorsAndErrors) {
  using ::testing::PrintToString;
  EXPECT_EQ(PrintToString(RunOp("Neg", {IntVector({1, 2})})), "int32[2] [-1 -2]");
  EXPECT_EQ(PrintToString(RunOpForAll("Neg", {Int(1)})), "{ int32[] -1 }");
  EXPECT_THAT(PrintToString(RunOp("Neg", {})), HasSubstr("INVALID_ARGUMENT"));
}

TEST(Failures, SayThatATensorGotTheWrongNumberOfValues) {
  const Tensor three_of_four = Floats({2, 2}, {1, 2, 3});
  const std::string why = "shape [2,2] takes 4 values, but was given 3";
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  EXPECT_THAT(three_of_four.ToString(), HasSubstr(why));
  EXPECT_THAT(Complaint(TensorEq(three_of_four), Int(1)), HasSubstr(why));
  EXPECT_THAT(RunOp("Neg", {three_of_four}), FailsWith(why));
  EXPECT_THAT(GradientIsCorrect("Neg", {three_of_four}).message(), HasSubstr(why));
  EXPECT_THAT(Evaluate(x, {{x, three_of_four}}), FailsWith(why));
  EXPECT_THAT(Evaluate(x + three_of_four), FailsWith(why));
  EXPECT_THAT(Evaluate(Const(GraphBuilder(), three_of_four)), FailsWith(why));
}

SLUICE_TEST_ON_EACH_DEVICE(Evaluate, TakesFeedsAndSeveralOutputs) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output y = Placeholder(graph.Named("y"), DType::kFloat);
  EXPECT_THAT(Evaluate(-x, {{x, Floats({}, {3})}}), Gives(Floats({}, {-3})));
  EXPECT_THAT(EvaluateAll({x + y, x * y}, {{x, Floats({}, {3})}, {"y", Floats({}, {4})}}),
              IsOkAndHolds(ElementsAre(TensorEq(Floats({}, {7})), TensorEq(Floats({}, {12})))));
}

TEST(OnEachDevice, RunsTheBodyOnEachDeviceWithAndWithoutThePasses) {
  ToyDevice toy;
  std::vector<bool> passes_on_toy;
  OnEachDevice(
      [&] {
        const int64_t before = toy.bytes_crossed();
        EXPECT_THAT(RunOp("Tanh", {Floats({1}, {0})}), Gives(Floats({1}, {0})));
        if (toy.bytes_crossed() > before) passes_on_toy.push_back(TestOptions().optimize);
      },
      {&toy});
  EXPECT_THAT(passes_on_toy, ElementsAre(true, false));
  EXPECT_THAT(TestOptions().devices, IsEmpty());
}

TEST(GradientIsCorrect, TakesATolerance) {
  const auto nearly_right = [](absl::Span<const Output> xs) {
    return xs[0] + (StopGradient(xs[0]) * 0.02);
  };
  const std::vector inputs = {Random<float>({3})};
  EXPECT_FALSE(GradientIsCorrect(nearly_right, inputs));
  EXPECT_TRUE(GradientIsCorrect(nearly_right, inputs, {.tolerance = 0.05}));
}

TEST(GradientIsCorrect, FindsAWrongGradient) {
  const auto half_hidden = [](absl::Span<const Output> xs) { return xs[0] * StopGradient(xs[0]); };
  const ::testing::AssertionResult result = GradientIsCorrect(half_hidden, {Random<double>({2})});
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), HasSubstr("input 0: the gradient at [0] is"));
}

TEST(GradientIsCorrect, FindsOneThatIsRightOnlyInSum) {
  const auto secretly_reversed = [](absl::Span<const Output> xs) {
    return xs[0] + StopGradient(Gather(xs[0], {1, 0}) - xs[0]);
  };
  EXPECT_FALSE(GradientIsCorrect(secretly_reversed, {Random<double>({2})}));
}

TEST(GradientIsCorrect, ChecksAFloat32InputBesideAFloat64One) {
  const std::vector inputs = {Random<double>({2}), Random<float>({2})};
  const auto product = [](absl::Span<const Output> xs) {
    return xs[0] * Cast(Exp(xs[1]), DType::kDouble);
  };
  const auto half_hidden = [](absl::Span<const Output> xs) {
    return xs[0] + Cast(xs[1] + StopGradient(xs[1]), DType::kDouble);
  };
  EXPECT_TRUE(GradientIsCorrect(product, inputs));
  EXPECT_THAT(GradientIsCorrect(half_hidden, inputs).message(), HasSubstr("input 1: the gradient"));
}

TEST(GradientIsCorrect, ChecksFloat32Outputs) {
  const std::vector inputs = {Random<double>({2}), Random<float>({2})};
  const Attrs blocked = {{"_gradient_op_type", "StopGradient"}};
  EXPECT_TRUE(GradientIsCorrect("IdentityN", inputs));
  EXPECT_TRUE(GradientIsCorrect("Exp", {inputs[1]}));
  EXPECT_THAT(GradientIsCorrect("Exp", {inputs[1]}, blocked).message(),
              HasSubstr("input 0: the gradient"));
}

TEST(GradientIsCorrect, ChecksBothPartsOfAComplexInput) {
  const Tensor z = Tensor::Scalar(std::complex<double>(1, 2));
  EXPECT_TRUE(GradientIsCorrect("Square", {z}));
  EXPECT_THAT(GradientIsCorrect("Conj", {z}, {{"_gradient_op_type", "Identity"}}).message(),
              HasSubstr("the imaginary part of the gradient"));
}

TEST(GradientIsCorrect, FailsOnWhatItCannotCheck) {
  EXPECT_FALSE(GradientIsCorrect("Neg", {IntVector({1, 2})}));
  EXPECT_THAT(GradientIsCorrect("Exp", {Random(DType::kHalf, {2})}).message(),
              HasSubstr("too coarse"));
}

}  // namespace
}  // namespace sluice::testing
