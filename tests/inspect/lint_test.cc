#include <random>

#include <absl/strings/str_replace.h>

#include "sluice/inspect.h"
#include "tests/importers/paddle/paddle_kit.h"
#include "tests/placer/placer_kit.h"
#include "tests/samediff_listing.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

using ::testing::Contains;
using ::testing::StartsWith;

// Each as "error rule: node node".
std::vector<std::string> Described(const absl::StatusOr<Inspection>& model) {
  if (!model.ok()) return {model.status().ToString()};
  std::vector<std::string> lines;
  for (const Finding& finding : model->Lint()) {
    EXPECT_THAT(finding.remedy, Not(IsEmpty()));
    lines.push_back(absl::StrFormat("%s %s: %s", finding.is_error ? "error" : "warning",
                                    finding.rule, absl::StrJoin(finding.nodes, " ")));
  }
  return lines;
}

std::vector<std::string> Linted(const std::vector<Node>& nodes,
                                const InspectOptions& options = {}) {
  return Described(Inspection::Of(GraphOf(nodes), options));
}

std::vector<std::string> Linted(const GraphBuilder& graph, const InspectOptions& options = {}) {
  return Described(Inspection::Of(graph.Build().value(), options));
}

absl::StatusOr<Inspection> InspectText(const std::string& text) {
  const ScratchFolder folder;
  return Inspection::Load(folder.Write("summary.txt", text));
}

std::vector<std::string> LintedWith(const char* from, const char* to) {
  return Described(InspectText(absl::StrReplaceAll(SoundListing(), {{from, to}})));
}

Node With(Node node, const char* attr, const AttrValue& value) {
  node.attrs.Set(attr, value);
  return node;
}

class LintModel : public ::testing::Test {
 protected:
  Output Weights(const char* name) const { return Variable(graph.Named(name), Zeros(graph, {2})); }
  std::vector<std::string> LintedFor(const Output& loss) const {
    return Linted(graph, {.losses = {loss.name()}});
  }

  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named("x"), DType::kFloat, {2});
  const Output w = Weights("w");
};

TEST_F(LintModel, IsQuietAboutASoundModelThatTrains) {
  const Output bias = ResourceVariable(graph, Zeros(graph, {2}));
  const Output loss = Sum(x * w + ReadVariable(bias));
  EXPECT_THAT(LintedFor(loss), IsEmpty());
  Minimize(loss, Adam{});
  InitializeVariables(graph);
  EXPECT_THAT(LintedFor(loss), IsEmpty());
  EXPECT_THAT(Linted(graph), IsEmpty());
}

TEST_F(LintModel, FindsAVariableWithNoPathToTheLoss) {
  Square(Weights("apart") * x);
  const Output loss = Identity(graph.Named("loss"), Sum(x * w));
  EXPECT_THAT(LintedFor(loss), ElementsAre("error disconnected-loss: apart"));
  EXPECT_THAT(Linted(graph), ElementsAre("warning disconnected-loss: apart"));
}

TEST_F(LintModel, TakesAMovingAverageForNoTrainable) {
  AssignAdd(Weights("average"), x);
  EXPECT_THAT(LintedFor(Sum(x * w)), IsEmpty());
}

TEST_F(LintModel, FindsWhatKeepsAGradientFromAVariable) {
  const Output rounded = AddOp("Floor", {w}).output();
  const Output counted = Cast(Cast(Weights("cast"), DType::kInt32), DType::kFloat);
  EXPECT_THAT(LintedFor(Sum(rounded * counted * StopGradient(Weights("held")) * x)),
              ElementsAre("error no-gradient: w cast", "warning no-gradient: held"));
}

TEST_F(LintModel, LetsAVariableGetItsGradientAnotherWay) {
  EXPECT_THAT(LintedFor(Sum(AddOp("Floor", {w}).output() * w * x)), IsEmpty());
}

TEST_F(LintModel, FindsAnOpWithoutGradientOnlyBetweenAVariableAndTheLoss) {
  const Output of_input = AddOp("RandomShuffle", {x}).output();
  EXPECT_THAT(LintedFor(Sum(of_input * w)), IsEmpty());
  const Output shuffled = graph.Named("shuffled").AddOp("RandomShuffle", {w}).output();
  EXPECT_THAT(LintedFor(Sum(shuffled)), Contains("error op-without-gradient: shuffled"));
}

