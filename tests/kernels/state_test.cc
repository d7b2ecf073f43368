#include <cmath>
#include <thread>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// Each test runs on a reference variable and on a resource variable.
class VariableTest : public ::testing::TestWithParam<bool> {
 protected:
  static bool is_resource() { return GetParam(); }

  Output Declare(const Tensor& initial) const {
    return (is_resource() ? ResourceVariable : Variable)(graph_.Named("v"), Const(graph_, initial));
  }

  // Adds the form of `op` that suits the variable.
  static Operation Update(const std::string& op, absl::Span<const Operand> operands) {
    return AddOp(is_resource() ? "Resource" + op : op, operands);
  }

  absl::StatusOr<Tensor> After(const Operation& update, const Output& variable) const {
    const auto after = graph_.ControlDependencies({update});
    return Evaluate(Identity(graph_, ReadVariable(variable)));
  }

  const GraphBuilder& graph() const { return graph_; }

 private:
  GraphBuilder graph_;
};

INSTANTIATE_TEST_SUITE_P(BothKinds, VariableTest, ::testing::Bool());

TEST_P(VariableTest, ScatterAppliesEachUpdateOfARepeatedRow) {
  const Output v = Declare(IntVector({10, 10, 10}));
  const std::array<Operand, 3> operands = {v, IntVector({2, 0, 2}), IntVector({3, 20, 2})};
  for (const auto& [op, expected] : {std::pair{"ScatterUpdate", IntVector({20, 10, 2})},
                                     {"ScatterAdd", IntVector({30, 10, 15})},
                                     {"ScatterSub", IntVector({-10, 10, 5})},
                                     {"ScatterMul", IntVector({200, 10, 60})},
                                     {"ScatterDiv", IntVector({0, 10, 1})},
                                     {"ScatterMin", IntVector({10, 10, 2})},
                                     {"ScatterMax", IntVector({20, 10, 10})}}) {
    EXPECT_THAT(After(Update(op, operands), v), Gives(expected)) << op;
  }
}

TEST_P(VariableTest, IsWrittenAtCoordinatesOrAlongASlice) {
  const Output v = Declare(Ints({2, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(After(Update("ScatterNdSub", {v, Ints({2, 2}, {1, 0, 1, 0}), IntVector({1, 4})}), v),
              Gives(Ints({2, 2}, {1, 2, -2, 4})));
  EXPECT_THAT(After(Update("StridedSliceAssign", {v, {0, 1}, {2, 2}, {1, 1}, Int(9)}), v),
              Gives(Ints({2, 2}, {1, 9, 3, 9})));
}

TEST_P(VariableTest, CountsUpToItsLimit) {
  const Output count = AddOp(is_resource() ? "ResourceCountUpTo" : "CountUpTo", {Declare(Int(4))},
                             {{"T", DType::kInt32}, {"limit", 5}})
                           .output();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph()));
  EXPECT_THAT(session.Run({}, {count}), IsOkAndHolds(ElementsAre(TensorEq(Int(4)))));
  EXPECT_THAT(session.Run({}, {count}), FailsWith("reached its limit, 5"));
}

// The variable and each slot start at 1, and the gradient is 2.
TEST_P(VariableTest, TakesTheStepThatEachOptimizerPrescribes) {
  struct Step {
    const char* op;
    int slots;
    std::vector<float> inputs;
    double expected;
  };
  for (const Step& step : std::vector<Step>{
           {"ApplyProximalGradientDescent", 0, {0.25, 1, 4, 2}, (0.5 - 0.25) / 2},
           {"ApplyAdagradV2", 1, {0.5, 1, 2}, 1 - (1 / (std::sqrt(5) + 1))},
           {"ApplyProximalAdagrad", 1, {1, 0, 0, 2}, 1 - (2 / std::sqrt(5))},
           {"ApplyAdadelta", 2, {0.5, 0.5, 1, 2}, 1 - std::sqrt(2 / 3.5)},
           {"ApplyRMSProp", 2, {0.5, 0.5, 0.25, 1.5, 2}, 1 - (0.25 + 0.5)},
           {"ApplyCenteredRMSProp", 3, {0.5, 0.5, 0, 3.75, 2}, 1 - 0.5},
           {"ApplyAdam", 2, {0.5, 0.75, 0.1, 0.5, 0, 1, 2}, 1 - (0.1 * 1.5 / 3)},
           {"ApplyAdaMax", 2, {0.5, 0.1, 0.5, 0.5, 1, 2}, 1 - (0.2 * 1.5 / 3)},
           {"ApplyFtrl", 2, {2, 1, 0.5, 1, -0.5}, (0.5 - (4 - std::sqrt(5))) / (std::sqrt(5) + 2)},
       }) {
    const Output v = Declare(Floats({}, {1}));
    std::vector<Operand> operands = {v};
    for (int i = 0; i < step.slots; ++i) operands.emplace_back(Declare(Floats({}, {1})));
    for (const float input : step.inputs) operands.emplace_back(Floats({}, {input}));
    EXPECT_THAT(After(Update(step.op, operands), v),
                GivesNear(Floats({}, {static_cast<float>(step.expected)})))
        << step.op;
  }
}

TEST_P(VariableTest, ScatterSpreadsAScalar) {
  const Output v = Declare(Floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(After(ScatterAdd(v, {1}, 10), v), Gives(Floats({2, 2}, {1, 2, 13, 14})));
}

TEST_P(VariableTest, ABadIndexLeavesItUntouched) {
  const Output v = Declare(IntVector({1, 2}));
  const Operation update = ScatterAdd(v, {0, 2}, {5, 5});
  const Output value = ReadVariable(v);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph()));
  EXPECT_THAT(session.Run({}, {}, {update}), FailsWith("indices[1] is 2"));
  EXPECT_THAT(session.Run({}, {value}), IsOkAndHolds(ElementsAre(TensorEq(IntVector({1, 2})))));
}

