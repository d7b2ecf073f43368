#include <random>

#include <re2/re2.h>

#include "importers/import_faults.h"
#include "sluice/export.h"
#include "tests/importers/paddle/paddle_kit.h"

namespace sluice::testing::paddle {
namespace {

using ::testing::Key;

std::string Doubler() {
  return Data("x", 1) + Layer("y", "slope_intercept", 1, In("x") + "slope: 2");
}

TEST(PaddleConfig, ReadsTextAsPeopleSaveItAndSkipsEvaluators) {
  const std::string text = "\xEF\xBB\xBF# A model\r\n\r\ntype: \"nn\"\r\n" + Doubler() +
                           "evaluators { name: 'e' input_layers: 'y' top_k: -1 }\r\n";
  EXPECT_THAT(Fetch(text, {{"x", Column({3})}}), Gives(Column({6})));
}

TEST(PaddleConfig, ReadsTheBinaryForm) {
  using std::string_literals::operator""s;
  const std::string binary =
      "\x0A\x02nn"
      "\x12\x0B\x0A\x01x\x12\x04"
      "data\x18\x01"
      "\x12\x18\x0A\x01y\x12\x05"
      "addto\x18\x01\x2A\x03\x0A\x01x\x2A\x03\x0A\x01x\x60\x00"s;
  EXPECT_THAT(Fetch(binary, {{"x", Column({3})}}), Gives(Column({6})));
  EXPECT_THAT(ParseGraph(binary.substr(0, 24)), FailsWith("cut short"));
  EXPECT_THAT(ParseGraph(binary + "\x78\x01"), FailsWith("a field that Sluice does not know"));
}

TEST(PaddleConfig, RefusesAFieldThatPaddleDoesNotHave) {
  for (const std::string& mistyped :
       {Layer("z", "addto", 1, In("x") + "typo: 'relu'"), Parameter("w", {1}, "typo: true"),
        Layer("z", "addto", 1, In("x", "", "typo: 1")), std::string("typo { name: 'z' }")}) {
    EXPECT_THAT(ParseGraph(Doubler() + mistyped), AllOf(FailsWith("line 3"), FailsWith("typo")));
  }
}

TEST(PaddleConfig, RefusesAnInputThatIsNotALayersMainOutput) {
  EXPECT_THAT(
      ParseGraph(Doubler() + Layer("z", "addto", 1, In("y", "", "input_layer_argument: 'state'"))),
      FailsWith("layer 'z': Sluice has no input_layer_argument 'state'"));
}

TEST(PaddleConfig, HasASignatureForTheModelAndEachSubModel) {
  ASSERT_OK_AND_ASSIGN(const Graph graph,
                       ParseGraph(Doubler() + Layer("z", "max", 1, In("y")) +
                                  "output_layer_names: 'z' sub_models { name: 'root' }"
                                  "sub_models { name: 'part' output_layer_names: 'y' }"));
  ASSERT_THAT(graph.signatures(), ElementsAre(Key("part"), Key("serving_default")));
  EXPECT_THAT(graph.signatures().at("part").inputs, ElementsAre(Key("x")));
  EXPECT_THAT(graph.signatures().at("serving_default").inputs,
              ElementsAre(Key("x"), Key("x/starts")));
}

TEST(PaddleConfig, TakesStartsThatItDoesNotNeed) {
  EXPECT_THAT(Fetch(Doubler(), {{"x", Column({3})}, {"x/starts", IntVector({0, 1})}}),
              Gives(Column({6})));
}

TEST(PaddleConfig, NamesTheLayerAndWhatIsAtFault) {
  const std::string common = Data("x", 2) + Parameter("w", {2, 3});
  const std::string table = In("x", "w", Projection("table", 2, 3));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Layer("y", "fc", 3, In("z", "w")), "layer 'y': input 'z' is not an earlier layer"},
      {Layer("y", "fc", 3, In("x", "v")), "layer 'y': parameter 'v' is not defined"},
      {Layer("y", "fc", 3, In("x")), "layer 'y': input 'x' has no parameter"},
      {Layer("y", "fc", 4, In("x", "w")), "'y': parameter 'w' has 6 values, but [2,4] takes 8"},
      {Layer("y", "fc", 3, In("x", "v")) + Parameter("v", {3, 2}), "'v' is [3,2], but must be"},
      {Layer("y", "fc", 3, In("x", "v")) + "parameters { name: 'v' size: 5 dims: [2, 3] }",
       "layer 'y': parameter 'v': its size is 5, but its dims are [2,3]"},
      {Layer("y", "concat", 3, In("x")), "layer 'y': its size is 3, but its inputs give 2"},
      {Layer("y", "scaling", 2, In("x")), "layer 'y': it has 1 input, but"},
      {Layer("y", "scaling", 2, In("x") + In("x")), "'x' has size 2, but must have size 1"},
      {Layer("y", "addto", 2, In("x") + "active_type: 'softmax' drop_rate: 0.5"), "dropout"},
      {Layer("y", "mixed", 2, In("x")), "input 'x' has no projection"},
      {Layer("y", "mixed", 3, table) + Layer("z", "addto", 2, In("x")),
       "layer 'z': it reads 'x' as floats, but layer 'y' reads that as ids"},
      {Layer("y", "max", 2, In("x")) + Layer("z", "max", 2, In("y")), "'y' is not a sequence"},
      {Data("x", 1), "layer 'x' needs a name of its own"},
      {Layer("y", "batch_norm", 2, In("x") + In("x") + In("x")), "layer 'y': its input has size 2"},
      {"parameters { name: 'v' size: 18446744073709551615 }", "parameter 'v': no tensor has"},
      {Parameter("v", {1}, "is_sparse: true"), "parameter 'v': Sluice has no sparse"},
      {"output_layer_names: 'y'", "output 'y' is not a layer"},
      {"sub_models { name: 'g' is_recurrent_layer_group: true }", "'g' is a recurrent layer group"},
  };
  for (const auto& [more, error] : cases) EXPECT_THAT(ParseGraph(common + more), FailsWith(error));
}