TEST_F(LintModel, FindsNodesThatReachNoOutput) {
  const Output loss = Sum(x * w);
  const Output aside = Exp(Square(x));
  EXPECT_THAT(LintedFor(loss), ElementsAre("warning dead-nodes: Exp Square"));
  EXPECT_THAT(Linted(graph, {.losses = {loss.name()}, .outputs = {aside.name()}}), IsEmpty());
}

TEST_F(LintModel, FindsAModelBuiltTwice) {
  Sum(x * w);
  Sum(x * Weights("again"));
  EXPECT_THAT(Linted(graph), ElementsAre("warning built-twice: Sum Sum_1"));
}

TEST_F(LintModel, FindsAFirstBuildThatWasLeftUnfinished) {
  Tanh(x * w);
  Sum(Tanh(x * Weights("again")));
  EXPECT_THAT(Linted(graph), ElementsAre("warning built-twice: Tanh Tanh_1"));
}

TEST_F(LintModel, TakesTwinsThatAreBothUsedForOneModel) {
  const Output left = Tanh(x * w);
  const Output right = Tanh(x * Weights("right"));
  EXPECT_THAT(Linted(graph, {.outputs = {left.name(), right.name()}}), IsEmpty());
  Sum(left + right);
  EXPECT_THAT(Linted(graph), IsEmpty());
}

TEST_F(LintModel, FindsShapesThatCannotAgree) {
  Graph model = graph.Build().value();
  ASSERT_THAT(model.AddNode(Op("agrees", "Mul", {"x", "w"})), IsOk());
  ASSERT_THAT(model.AddNode(With(Op("three", "Placeholder"), "shape", PartialShape{3})), IsOk());
  ASSERT_THAT(model.AddNode(Op("clashes", "Mul", {"agrees", "three"})), IsOk());
  ASSERT_THAT(model.AddNode(Op("follows", "Neg", {"clashes"})), IsOk());
  EXPECT_THAT(Described(Inspection::Of(model)), ElementsAre("error shape-mismatch: clashes"));
}

TEST(Lint, FindsReferencesToWhatIsNotThere) {
  EXPECT_THAT(
      Linted({Op("a", "Const"), Op("sound", "Neg", {"a:0", "^a"}), Op("b", "Neg", {"absent"}),
              Op("c", "Neg", {"a:1"}), Op("d", "NoOp", {"^absent"})}),
      ElementsAre("error undefined-reference: b c d"));
  EXPECT_THAT(Linted({Op("a", "Const")}, {.losses = {"b"}}),
              ElementsAre(HasSubstr("no tensor 'b'")));
}

TEST(Lint, FindsACycleThatIsNoLoop) {
  EXPECT_THAT(Linted({Op("a", "Neg", {"b"}), Op("b", "Neg", {"a"}), Op("after", "Neg", {"b"})}),
              ElementsAre("error cycle: a b"));
  EXPECT_THAT(Linted({Op("a", "Const"), With(Op("merge", "Merge", {"a", "next"}), "N", int64_t{2}),
                      Op("next", "NextIteration", {"merge"})}),
              IsEmpty());
}

TEST(Lint, FindsNodesThatTheirOpsRefuse) {
  EXPECT_THAT(Linted({Op("a", "Const"), Op("short", "Mul", {"a"}), Op("no_n", "AddN", {"a"}),
                      With(Op("double", "Neg", {"a"}), "T", DType::kDouble)}),
              ElementsAre("error invalid-node: no_n short", "error mixed-dtypes: double"));
}

TEST(Lint, WarnsOfAnUnknownOpOnlyIfAnOutputNeedsIt) {
  const std::vector<Node> nodes = {
      Op("x", "Placeholder"), {"odd", "Odd", {{"x"}}}, Op("y", "Neg", {"odd:2"})};
  EXPECT_THAT(Linted(nodes), ElementsAre("warning missing-op: odd"));
  EXPECT_THAT(Linted(nodes, {.outputs = {"x"}}), Not(Contains(HasSubstr("missing-op"))));
}

// Of the model in tests/saved_model.h, with one op in the place of another.
absl::StatusOr<Inspection> InspectModelWith(const std::string& from, const std::string& to) {
  const ScratchFolder folder;
  return Inspection::Load(
      folder.Write("saved_model.pbtxt",
                   absl::StrReplaceAll(kSavedModelText, {{'"' + from + '"', '"' + to + '"'}})));
}

