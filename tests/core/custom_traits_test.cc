// A program's ops are placed, costed, summarised and optimised by their traits.
#include <atomic>

#include "placer/costs/costs.h"
#include "sluice/inspect.h"
#include "tests/placer/placer_kit.h"

namespace sluice::testing {
namespace {

std::atomic<int> num_calls = 0;

absl::Status Halve(KernelContext& c) {
  ++num_calls;
  SLUICE_ASSIGN_OR_RETURN(Tensor * y, c.AllocateOutput(0));
  std::ranges::transform(c.input(0).values<float>(), y->mutable_values<float>().begin(),
                         [](float x) { return x / 2; });
  return absl::OkStatus();
}

absl::Status Length(KernelContext& c) {
  c.SetOutput(0, Tensor::Scalar(static_cast<float>(c.input(0).size())));
  return absl::OkStatus();
}

absl::Status Gram(KernelContext& c) {
  const Tensor& x = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(Tensor y, RunOp("MatMul", {x, x}, {{"transpose_b", true}}));
  c.SetOutput(0, std::move(y));
  return absl::OkStatus();
}

class CustomTraits : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const auto add = [](OpSpec spec, absl::Status (*compute)(KernelContext&)) {
      spec.inputs = {"x: float"};
      spec.outputs = {"y: float"};
      GlobalKernels().Add(spec.name, compute);
      GlobalOps().Add(std::move(spec));
    };
    add({.name = "Halve", .is_elementwise = true}, Halve);
    add({.name = "HalveEachTime", .is_stateful = true, .is_elementwise = true}, Halve);
    add({.name = "Length", .is_shape_only = true}, Length);
    add({.name = "PlainLength"}, Length);
    add({.name = "Gram",
         .shape =
             [](ShapeContext& c) {
               return c.set_output(0, {c.input(0).dim(0), c.input(0).dim(0)});
             },
         .cost = [](CostContext& c) -> Cost {
           return {.multiply_adds = c.Count(c.output(0)) * c.Count(c.input(0).dim(1))};
         }},
        Gram);
  }

  Output Apply(const char* op, const Operand& input) const {
    return graph.Named(op).AddOp(op, {input}).output();
  }
  Summary Summarize() const { return Inspection::Of(graph.Build().value()).value().Summarize(); }

  // How often Halve's kernel is called for three runs.
  int CallsFor(const Output& y) const {
    num_calls = 0;
    const Session session = Session::Create(graph).value();
    for (int run = 0; run < 3; ++run) {
      EXPECT_THAT(session.Run({{x, Random<float>({10, 20})}}, {y}), IsOk());
    }
    return num_calls;
  }

  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {10, 20});
};

TEST_F(CustomTraits, AShapeOnlyOpIsPlacedWithItsInput) {
  const Placed placed({Op("x", "Const"), Op("far", "Neg", {"x"}, "/cpu:2"),
                       Op("length", "Length", {"far"}), Op("plain", "PlainLength", {"far"})});
  EXPECT_EQ(placed["length"], "cpu:2");
  EXPECT_EQ(placed["plain"], "cpu:0");
}

TEST_F(CustomTraits, ThePlacerCostsAnOpAsItDoesItsBuiltInTwin) {
  Apply("Gram", x);
  Apply("Halve", x);
  Apply("Length", x);
  MatMul(x, x, {.transpose_b = true});
  Apply("Neg", x);
  Apply("Size", x);
  const Placed placed(graph.Build().value());
  const internal::Costs costs(placed.graph());
  const auto seconds = [&](const char* node) {
    return costs.RunSeconds(placed.IdOf(node), placed.constraints().devices().front());
  };
  EXPECT_EQ(seconds("Gram"), seconds("MatMul"));
  EXPECT_EQ(seconds("Halve"), seconds("Neg"));
  EXPECT_EQ(seconds("Length"), seconds("Size"));
  EXPECT_GT(seconds("Halve"), seconds("Length"));
}

TEST_F(CustomTraits, ASummaryCountsWhatTheCostRulesSay) {
  const Output gram = Apply("Gram", Apply("Halve", x));
  EXPECT_EQ(gram.shape(), (PartialShape{10, 10}));
  Apply("Length", gram);
  Apply("Neg", graph.FindOutput("Length"));
  const Summary summary = Summarize();
  // The last term is the Neg of a result of unknown shape.
  EXPECT_EQ(summary.flops, (10 * 20) + (2 * 10 * 10 * 20) + 1);
  EXPECT_TRUE(summary.flops_are_lower_bound);
}

TEST_F(CustomTraits, TwinsRunOnceUnlessTheyAreStateful) {
  EXPECT_EQ(CallsFor(AddOp("Halve", {x}).output() + AddOp("Halve", {x}).output()), 3);
  EXPECT_EQ(CallsFor(AddOp("HalveEachTime", {x}).output() + AddOp("HalveEachTime", {x}).output()),
            6);
}

TEST_F(CustomTraits, AnElementwiseOpNeedNotRunForItsShape) {
  EXPECT_EQ(CallsFor(ShapeOf(Apply("Halve", x))), 0);
}

TEST(OpRegistry, RefusesTraitsThatCannotHold) {
  for (const OpSpec& spec : {OpSpec{.name = "Mine", .is_elementwise = true, .is_shape_only = true},
                             OpSpec{.name = "Mine", .on_host = {"axis"}}}) {
    OpRegistry ops;
    ops.Add(spec);
    EXPECT_THAT(ops.status(), FailsWith("Mine"));
  }
}

}  // namespace
}  // namespace sluice::testing
