#include "tests/session/passes/fixture.h"

namespace sluice::testing {
namespace {

TEST_F(Passes, BypassIdentitiesAndDropWhatOnlyTheyWaitFor) {
  const Output x = Fed({3});
  const auto after = graph.ControlDependencies({Exp(x).operation()});
  EXPECT_THAT(OpsRunFor(-AddOp("IdentityN", {StopGradient(x), x}).output()), ElementsAre("Neg"));
}

TEST_F(Passes, DropWhatIsOnlyWaitedForButNotTheEffectsBeforeIt) {
  const Output v = Variable(graph, Weights({2}));
  const auto after =
      graph.ControlDependencies({Exp(AssignAdd(v, Weights({2})).output()).operation()});
  EXPECT_THAT(OpsRunFor(-v), ElementsAre("VariableV2", "AssignAdd", "Neg"));
}

TEST_F(Passes, KeepChecksThatNothingTakesAValueFrom) {
  const Output x = Fed({3});
  const auto after = graph.ControlDependencies({AddOp("CheckNumerics", {x}, {{"message", ""}})});
  EXPECT_THAT(OpsRunFor(SizeOf(x)), ElementsAre("CheckNumerics"));
}

TEST_F(Passes, FoldConstantsAndShapesButNotALargeFill) {
  const Output x = Fed({3, 2});
  EXPECT_THAT(OpsRunFor(Tile(x, ShapeOf(Exp(x)) - 1)), ElementsAre("Tile"));
  EXPECT_THAT(OpsRunFor(Fill(graph, {1000, 1000}, Sum(Weights({2})))), ElementsAre("Fill"));
}

TEST_F(Passes, KeepAFoldedValueThatHasAnotherUse) {
  const Output x = Fed({3});
  const Output shared = Sin(Weights({3}));
  EXPECT_THAT(OpsRunFor(Pack({Sin(Sin(shared)), x, shared, Sin(shared * shared)})),
              ElementsAre("Pack"));
}

TEST_F(Passes, MergeDuplicatesButNotRandomOnes) {
  const Output x = Fed({3});
  EXPECT_THAT(OpsRunFor(Pack({Sum(x + 2), Sum(x + 2)})), ElementsAre("AddV2", "Sum", "Pack"));
  const auto draw = [&] {
    return graph.AddOp("RandomUniform", {Dims{1}}, {{"dtype", DType::kFloat}, {"seed", 1}})
        .output();
  };
  EXPECT_THAT(OpsRunFor(Pack({draw(), draw()})),
              ElementsAre("RandomUniform", "RandomUniform", "Pack"));
}

TEST_F(Passes, DropArithmeticAndMovesThatDoNothing) {
  const Output x = Fed({1, 3});
  EXPECT_THAT(OpsRunFor(Exp(Sum(Transpose(-(-(x * 1 + 0)), {1, 0}), 1))),
              ElementsAre("Reshape", "Exp"));
  EXPECT_THAT(OpsRunFor(x + Zeros(graph, {2, 3})), ElementsAre("AddV2"));
}

TEST_F(Passes, KeepTheCopyThatAddingZeroMakesOfAVariable) {
  const Output v = Variable(graph, Weights({2}));
  const Output before = v + 0;
  const auto first = graph.ControlDependencies({before.operation()});
  const auto second = graph.ControlDependencies({AssignAdd(v, Floats({2}, {1, 1}))});
  EXPECT_THAT(OpsRunFor(-before), Contains("AddV2"));
}

TEST_F(Passes, FuseABlockOfAResidualNetwork) {
  const Output x = Fed({2, 5, 5, 3});
  const Output padded = Pad(x, Ints({4, 2}, {0, 0, 1, 1, 1, 1, 0, 0}));
  const Output convolved = AddOp("Conv2D", {padded, Weights({3, 3, 3, 3})},
                                 {{"strides", std::vector<int64_t>(4, 1)}, {"padding", "VALID"}})
                               .output();
  const Output normal = AddOp("FusedBatchNormV3",
                              {BiasAdd(convolved, Weights({3})), Weights({3}), Weights({3}),
                               Weights({3}), Weights({3}, 0.5)},
                              {{"is_training", false}})
                            .output();
  EXPECT_THAT(OpsRunFor(Relu(x + (normal * Weights({1, 3}) - 2))), ElementsAre("_BiasedConv2D"));
}

TEST_F(Passes, ScaleTheSumsAndNotWeightsThatWouldOverflow) {
  const Output product = MatMul(Fed({2, 1}) * 1e-30, Const(graph, Floats({1, 1}, {1e30})));
  EXPECT_THAT(OpsRunFor(product * 1e20), ElementsAre("Mul", "_BiasedMatMul"));
}

TEST_F(Passes, ScaleEachPartOfADeepProduct) {
  const Output product = MatMul(Fed({7, 1100}) * 0.01, Weights({1100, 70}));
  EXPECT_THAT(OpsRunFor(Relu((product + Weights({70})) * Weights({70}))),
              ElementsAre("Mul", "_BiasedMatMul"));
}

TEST_F(Passes, LeaveAProductAloneWhoseResultIsNeededTwice) {
  const Output product = MatMul(Fed({2, 3}), Weights({3, 4}));
  EXPECT_THAT(OpsRunFor(Pack({Relu(product), product})), ElementsAre("MatMul", "Relu", "Pack"));
}

TEST_F(Passes, MakeOneProductOfAnEinsumOrOfTransposes) {
  const Output heads =
      AddOp("Einsum", {Fed({2, 3, 4}), Weights({4, 2, 5})}, {{"equation", "abc,cde->abde"}})
          .output();
  EXPECT_THAT(OpsRunFor(heads + Weights({2, 5})),
              ElementsAre("Reshape", "_BiasedMatMul", "Reshape"));
  EXPECT_THAT(OpsRunFor(heads + Weights({5})), Contains("AddV2"));
  EXPECT_THAT(OpsRunFor(MatMul(Transpose(Fed({3, 2}), {1, 0}), Fed({3, 4}))),
              ElementsAre("MatMul"));
}

TEST_F(Passes, FuseATreeOfElementwiseOpsWhateverIsBroadcast) {
  const Output x = Fed({70, 33});
  const Output centred = x - Fed({70, 1});
  EXPECT_THAT(OpsRunFor(Tanh((centred * centred) + Fed({33})) * (2 - Exp(x))),
              ElementsAre("_FusedElementwise"));
}

TEST_F(Passes, TakeVariablesForConstantsOnlyWhileTheyStayAsTheyAre) {
  for (const auto declare : {Variable, ResourceVariable}) {
    const Output v = declare(graph, Const(graph, Tensor::Scalar(1.0F)));
    const Operation step = AssignAdd(v, 1);
    const internal::CompiledRun& run = Compile(-ReadVariable(v));
    EXPECT_THAT(RunAndList(run, {}).ops, IsEmpty());
    RunTarget(step);
    EXPECT_THAT(RunAndList(run, {}).ops, Contains("Neg"));
    for (int i = 0; i < 20; ++i)
      EXPECT_THAT(RunAndList(run, {}).value, TensorEq(Tensor::Scalar(-2.0F)));
    EXPECT_THAT(RunAndList(run, {}).ops, IsEmpty());
  }
}

TEST_F(Passes, DoNotTrustTheShapeOfAVariableThatMayGetAnother) {
  const Output v = Variable(graph, Weights({2}));
  const auto after =
      graph.ControlDependencies({AddOp("Assign", {v, Weights({5})}, {{"validate_shape", false}})});
  EXPECT_THAT(RunAndList(Compile(AddOp("Size", {v}).output()), {}).value, TensorEq(Int(5)));
}

TEST_F(Passes, SpecialiseForAFewShapesAndThenServeAll) {
  const internal::CompiledRun& run = Compile(SizeOf(Fed({1})));
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1}) {
    const Listing outcome = RunAndList(run, {Random<float>({size})});
    EXPECT_THAT(outcome.value, TensorEq(Int(size)));
    EXPECT_EQ(outcome.ops.empty(), size <= 8);
  }
}

