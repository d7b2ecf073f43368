// Custom gradients. write_models.py made the SavedModel, and has TensorFlow print these values.
#include "sluice/graph_io.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// The gradient of tensor `y` by tensor `x`, where that is [1, 2].
absl::StatusOr<Tensor> SlopeIn(Graph model, const std::string& y, const std::string& x) {
  const GraphBuilder graph(std::move(model));
  const Output input = graph.FindOutput(x);
  const Output slope = ToDense(AddGradients(graph.FindOutput(y), {input})[0], input);
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({{x, Floats({2}, {1, 2})}}, {slope}));
  return fetched.front();
}

absl::StatusOr<Tensor> SavedSlope(const std::string& name) {
  SLUICE_ASSIGN_OR_RETURN(Graph model, LoadGraph(MODELS "/gradients"));
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, model.FindSignature(name));
  return SlopeIn(std::move(model), signature.outputs.at("y"), signature.inputs.at("x"));
}

auto IsSlope(float first, float second) { return Gives(Floats({2}, {first, second})); }

TEST(SavedGradient, ReadsWhatItCaptured) {
  EXPECT_THAT(SavedSlope("by_square"), IsSlope(1, 4));
  EXPECT_THAT(SavedSlope("by_variable"), IsSlope(3, 4));
  EXPECT_THAT(SavedSlope("by_constant"), IsSlope(7, 11));
}

TEST(SavedGradient, MayBeAbsentOrSparseForAnInput) {
  EXPECT_THAT(SavedSlope("second_only"), IsSlope(10, 10));
  EXPECT_THAT(SavedSlope("with_integer"), IsSlope(7, 7));
  EXPECT_THAT(SavedSlope("sparse"), IsSlope(0, 6));
}

TEST(SavedGradient, IsUsedInBranchesAndLoops) {
  EXPECT_THAT(SavedSlope("in_branch"), IsSlope(1, 4));
  EXPECT_THAT(SavedSlope("in_loop"), IsSlope(1 * 4, 4 * 16));
  EXPECT_THAT(SavedSlope("loop_by_variable"), IsSlope(3 * 3, 4 * 4));
  EXPECT_THAT(SavedSlope("loop_by_outer_tensor"), IsSlope(2 * 2, 3 * 3));
}

TEST(SavedGradient, MayOverrideThatOfAnOp) {
  EXPECT_THAT(SavedSlope("as_identity"), IsSlope(1, 1));
  EXPECT_THAT(SavedSlope("as_registered"), IsSlope(3, 3));
}

TEST(SavedGradient, IsRefusedIfItReadsATensorThatItsFunctionLacks) {
  EXPECT_THAT(SavedSlope("out_of_reach"), FailsWith("which is not passed on"));
}

TEST(SavedGradient, StaysWithTheGraphWhenThatIsSaved) {
  ASSERT_OK_AND_ASSIGN(const Graph model, LoadGraph(MODELS "/gradients"));
  const Signature signature = model.signatures().at("in_branch");
  for (const Graph& graph : {model, GraphBuilder(model).Build().value()}) {
    ASSERT_OK_AND_ASSIGN(const Graph plain,
                         ParseGraph(SerializeGraph(graph, GraphFormat::kBinary).value()));
    EXPECT_THAT(SlopeIn(plain, signature.outputs.at("y"), signature.inputs.at("x")), IsSlope(1, 4));
  }
}

// "twice" is x + x, and "product" multiplies its two arguments.
absl::StatusOr<Tensor> SlopeOfNode(const std::string& node, const std::string& library = "") {
  constexpr const char* kOfFloats = "attr { key: 'T' value { type: DT_FLOAT } }";
  SLUICE_ASSIGN_OR_RETURN(
      Graph model,
      ParseGraph(absl::StrFormat(
          R"(node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
             node { name: 'y' input: 'x' %1$s %2$s }
             library {
               function {
                 signature { name: 'twice' input_arg { name: 'a' type: DT_FLOAT }
                             output_arg { name: 'out' type: DT_FLOAT } }
                 node_def { name: 'sum' op: 'Add' input: ['a', 'a'] %1$s }
                 ret { key: 'out' value: 'sum:z:0' }
               }
               function {
                 signature { name: 'product' input_arg { name: 'a' type: DT_FLOAT }
                             input_arg { name: 'b' type: DT_FLOAT }
                             output_arg { name: 'out' type: DT_FLOAT } }
                 node_def { name: 'mul' op: 'Mul' input: ['a', 'b'] %1$s }
                 ret { key: 'out' value: 'mul:z:0' }
               }
               %3$s
             })",
          kOfFloats, node, library)));
  return SlopeIn(std::move(model), "y", "x");
}

std::string Overridden(const char* op, const char* gradient) {
  return absl::StrFormat("op: '%s' attr { key: '_gradient_op_type' value { s: '%s' } }", op,
                         gradient);
}

TEST(GradientOverride, TakesTheGradientOfAnotherOp) {
  EXPECT_THAT(SlopeOfNode(Overridden("Sign", "Square")), IsSlope(2, 4));
  EXPECT_THAT(SlopeOfNode(Overridden("Sign", "MatMul")), FailsWith("the same inputs and attrs"));
}

TEST(GradientOverride, IsRefusedIfTheFileLacksIt) {
  for (const char* op : {"Neg", "twice"}) {
    EXPECT_THAT(SlopeOfNode(Overridden(op, "Guided")), FailsWith("'Guided' is not in the file"));
  }
  EXPECT_THAT(SlopeOfNode(Overridden("twice", "PartitionedCall-12")), IsSlope(2, 2));
}

TEST(GradientOverride, TakesARegisteredFunctionOfAGraphDefIfItCapturesNothing) {
  const auto registered = [](const std::string& function) {
    return "registered_gradients { registered_op_type: 'Own' gradient_func: '" + function + "' }";
  };
  EXPECT_THAT(SlopeOfNode(Overridden("Neg", "Own"), registered("twice")), IsSlope(2, 2));
  EXPECT_THAT(SlopeOfNode(Overridden("Neg", "Own"), registered("product")),
              FailsWith("only the SavedModel"));
}

TEST(GradientTable, GivesTheGradientOfAFunction) {
  const auto with_gradient = [](const std::string& function) {
    return SlopeOfNode("op: 'twice'",
                       "gradient { function_name: 'twice' gradient_func: '" + function + "' }");
  };
  EXPECT_THAT(with_gradient("product"), IsSlope(1, 2));
  EXPECT_THAT(with_gradient("twice"), FailsWith("do not fit the node"));
  EXPECT_THAT(with_gradient("absent"), FailsWith("no function 'absent'"));
}

}  // namespace
}  // namespace sluice::testing