TEST(Lint, FailsASignatureThatNeedsAMissingOpInAFunctionOrForItsTable) {
  const auto missing = [](const char* nodes) {
    return Contains(std::string("error missing-op: ") + nodes);
  };
  EXPECT_THAT(Described(InspectModelWith("Mul", "Mul")), Not(Contains(HasSubstr("missing-op"))));
  EXPECT_THAT(Described(InspectModelWith("Mul", "Odd")), missing("out/mul"));
  EXPECT_THAT(Described(InspectModelWith("InitializeTableFromTextFileV2", "Odd")), missing("fill"));
  EXPECT_THAT(Described(InspectModelWith("SaveV2", "Odd")), Not(Contains(HasSubstr("missing-op"))));
}

TEST(Lint, SaysWhatIsLeftOutOnPurposeAsARunDoes) {
  for (const auto& [op, kind] : {std::pair("SparseMatrixMatMul", "CSR matrices"),
                                 {"TPUReplicatedInput", "TPU ops"},
                                 {"XlaCallModule", "XLA programs"},
                                 {"EagerPyFunc", "Python callbacks"}}) {
    const std::string words = absl::StrFormat("leaves out %s on purpose", kind);
    EXPECT_THAT(InspectModelWith("Mul", op).value().PrintLint({}), HasSubstr(words));
    EXPECT_THAT(Session::Create(GraphOf({{"y", op}})).value().Run({}, {"y"}), FailsWith(words));
  }
  EXPECT_THAT(RunOp("Cast", {Floats({1}, {1})}, {{"DstT", static_cast<DType>(24)}}),
              FailsWith("leaves out float8 on purpose"));
}

TEST(Lint, FindsAnUnusedPlaceholder) {
  EXPECT_THAT(
      Linted({Op("used", "Placeholder"), Op("unused", "Placeholder"), Op("y", "Neg", {"used"})}),
      ElementsAre("warning unused-placeholder: unused"));
}

TEST(Lint, FindsAVariableThatNothingGivesAFirstValue) {
  const std::vector<Node> counter = {Op("v", "VariableV2"), Op("next", "Neg", {"v"}),
                                     Op("update", "Assign", {"v", "next"}), Op("one", "Const")};
  EXPECT_THAT(Linted(counter), ElementsAre("error no-initializer: v"));
  std::vector<Node> initialized = counter;
  initialized.push_back(Op("init", "Assign", {"v", "one"}));
  EXPECT_THAT(Linted(initialized), IsEmpty());
}

TEST(Lint, FindsAReadAndAWriteInOneRunAndNoOrder) {
  const auto linted = [](const std::vector<std::string>& write_inputs,
                         const std::vector<std::string>& together) {
    return Linted({Op("v", "VariableV2"), Op("one", "Const"), Op("init", "Assign", {"v", "one"}),
                   Op("alias", "Identity", {"v"}), Op("read", "Neg", {"alias"}),
                   Op("write", "AssignAdd", write_inputs), Op("both", "NoOp", together)});
  };
  EXPECT_THAT(linted({"v", "one"}, {"^read", "^write"}),
              ElementsAre("warning unordered-access: v write read"));
  EXPECT_THAT(linted({"v", "one"}, {"^init", "^write"}),
              ElementsAre("warning unordered-access: v write init"));
  EXPECT_THAT(linted({"v", "one", "^read"}, {"^read", "^write"}), IsEmpty());
  EXPECT_THAT(linted({"v", "one"}, {"^write"}), IsEmpty());
}

TEST(Lint, FindsAnErrorInEachRandomGraphThatCannotBeResolved) {
  const std::vector<std::string> ops = {"Const", "Placeholder", "VariableV2", "Identity", "Neg",
                                        "Mul",   "Assign",      "MatMul",     "NoOp"};
  const std::vector<int> arities = {0, 0, 0, 1, 1, 2, 2, 2, 0};
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    std::vector<Node> nodes;
    internal::Request request;
    for (int id = 0; id < 4; ++id) {
      const size_t op = random() % (id == 0 ? 3 : ops.size());
      std::vector<std::string> inputs(arities[op]);
      for (std::string& input : inputs) input = absl::StrCat("n", random() % (id + 1));
      nodes.push_back(Op(request.targets.emplace_back(absl::StrCat("n", id)), ops[op], inputs));
    }
    ASSERT_OK_AND_ASSIGN(const Inspection model, Inspection::Of(GraphOf(nodes)));
    const auto stops_a_run = [](const Finding& finding) {
      return finding.is_error && finding.rule != "no-initializer";
    };
    EXPECT_NE(std::ranges::any_of(model.Lint(), stops_a_run),
              internal::Resolve(GraphOf(nodes), request, GlobalOps()).ok())
        << model.PrintSummary({.full = true});
    EXPECT_THAT(model.PrintSummary({.full = true}), HasSubstr("sluice run"));
  }
}

