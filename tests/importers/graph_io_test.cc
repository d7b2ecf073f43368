#include "sluice/graph_io.h"

#include <algorithm>
#include <random>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

constexpr absl::string_view kText = R"(
  node { name: "sum" op: "Add" input: "x" input: "x:0" input: "^x"
         attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "x" op: "Const" device: "/cpu:0"
         attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: [1, 2]
                                              tensor_shape { dim { size: 3 } } } } } }
  node { name: "unused" op: "Unheard"
         attr { key: "f" value { func { name: "body" } } } }
  versions { producer: 1234 }
)";

absl::StatusOr<Tensor> SumIn(absl::string_view content) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ParseGraph(content));
  SLUICE_ASSIGN_OR_RETURN(
      const Session session,
      Session::Create(std::move(graph), {.threads = 1, .on_warning = [](absl::string_view) {}}));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, session.Run({}, {"sum"}));
  return values.front();
}

std::string Converted(absl::string_view content, GraphFormat format) {
  return SerializeGraph(ParseGraph(content).value(), format).value();
}

TEST(ParseGraph, ReadsTextBinaryAndTextAsWindowsSavesIt) {
  const std::string windows = "\xEF\xBB\xBF" + absl::StrReplaceAll(kText, {{"\n", "\r\n"}});
  for (const std::string& content :
       {std::string(kText), Converted(kText, GraphFormat::kBinary), windows}) {
    // A constant's last value fills the rest of it.
    EXPECT_THAT(SumIn(content), Gives(Floats({3}, {2, 4, 4})));
  }
}

TEST(SerializeGraph, KeepsWhatSluiceDoesNotUse) {
  const std::string text = Converted(Converted(kText, GraphFormat::kBinary), GraphFormat::kText);
  EXPECT_THAT(text, AllOf(HasSubstr("name: \"body\""), HasSubstr("producer: 1234")));
  EXPECT_EQ(Converted(text, GraphFormat::kText), text);
}

// A field of a message in binary form, of fewer than 128 bytes.
std::string Field(int number, const std::string& bytes) {
  return std::string{static_cast<char>((number * 8) + 2), static_cast<char>(bytes.size())} + bytes;
}

TEST(ParseGraph, ReadsTheFieldsOfABinaryNodeInAnyOrder) {
  const std::vector<std::string> fields = {
      Field(1, "n"), Field(2, "Op"), Field(5, Field(1, "a") + Field(2, Field(2, "x"))),
      Field(5, Field(1, "b") + Field(2, Field(2, "y"))), Field(15, "from a later version")};
  const std::string usual = Field(1, absl::StrJoin(fields, ""));
  std::vector<std::string> shuffled = fields;
  std::ranges::sort(shuffled);
  do {
    EXPECT_EQ(Converted(Field(1, absl::StrJoin(shuffled, "")), GraphFormat::kBinary), usual);
  } while (std::ranges::next_permutation(shuffled).found);
}

TEST(ParseGraph, RespellsOneOfTwoNodesWithEqualAttrsAlone) {
  const std::string stored = Field(5, Field(1, "shape") + Field(2, Field(7, "")));
  const Graph graph = ParseGraph(Field(1, Field(1, "old") + Field(2, "Variable") + stored) +
                                 Field(1, Field(1, "new") + Field(2, "VariableV2") + stored))
                          .value();
  EXPECT_EQ(graph.Find("old")->attrs.get<PartialShape>("shape"), PartialShape::Unknown());
  EXPECT_THAT(graph.Find("new")->attrs.get_if<PartialShape>("shape"),
              ::testing::Pointee(PartialShape()));
}