TEST(PaddleConfig, ListsAllThatIsUnsupportedAtOnce) {
  const std::string config =
      Data("x", 1) + Layer("a", "crf", 1, In("x")) + Layer("b", "crf", 1, In("a")) +
      Layer("c", "mixed", 1,
            In("b", "", Projection("pool", 1, 1)) + In("b", "", Projection("slice", 1, 1)) +
                "active_type: 'wiggle'");
  EXPECT_EQ(ParseGraph(config).status().message(),
            "it has 4 faults:\n"
            "  layers 'a' and 'b': Sluice has no layer type 'crf'\n"
            "  layer 'c': Sluice has no projection 'pool'\n"
            "  layer 'c': Sluice has no projection 'slice'\n"
            "  layer 'c': Sluice has no activation 'wiggle'");
}

TEST(PaddleConfig, KeepsTheRestOfAFaultyModelForReports) {
  const ScratchFolder folder;
  const auto file = folder.Write(
      "m", Doubler() + Layer("bad", "mixed", 1, In("y", "w", Projection("table", 1, 1))) +
               Layer("z", "addto", 1, In("bad")) + Parameter("w", {1, 1}));
  EXPECT_THAT(LoadGraph(file), FailsWith("m: layer 'bad': it reads 'y' as ids, but"));
  ASSERT_OK_AND_ASSIGN(const Graph graph, internal::LoadGraphWithFaults(file, {}));
  ASSERT_NE(graph.Find("z"), nullptr);
  EXPECT_THAT(graph.Find("bad")->control_inputs, ElementsAre("y", "w"));
}

TEST(PaddleConfig, BlamesALayerOrAParameterForAnyOddNumber) {
  const std::string window = "channels: 1 stride: 1 stride_y: 1 padding: 0 img_size: 1 output_x: 1";
  const std::string convolution =
      "conv_conf { groups: 1 filter_size: 1 filter_size_y: 1 dilation: 1 " + window + "}";
  const std::string pool = "pool_conf { size_x: 1 pool_type: 'avg-projection' " + window + "}";
  const std::vector<std::string> layers = {
      Layer("y", "exconvt", 1, In("x", "w", convolution) + "num_filters: 1"),
      Layer("y", "pool", 1, In("x", "", pool)),
      Layer("y", "recurrent", 1, In("x", "w")),
      Layer("y", "hsigmoid", 1, In("x", "w") + In("id") + "num_classes: 2"),
      Layer("y", "mixed", 1,
            In("x", "w", Projection("context", 1, 1, "context_start: 0 context_length: 1"))),
  };
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string config = Data("x", 1) + Data("id", 1) + Parameter("w", {1}) + layers[round % 5];
    const std::string odd = std::array{"0", "3", "2147483647"}[random() % 3];
    const std::string nth =
        absl::StrFormat(R"(^((?:\D+\d+){%d}\D+)\d+)", random() % 8 + round % 2 * 7);
    RE2::Replace(&config, nth, R"(\1 )" + odd);
    const absl::Status status = ParseGraph(config).status();
    EXPECT_TRUE(status.ok() ||
                RE2::PartialMatch(std::string(status.message()), "(layer|parameter) '"))
        << config << status;
  }
}

TEST(PaddleConfig, GetsNamesThatTensorFlowTakes) {
  ASSERT_OK_AND_ASSIGN(Graph graph, ParseGraph(Data("_x", 1) + Layer("x", "addto", 1, In("_x")) +
                                               Layer("__y z__", "addto", 1, In("x") + In("_x"))));
  ASSERT_OK_AND_ASSIGN(const auto renamed, RenameForTensorFlow(graph));
  EXPECT_EQ(renamed.at("_x"), "x_1");
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(Fetch(session, {{"x_1", Column({3})}}, "y_z__"), Gives(Column({6})));
}

}  // namespace
}  // namespace sluice::testing::paddle