TEST_P(VariableTest, GradientDescentStepsAgainstTheGradient) {
  const Output v = Declare(Floats({2}, {1, 2}));
  EXPECT_THAT(After(Update("ApplyGradientDescent", {v, 0.5, Floats({2}, {4, -2})}), v),
              Gives(Floats({2}, {-1, 3})));
}

TEST_P(VariableTest, SparseAdagradTouchesOnlyItsRows) {
  const Output v = Declare(Floats({2, 1}, {1, 1}));
  const Output accumulator = Declare(Floats({2, 1}, {9, 9}));
  const Operation step =
      Update("SparseApplyAdagrad", {v, accumulator, 5, Floats({1, 1}, {4}), {1}});
  EXPECT_THAT(After(step, v), Gives(Floats({2, 1}, {1, -3})));
  EXPECT_THAT(After(step, accumulator), Gives(Floats({2, 1}, {9, 25})));
}

TEST_P(VariableTest, MustBeInitialisedBeforeItIsRead) {
  const Output value = ReadVariable(Declare(Int(1))) + 1;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph().Build().value()));
  EXPECT_THAT(session.Run({}, {value}), FailsWith("variable 'v' has no value yet"));
}

TEST_P(VariableTest, AFetchedValueStaysAsItWas) {
  const Output v = Declare(Int(1));
  const Output value = ReadVariable(v);
  const Operation increment = AssignAdd(v, 1);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph()));
  ASSERT_OK_AND_ASSIGN(const auto before, session.Run({}, {value}));
  ASSERT_THAT(session.Run({}, {}, {increment}), IsOk());
  EXPECT_THAT(before[0], TensorEq(Int(1)));
}

TEST_P(VariableTest, OnlyAResourceIsReadAsASnapshot) {
  const Output v = Declare(Int(1));
  const Output read = Identity(graph(), ReadVariable(v));
  const auto after_read = graph().ControlDependencies({read.operation()});
  const auto after_update = graph().ControlDependencies({AssignAdd(v, 1)});
  EXPECT_THAT(Evaluate(read + 0), Gives(Int(is_resource() ? 1 : 2)));
}

TEST_P(VariableTest, MomentumCarriesEarlierGradients) {
  const std::string form = is_resource() ? "Resource" : "";
  const Output v = Declare(Floats({2}, {10, 20}));
  const Output velocity = Declare(Floats({2}, {4, 8}));
  const Attrs plain = {{"T", DType::kFloat}};
  const Attrs nesterov = {{"T", DType::kFloat}, {"use_nesterov", true}};
  // The velocity becomes {3, 6}, and v {4, 8}.
  const auto after_dense = graph().ControlDependencies(
      {AddOp(form + "ApplyMomentum", {v, velocity, 2, Floats({2}, {1, 2}), 0.5}, plain)});
  // Row 1 gets the velocity 4, and moves by 2 * (1 + 4 * 0.5).
  const auto after_sparse = graph().ControlDependencies({AddOp(
      form + "SparseApplyMomentum", {v, velocity, 2, Floats({1}, {1}), {1}, 0.5}, nesterov)});
  EXPECT_THAT(Evaluate(Concat({ReadVariable(v), ReadVariable(velocity)}, 0)),
              Gives(Floats({4}, {4, 2, 3, 4})));
}

TEST_P(VariableTest, KeepsNoPointerIntoAFeed) {
  const Output v = Declare(IntVector({0, 0}));
  const Output x = Placeholder(graph(), DType::kInt32);
  const Operation assign = Assign(v, x);
  const Output value = ReadVariable(v);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph()));
  std::vector<int32_t> buffer = {1, 2};
  ASSERT_THAT(session.Run({{x, Tensor::Borrow<int32_t>({2}, buffer)}}, {}, {assign}), IsOk());
  buffer = {8, 9};
  EXPECT_THAT(session.Run({}, {value}), IsOkAndHolds(ElementsAre(TensorEq(IntVector({1, 2})))));
}

TEST_P(VariableTest, LockingUpdatesFromManyThreadsLoseNothing) {
  const Output v = Declare(Tensor::Zeros(DType::kInt32, {500}).value());
  const Output ones = Fill(graph(), {500}, 1);
  const Operation add =
      is_resource() ? AssignAdd(v, ones) : AddOp("AssignAdd", {v, ones}, {{"use_locking", true}});
  const Output total = Sum(ReadVariable(v));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph()));
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 200; ++i) EXPECT_THAT(session.Run({}, {}, {add}), IsOk());
      });
    }
  }
  EXPECT_THAT(session.Run({}, {total}), IsOkAndHolds(ElementsAre(TensorEq(Int(4 * 200 * 500)))));
}

}  // namespace
}  // namespace sluice::testing