TEST(ParseGraph, SaysWhatIsWrong) {
  EXPECT_THAT(ParseGraph(""), FailsWith("empty"));
  EXPECT_THAT(ParseGraph("versions { producer: 1 }"), FailsWith("no nodes"));
  EXPECT_THAT(ParseGraph("node {\n inputs: 'x' }"), FailsWith("line 2"));
  EXPECT_THAT(ParseGraph("node { name: 'a' } node { name: 'a' }"), FailsWith("'a'"));
  EXPECT_THAT(ParseGraph(Converted(kText, GraphFormat::kBinary).substr(0, 20)),
              FailsWith("cut short"));
  EXPECT_THAT(ParseGraph("node {\n name: \x1B[31m'a'\x1B[0m }"),
              FailsWith("line 2 has a terminal's colour code"));
  EXPECT_THAT(ParseGraph(std::string("node { name: 'a' }") + '\0'),
              FailsWith("line 1 has a zero byte"));
}

TEST(ParseGraph, RefusesAGraphThatAsksForAnotherReader) {
  const std::string graph = "node { name: 'a' op: 'NoOp' } versions { producer: 9999 ";
  EXPECT_THAT(ParseGraph(graph + "min_consumer: 2129 bad_consumers: 2128 }"), IsOk());
  EXPECT_THAT(ParseGraph(graph + "min_consumer: 2130 }"), FailsWith("version 2130 or later"));
  EXPECT_THAT(ParseGraph(graph + "bad_consumers: [7, 2129] }"), FailsWith("bad_consumers"));
  EXPECT_THAT(ParseGraph("graph_def {" + graph + "min_consumer: 2130 } }"), FailsWith("2130"));
}

// "big" is a constant with so many elements, of which the file lists `values`.
std::string WithBigConstant(const char* dtype, int64_t size, const std::string& values) {
  return absl::StrFormat(
      "%s node { name: 'big' op: 'Const' attr { key: 'dtype' value { type: %s } } "
      "attr { key: 'value' value { tensor { dtype: %s tensor_shape { dim { size: %d } } %s } } } }",
      kText, dtype, dtype, size, values);
}

TEST(LargeConstant, CostsNothingUntilARunNeedsIt) {
  // No machine has the memory for this, so whatever tried to fill it would fail.
  const std::string text = WithBigConstant("DT_FLOAT", int64_t{1} << 50, "float_val: 1");
  EXPECT_THAT(SumIn(text), Gives(Floats({3}, {2, 4, 4})));
  const GraphBuilder graph(ParseGraph(text).value());
  EXPECT_EQ(graph.FindOutput("big").shape(), PartialShape({int64_t{1} << 50}));
  EXPECT_THAT(Evaluate(graph.FindOutput("big"), {.memory_limit = 1 << 20}),
              AllOf(FailsWith("node 'big'"), FailsWith("not enough memory")));
}

TEST(LargeConstant, CountsTheTextThatItRepeats) {
  const std::string word(10'000, 'a');
  const GraphBuilder graph(
      ParseGraph(WithBigConstant("DT_STRING", 100, "string_val: '" + word + "'")).value());
  EXPECT_EQ(graph.FindOutput("big").constant_value(), nullptr);
  EXPECT_THAT(Evaluate(Gather(graph.FindOutput("big"), 99)), Gives(Tensor::Scalar(word)));
}

TEST(SerializeGraph, RefusesTextThatWouldLoseAField) {
  const std::string binary = Converted(kText, GraphFormat::kBinary) + "\x78\x01";  // Field 15.
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(binary));
  EXPECT_THAT(SerializeGraph(graph, GraphFormat::kBinary), IsOkAndHolds(binary));
  EXPECT_THAT(SerializeGraph(graph, GraphFormat::kText), FailsWith("which text cannot hold"));
}

