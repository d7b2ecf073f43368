#include "sluice/graph_io.h"
#include "sluice/npy.h"
#include "tests/saved_model.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

class CliOnSavedModel : public ::testing::Test {
 protected:
  CliOnSavedModel() {
    WriteSavedModel(folder);
    EXPECT_THAT(SaveNpy(Floats({2}, {1, 10}), folder.path() / "x.npy"), IsOk());
  }

  // What a command that succeeds prints.
  std::string Sluice(const std::string& arguments) const {
    const Outcome outcome = Shell(folder, "'" SLUICE_PROGRAM "' " + arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.out;
  }

  const ScratchFolder folder;
};

TEST_F(CliOnSavedModel, RunsASignatureAndSaves) {
  EXPECT_EQ(Sluice("run model --signature serving_default --feed x=x.npy --save c"),
            "y: float32[2] [2 30]\n");
  EXPECT_EQ(Sluice("run model --restore c.index --fetch value"), "value: float32[2] [2 3]\n");
}

TEST_F(CliOnSavedModel, FeedsStringsFromArgumentsFilesAndArrays) {
  folder.Write("word", "zero");
  Sluice(
      "run model --feed-string word=one --feed-file word=word --fetch line=lines.npy --fetch "
      "word=words.npy");
  EXPECT_THAT(LoadNpy(folder.path() / "lines.npy"), Gives(Tensor::Vector<std::string>({"1", "0"})));
  EXPECT_EQ(Sluice("run model --feed word=words.npy --fetch line"),
            "line: string[2] [\"1\" \"0\"]\n");
  EXPECT_EQ(Sluice("run model --feed-string word=one --fetch line"), "line: string[1] [\"1\"]\n");
}

TEST_F(CliOnSavedModel, FeedsAllPartsOfARaggedInputFromOneFile) {
  const GraphBuilder graph;
  Placeholder(graph.Named("values"), DType::kString, {kUnknownDim});
  Placeholder(graph.Named("splits"), DType::kInt64, {kUnknownDim});
  ASSERT_THAT(SaveGraph(graph.Build().value(), folder.path() / "ragged.pb"), IsOk());
  Sluice(
      "convert ragged.pb ragged --saved-model --input x=values --input x_1=splits --output values "
      "--output splits");
  const std::string run = "run ragged --signature serving_default ";
  folder.Write("rows.JSON", R"([["a", "b"], []])");
  EXPECT_EQ(Sluice(run + "--feed x=rows.JSON"),
            "splits: int64[3] [0 2 2]\nvalues: string[2] [\"a\" \"b\"]\n");
  folder.Write("words.json", R"(["c"])");
  folder.Write("ids.json", "[7]");
  EXPECT_EQ(Sluice(run + "--feed x=words.json --feed x_1=ids.json"),
            "splits: int64[1] [7]\nvalues: string[1] [\"c\"]\n");
}

TEST_F(CliOnSavedModel, ConvertsBetweenFormsWithoutLoss) {
  Sluice("convert model a.pb");
  Sluice("convert a.pb b.pbtxt");
  Sluice("convert b.pbtxt c.pb");
  EXPECT_THAT(ReadFile(folder.path() / "b.pbtxt").value(), HasSubstr("identifier: \"root\""));
  EXPECT_EQ(ReadFile(folder.path() / "a.pb").value(), ReadFile(folder.path() / "c.pb").value());
}

TEST_F(CliOnSavedModel, ConvertsToWhatTheNameSaysOrRefuses) {
  const auto complaint = [&](const std::string& output) {
    return Shell(folder, "'" SLUICE_PROGRAM "' convert model " + output).err;
  };
  EXPECT_THAT(complaint("m.meta"), HasSubstr("variables are not copied"));
  EXPECT_EQ(Sluice("run m.meta --restore model --fetch value"), "value: float32[2] [2 3]\n");
  Sluice("convert m.meta m.pbtxt");
  EXPECT_THAT(ReadFile(folder.path() / "m.pbtxt").value(), ::testing::StartsWith("meta_info_def"));
  EXPECT_THAT(complaint("saved_model.pb"), HasSubstr("a SavedModel without its variables"));
  EXPECT_THAT(complaint("m.JSON"), HasSubstr("not as .json"));
}

TEST_F(CliOnSavedModel, PlacesASignatureAndPointsToItForItsKeys) {
  EXPECT_THAT(Sluice("place model --signature serving_default"),
              AllOf(HasSubstr("out/mul: "), Not(HasSubstr("restore"))));
  EXPECT_THAT(Shell(folder, "'" SLUICE_PROGRAM "' run model --fetch y").err,
              HasSubstr("key of the signature 'serving_default'"));
}

TEST_F(CliOnSavedModel, RefusesAnOutputThatCannotBeWrittenBeforeItsSteps) {
  for (const std::string output :
       {"--save model/", "--save no/c", "--fetch value=no/w.npy", "--trace no/t.json"}) {
    const Outcome outcome =
        Shell(folder, "'" SLUICE_PROGRAM
                      "' run model --target value --steps 1000000000000 --timeout 20 " +
                          output);
    EXPECT_THAT(outcome.err,
                ::testing::AnyOf(HasSubstr("cannot write"), HasSubstr("names no file")))
        << output;
  }
}

TEST_F(CliOnSavedModel, EndsABenchmarkAtItsTimeout) {
  EXPECT_THAT(
      Shell(folder, "'" SLUICE_PROGRAM "' bench model --steps 1000000000000 --timeout 0.2").err,
      HasSubstr("timeout of 0.2 s"));
}

TEST_F(CliOnSavedModel, AddsToTheFileThatStdoutGoesTo) {
  folder.Write("all.txt", "earlier\n");
  Shell(folder, "('" SLUICE_PROGRAM "' place model --fetch out --dot /dev/stdout >>all.txt)");
  EXPECT_THAT(ReadFile(folder.path() / "all.txt").value(),
              AllOf(HasSubstr("earlier"), HasSubstr("digraph"), HasSubstr("out/mul: /job")));
}

TEST_F(CliOnSavedModel, RefusesTextThatWouldLeaveOutFields) {
  Sluice("convert model a.pb");
  folder.Write("b.pb", ReadFile(folder.path() / "a.pb").value() + "\x78\x01");  // Field 15.
  EXPECT_THAT(Shell(folder, "'" SLUICE_PROGRAM "' convert b.pb b.pbtxt").err,
              HasSubstr("text cannot hold"));
  EXPECT_FALSE(exists(folder.path() / "b.pbtxt"));
}

TEST_F(CliOnSavedModel, FreezesThroughCalls) {
  Sluice("convert model frozen.pbtxt --freeze");
  EXPECT_THAT(ReadFile(folder.path() / "frozen.pbtxt").value(), Not(HasSubstr("DT_RESOURCE")));
  EXPECT_EQ(Sluice("run frozen.pbtxt --feed in=x.npy --fetch out"), "out: float32[2] [2 30]\n");
  EXPECT_THAT(Shell(folder, "'" SLUICE_PROGRAM "' convert model f.pb --freeze --fetch restore").err,
              HasSubstr("node 'restore/set' (AssignVariableOp): it does more to a variable"));
}

TEST_F(CliOnSavedModel, WritesASavedModelWithOtherValuesOrAnotherSignature) {
  ASSERT_THAT(
      internal::WriteCheckpoint(folder.path() / "c", {{"model/w/VALUE", Floats({2}, {5, 7})}}),
      IsOk());
  Sluice("convert model tuned --saved-model --restore c");
  EXPECT_EQ(Sluice("run tuned --signature serving_default --feed x=x.npy"),
            "y: float32[2] [5 70]\n");
  Sluice("convert tuned other/ --saved-model --signature mine --input a=in --output out");
  EXPECT_EQ(Sluice("run other --signature mine --feed a=x.npy"), "out: float32[2] [5 70]\n");
  EXPECT_THAT(Shell(folder, "'" SLUICE_PROGRAM "' convert model m.pb --restore c").err,
              HasSubstr("--restore requires --freeze or --saved-model"));
}

TEST_F(CliOnSavedModel, DifferentiatesIntoAMetaGraphThatRestores) {
  Sluice("grad model --of out --wrt in -o g.meta");
  EXPECT_EQ(Sluice("run g.meta --restore model --feed in=x.npy --fetch grad/in"),
            "grad/in: float32[2] [2 3]\n");
}

TEST_F(CliOnSavedModel, BenchesOnMadeUpInputs) {
  EXPECT_THAT(Sluice("bench model --steps 7"),
              AllOf(HasSubstr("median"), HasSubstr("out/mul (Mul)")));
  EXPECT_THAT(
      Sluice("bench model --signature lookup --batch 3 --steps 7 --fetch line=lines.npy --json"),
      AllOf(HasSubstr("\"runs\":7"), HasSubstr("\"op\":\"LookupTableFindV2\"")));
  EXPECT_THAT(LoadNpy(folder.path() / "lines.npy"),
              Gives(Tensor::Vector<std::string>({"", "", ""})));
}

TEST_F(CliOnSavedModel, IsFineTunedByTheEmbedExample) {
  ASSERT_THAT(SaveNpy(Floats({2}, {2.2, 28}), folder.path() / "y.npy"), IsOk());
  const Outcome outcome = Shell(folder, "'" EMBED_PROGRAM "' model x.npy y.npy tuned");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("before: float32[2] [2 30]"), HasSubstr("after: ")))
      << outcome.err;
  Sluice("run tuned --fetch value=w.npy");
  EXPECT_THAT(LoadNpy(folder.path() / "w.npy"),
              GivesNear(Floats({2}, {2.2, 2.8}), {.absolute = 0.01}));
}

TEST(OpsPage, IsWhatTheRegistriesSay) {
  const ScratchFolder folder;
  EXPECT_EQ(ReadFile(OPS_PAGE).value(), Shell(folder, "'" SLUICE_PROGRAM "' ops --markdown").out)
      << "Run: build/bin/sluice ops --markdown >docs/ops.md";
}

}  // namespace
}  // namespace sluice::testing