absl::Status GiveSevens(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  std::ranges::fill(output->mutable_values<float>(), 7.0F);
  return absl::OkStatus();
}

TEST_F(Passes, NeverBypassAKernelOfTheProgramsOwn) {
  const Output x = Fed({4, 4});
  const Output product = MatMul(Transpose(x, {1, 0}), Weights({4, 4}));
  const Output y = Tanh(Exp(-Relu((product * 0.1) + Weights({4}))) - 1) * 1;
  for (const char* op : {"Transpose", "MatMul", "Mul", "AddV2", "Relu", "Exp", "Sub", "Tanh"}) {
    KernelRegistry kernels;
    for (const std::string& name : GlobalOps().names()) {
      const KernelFactory* const built_in = GlobalKernels().Find(name, {{"T", DType::kFloat}});
      if (built_in != nullptr) kernels.Add(name, {}, *built_in);
    }
    const auto run = [&](bool optimize) {
      return Session::Create(graph, {.optimize = optimize, .kernels = &kernels})
          ->Run({{x, feeds[0]}}, {y})
          .value()[0];
    };
    kernels.Add(op, GiveSevens);
    EXPECT_THAT(run(true), TensorNear(run(false), {.absolute = 1e-5})) << op;
  }
}

TEST_F(Passes, LeaveErrorsToTheRunAndToTheUsersNode) {
  const Output x = Fed({2, 3});
  const Output product = graph.Named("mine").AddOp("MatMul", {x, Fed({4, 2})}).output();
  EXPECT_THAT(Compile(Relu(product + 1)).Run(feeds), FailsWith("node 'mine'"));
}

}  // namespace
}  // namespace sluice::testing