// A layer "y" that gives each row of "steps" the result for its sequence.
std::string ExpandingConfig(const std::string& type, const std::string& settings = "") {
  using paddle::In;
  return paddle::Data("x", 2) + paddle::Data("steps", 1) +
         paddle::Layer("hidden", type, 3, In("x", "w")) +
         paddle::Layer("y", "expand", 3, In("hidden") + In("steps")) +
         paddle::Parameter("w", {2, 3}, settings) + "output_layer_names: 'y'";
}

TEST(LintPaddle, IsQuietAboutInputsThatNeedNotBeFed) {
  EXPECT_THAT(Described(InspectText(ExpandingConfig("fc"))), IsEmpty());
}

TEST(LintPaddle, TakesAStaticParameterForNoTrainable) {
  EXPECT_EQ(InspectText(ExpandingConfig("fc"))->Summarize().parameter_count, 6);
  EXPECT_EQ(InspectText(ExpandingConfig("fc", "is_static: true"))->Summarize().parameter_count, 0);
}

TEST(LintPaddle, ReportsALayerThatCannotBeImportedAndNotTheGapThatItLeaves) {
  const absl::StatusOr<Inspection> model = InspectText(ExpandingConfig("odd"));
  ASSERT_THAT(Described(model), ElementsAre("error import-fault: hidden"));
  EXPECT_THAT(model->PrintLint({}), HasSubstr("'hidden': Sluice has no layer type 'odd'."));
  EXPECT_THAT(model->PrintSummary({}), AllOf(HasSubstr("[?,3]"), HasSubstr("cannot be run")));
}

TEST(LintListing, FindsEachFaultThatIsPutIntoASoundOne) {
  EXPECT_THAT(Described(InspectText(SoundListing())), IsEmpty());
  EXPECT_THAT(LintedWith("[x, w]", "[x, v]"),
              ElementsAre("error undefined-reference: times", "error disconnected-loss: w"));
  EXPECT_THAT(LintedWith("Functions:  2", "Functions:  3"),
              ElementsAre("error incomplete-listing: "));
  EXPECT_THAT(LintedWith("VARIABLE     FLOAT", "VARIABLE DOUBLE"),
              ElementsAre("warning mixed-dtypes: times"));
  EXPECT_THAT(LintedWith("[3, 5]", "[4, 5]"), ElementsAre("error shape-mismatch: times"));
  EXPECT_THAT(LintedWith("[3, 5]", "[5, 3]"), IsEmpty());  // It may be transposed.
  EXPECT_THAT(LintedWith("[sum]", ""), ElementsAre("warning stale-readers: y"));
  EXPECT_THAT(LintedWith("Sum  [y]", "Floor [y]"), ElementsAre("error no-gradient: w"));
}

TEST(LintListing, SaysTheWorstInItsFirstLineAndGivesTheFacts) {
  ASSERT_OK_AND_ASSIGN(
      const Inspection model,
      InspectText(ListingOf({"a [2] VARIABLE FLOAT <none> [f]", "b - ARRAY FLOAT f(abs) [g]",
                             "c - ARRAY FLOAT g(sum)", "d [3] VARIABLE FLOAT <none> [h]",
                             "e - ARRAY FLOAT h(abs) [i]", "loss - ARRAY FLOAT i(sum)"},
                            {"f Abs [a] [b]", "g Sum [b] [c]", "h Abs [d] [e]", "i Sum [e] [loss]"},
                            "loss")));
  EXPECT_THAT(model.PrintLint({}), HasSubstr("summary.txt: 1 of 2 trainable variables has no path "
                                             "to the loss; the model was built twice\n"));
  EXPECT_THAT(absl::StrReplaceAll(model.PrintLint({.json = true}), {{" ", ""}, {"\n", ""}}),
              AllOf(StartsWith(R"({"facts":{"functions_not_reaching_loss":[0,1],)"),
                    HasSubstr(R"("model_copies":2,"parameters_reaching_loss":3,)"),
                    HasSubstr(R"("variables_not_reaching_loss":3})")));
}

}  // namespace
}  // namespace sluice::testing
