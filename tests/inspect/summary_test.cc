#include "sluice/inspect.h"
#include "tests/samediff_listing.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::FieldsAre;
using ::testing::Key;
using ::testing::Pair;

Summary SummaryOf(const GraphBuilder& graph) {
  return Inspection::Of(graph.Build().value()).value().Summarize();
}

TEST(Summary, TellsTheModelFromWhatTrainsIt) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("the x"), DType::kFloat, {kUnknownDim, 3});
  const Output w = Variable(graph.Named("w"), Zeros(graph, {3, 5}));
  const Output loss = Sum(MatMul(x, w));
  Minimize(loss, Adam{});
  InitializeVariables(graph);
  const Summary summary = SummaryOf(graph);
  EXPECT_THAT(summary.inputs, ElementsAre(FieldsAre("the x", DType::kFloat, PartialShape{-1, 3})));
  EXPECT_THAT(summary.outputs, ElementsAre(FieldsAre("Sum", DType::kFloat, PartialShape())));
  EXPECT_EQ(summary.parameter_count, 15);
  EXPECT_EQ(summary.parameter_bytes, 60);
  EXPECT_EQ(summary.flops, 2 * 3 * 5 + 5);
  EXPECT_FALSE(summary.flops_are_lower_bound);
  EXPECT_EQ(summary.run_command,
            "sluice run MODEL --init init --feed 'the x=the_x.npy' --fetch Sum");
}

TEST(Summary, CountsTheProductsOfAConvolutionAndAnEinsum) {
  const GraphBuilder graph;
  const Output image = Placeholder(graph, DType::kFloat, {kUnknownDim, 4, 4, 2});
  const Output features =
      AddOp("Conv2D", {image, Random<float>({3, 3, 2, 5})},
            {{"strides", std::vector<int64_t>{1, 1, 1, 1}}, {"padding", "SAME"}})
          .output();
  Einsum("bhwc,cd->bd", {features, Random<float>({5, 7})});
  const Summary summary = SummaryOf(graph);
  EXPECT_EQ(summary.flops, 2 * (16 * 5 * 18 + 16 * 5 * 7));
  EXPECT_EQ(summary.parameter_count, 90 + 35);
}

TEST(Summary, GoesOnPastAnUnknownOp) {
  Graph graph;
  ASSERT_THAT(graph.AddNode({"reader", "Reader"}), IsOk());
  ASSERT_THAT(graph.AddNode({"y", "Neg", {{"reader", 1}}, {}, "/gpu:0", {{"T", DType::kDouble}}}),
              IsOk());
  const Summary summary = Inspection::Of(graph).value().Summarize();
  EXPECT_THAT(summary.missing_ops, ElementsAre("Reader"));
  EXPECT_TRUE(summary.flops_are_lower_bound);
  EXPECT_EQ(summary.run_command,
            "sluice run MODEL --clear-devices --feed reader:1=reader_1.npy --fetch y");
}

TEST(Summary, LooksInsideCallsAndShowsSignatures) {
  const ScratchFolder folder;
  WriteSavedModel(folder);
  ASSERT_OK_AND_ASSIGN(const Inspection model, Inspection::Load(folder.path() / "model"));
  EXPECT_THAT(model.Summarize().functions_by_op,
              AllOf(::testing::Contains(Pair("Mul", 1)), Not(::testing::Contains(Key("scale")))));
  EXPECT_THAT(model.PrintSummary({}),
              AllOf(ContainsRegex("serving_default +output +y +out +float32"),
                    HasSubstr("--signature serving_default --feed x=x.npy\n")));
}

TEST(Summary, GivesTheTablesOfAListing) {
  const ScratchFolder folder;
  ASSERT_OK_AND_ASSIGN(const Inspection model,
                       Inspection::Load(folder.Write("listing", SoundListing())));
  EXPECT_EQ(model.Summarize().flops, 2 * 3 * 5 + 1);
  EXPECT_THAT(model.PrintSummary({.full = true}),
              AllOf(ContainsRegex(R"(y +\[\.\.\.\] +ARRAY +FLOAT +times\(matmul\) +\[sum\])"),
                    ContainsRegex(R"(0 +times +Mmul +\[x, w\] +\[y\])")));
  EXPECT_THAT(model.PrintSummary({.json = true, .full = true}),
              AllOf(HasSubstr(R"("parameter_count": 15)"), HasSubstr(R"("run_command": null)"),
                    HasSubstr(R"x("output_of": "times(matmul)")x")));
}

}  // namespace
}  // namespace sluice::testing