TEST(LargeConstant, RepeatsItsLastValueAndIsSavedAsItWas) {
  const std::string text = Converted(
      Converted(WithBigConstant("DT_INT32", 100'000, "int_val: [5, 7]"), GraphFormat::kBinary),
      GraphFormat::kText);
  EXPECT_LT(text.size(), 2000);
  const GraphBuilder graph(ParseGraph(text).value());
  EXPECT_THAT(Evaluate(Gather(graph.FindOutput("big"), {0, 1, 99'999})),
              Gives(IntVector({5, 7, 7})));
}

TEST(LargeConstant, IsCheckedWithoutBeingFilled) {
  const auto status = [](const std::string& values, const LoadOptions& options) {
    const GraphBuilder graph(
        ParseGraph(WithBigConstant("DT_INT32", 1 << 30, values), options).value());
    graph.FindOutput("big");
    return graph.status();
  };
  EXPECT_THAT(status("float_val: 1", {}), FailsWith("values of another type"));
  EXPECT_THAT(status("int_val: 1", {.memory_limit = 1 << 20}), FailsWith("not enough memory"));
}

TEST(ParseGraph, EndsACommentAtAnyKindOfLineEnd) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_THAT(ParseGraph(absl::StrCat("# note", end, "node { name: 'a' }", end)), IsOk());
  }
}

TEST(ParseGraph, RefusesEndlessNesting) {
  std::string text = "node { attr { value {";
  for (int i = 0; i < 50'000; ++i) text += " func { attr { value {";
  EXPECT_THAT(ParseGraph(text), FailsWith("too deep"));
}

TEST(ParseGraph, GivesOldPlaceholdersWithoutAShapeAnyShape) {
  const auto shape_from = [](const std::string& producer) {
    const Graph graph = ParseGraph(
                            "node { name: 'x' op: 'Placeholder' attr { key: 'shape' value { "
                            "shape {} } } } versions { producer: " +
                            producer + "}")
                            .value();
    return graph.nodes()[0].attrs.get<PartialShape>("shape");
  };
  EXPECT_EQ(shape_from("21"), PartialShape::Unknown());
  EXPECT_EQ(shape_from("22"), PartialShape());
}

TEST(ParseGraph, SurvivesDamagedBytes) {
  const std::string whole = Converted(kText, GraphFormat::kBinary);
  std::mt19937 bits(7);  // NOLINT(cert-*): seeded on purpose.
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string damaged = whole;
    damaged[bits() % whole.size()] = static_cast<char>(bits());
    const absl::StatusOr<Tensor> sum = SumIn(damaged);
    EXPECT_TRUE(sum.ok() || !sum.status().message().empty());
    refused += sum.ok() ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

TEST(LoadGraph, NamesTheFileInLaterErrorsToo) {
  const ScratchFolder folder;
  ASSERT_OK_AND_ASSIGN(Graph graph, LoadGraph(folder.Write("model.pb", kText)));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(std::move(graph)));
  EXPECT_THAT(session.Run({}, {"absent"}), FailsWith("model.pb: "));
}

TEST(ParseGraph, TakesNoCommentForTheTitleOfAListing) {
  EXPECT_THAT(ParseGraph("# --- variables ---\nnode { name: 'a' op: 'NoOp' }"), IsOk());
}

TEST(ParseGraph, ReadsAssetsAsPythonWritesThem) {
  EXPECT_THAT(ParseGraph(R"(graph_def { node { name: "a" op: "NoOp" } }
    collection_def { key: "saved_model_assets" value { any_list { value {
      [type.googleapis.com/tensorflow.AssetFileDef] { filename: "words.txt" } } } } })"),
              IsOk());
}

TEST(FrozenGraph, RunsTheUpdatesThatFreezingLeftWithoutStoringThem) {
  const auto model = [](const std::string& reader) {
    return R"(
      node { name: "mean" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
             attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 5 } } } }
      node { name: "passed" op: "RefIdentity" input: "mean" attr { key: "T" value { type: DT_INT32 } } }
      node { name: "sum" op: "AssignAdd" input: "passed" input: ")" +
           reader + R"("
             attr { key: "T" value { type: DT_INT32 } } attr { key: "use_locking" value { b: true } } }
      node { op: "Identity" input: "mean" attr { key: "T" value { type: DT_INT32 } }
             name: ")" +
           reader + R"(" })";
  };
  EXPECT_THAT(SumIn(model("mean/read")), Gives(Int(10)));
  EXPECT_THAT(SumIn(model("copy")), FailsWith("must be a reference variable"));
}

}  // namespace
}  // namespace sluice::testing
