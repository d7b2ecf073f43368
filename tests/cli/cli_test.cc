#include "sluice/graph_io.h"
#include "sluice/npy.h"
#include "tests/flow/loops.h"
#include "tests/placer/placer_kit.h"
#include "tests/samediff_listing.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::FieldsAre;

// In model.pb, `step` adds x to v, and y is the square of v, on cpu:1 if devices are not cleared.
class Cli : public ::testing::Test {
 protected:
  Cli() {
    const Graph model =
        GraphOf({Op("x", "Placeholder"), Op("one", "Const"), Op("v", "VariableV2"),
                 Op("init", "Assign", {"v", "one"}), Op("step", "AssignAdd", {"v", "x"}),
                 Op("y", "Square", {"v"}, "/cpu:1"), Op("minus", "Neg", {"y"})});
    EXPECT_THAT(SaveGraph(model, Path("model.pb")), IsOk());
    EXPECT_THAT(SaveNpy(Tensor::Scalar(2.0F), Path("x.npy")), IsOk());
    folder_.Write("gpu.csv", kGpuProfile);
  }

  const ScratchFolder& folder() const { return folder_; }
  std::filesystem::path Path(const std::string& name) const { return folder_.path() / name; }
  Outcome Sluice(const std::string& arguments) const {
    return Shell(folder_, "'" SLUICE_PROGRAM "' " + arguments);
  }

 private:
  ScratchFolder folder_;
};

auto Prints(const ::testing::Matcher<std::string>& out) { return FieldsAre(0, out, ::testing::_); }
auto Exits(int code, const std::string& words) {
  return FieldsAre(code, ::testing::_, HasSubstr(words));
}

TEST_F(Cli, RunInitialisesStepsAndThenFetches) {
  EXPECT_THAT(
      Sluice("run --init init --feed x=x.npy --target step model.pb --steps 3 --devices cpu:2 "
             "--fetch y=y.npy --fetch minus"),
      FieldsAre(0, "minus: float32[] -49\n", ""));
  EXPECT_THAT(LoadNpy(Path("y.npy")), Gives(Tensor::Scalar(49.0F)));
}

TEST_F(Cli, ACheckpointMayLackAVariableOnlyIfThatIsAllowed) {
  ASSERT_THAT(Sluice("run model.pb --init init --save c"), Prints(""));
  const Graph larger = GraphOf({Op("v", "VariableV2"), Op("added", "VariableV2")});
  ASSERT_THAT(SaveGraph(larger, Path("larger.pb")), IsOk());
  for (const std::string command : {"run larger.pb", "convert larger.pb frozen.pb --freeze"}) {
    EXPECT_THAT(Sluice(command + " --restore c --fetch v"), Exits(1, "'added'"));
    EXPECT_THAT(Sluice(command + " --restore c --fetch v --allow-missing"), Exits(0, ""));
    EXPECT_THAT(Sluice(command + " --fetch v --allow-missing"), Exits(2, "--restore"));
  }
  EXPECT_THAT(Sluice("run frozen.pb --fetch v"), Prints("v: float32[] 1\n"));
}

TEST_F(Cli, DevicesDividesTheThreads) {
  EXPECT_THAT(Sluice("devices --threads 3"),
              Prints(ContainsRegex("^device +threads.*\ncpu:0 +3 [^\n]*\n\n$")));
  EXPECT_THAT(
      Sluice("devices --devices cpu:2 --threads 2 --json"),
      Prints(ContainsRegex(R"("name":"cpu:0"[^}]*"threads":1.*"name":"cpu:1"[^}]*"threads":1)")));
  EXPECT_THAT(Sluice("devices --devices tpu:1"), Exits(2, "is not cpu:N"));
  EXPECT_THAT(Sluice("devices --devices gpu:64"), Exits(1, "GPU"));
  EXPECT_THAT(Sluice("devices --devices cpu:2000"), Exits(1, "1024"));
}

TEST_F(Cli, VersionNamesTheInstructionSet) {
  EXPECT_THAT(Shell(folder(), "SLUICE_MAX_ISA=baseline '" SLUICE_PROGRAM "' --version"),
              Prints(ContainsRegex(R"(^sluice [0-9.]+ \(instruction set: baseline\))")));
}

TEST_F(Cli, CtrlCEndsAnEndlessLoopAndSavesNothing) {
  ASSERT_THAT(SaveGraph(NestedLoops(), Path("loop.pb")), IsOk());
  ASSERT_THAT(SaveNpy(Tensor::Scalar(1e30F), Path("far.npy")), IsOk());
  for (const char* job : {"run loop.pb --feed limit=far.npy --fetch outer/exit",
                          "bench loop.pb --feed limit=far.npy --fetch outer/exit",
                          "run loop.pb --feed limit=far.npy --target outer/exit"}) {
    // The log shows that it is under way.
    constexpr absl::string_view kScript =
        "rm -f log; env --default-signal=INT '%s' %s --clear-devices --log-placement --save c "
        "--timeout 60 >log 2>&1 & "
        "until [ -s log ]; do sleep 0.01; done; sleep 0.2; kill -INT $!; wait $!; echo $?; cat log";
    EXPECT_THAT(Shell(folder(), absl::StrFormat(kScript, SLUICE_PROGRAM, job)).out,
                ContainsRegex("^130\n.*cancelled"));
    EXPECT_FALSE(std::filesystem::exists(Path("c.index")));
  }
}

TEST_F(Cli, LintExitsWithOneForAnError) {
  EXPECT_THAT(Sluice("lint model.pb"), Prints("model.pb: no faults found\n"));
  folder().Write("listing.txt", SoundListing());
  EXPECT_THAT(Sluice("lint listing.txt --loss x --json"),
              FieldsAre(1, HasSubstr(R"("rule": "disconnected-loss")"), HasSubstr("1 error")));
}

TEST_F(Cli, AListingIsSummarisedAndPlacedButNotRun) {
  folder().Write("listing.txt", SoundListing());
  EXPECT_THAT(Shell(folder(), "cat listing.txt | '" SLUICE_PROGRAM "' summary /dev/stdin"),
              Prints(ContainsRegex("parameters +15 ")));
  EXPECT_THAT(Sluice("place listing.txt --device gpu:0=gpu.csv"),
              Prints(AllOf(ContainsRegex("times: [^ ]*gpu:0"), ContainsRegex("sum: [^ ]*cpu:0"))));
  EXPECT_THAT(Sluice("place listing.txt --fetch y"),
              Prints(AllOf(HasSubstr("times: "), Not(HasSubstr("sum: ")))));
  EXPECT_THAT(Sluice("run listing.txt --fetch y"), Exits(1, "not its attrs or values"));
}

TEST_F(Cli, BadInputExitsWithOne) {
  EXPECT_THAT(Sluice("run absent.pb --fetch y"), Exits(1, "absent.pb"));
  EXPECT_THAT(Sluice("run model.pb --fetch y"), Exits(1, "model.pb: node 'y' (Square): it asks"));
  EXPECT_THAT(Sluice("run model.pb --fetch one --device gpu:0=gpu.csv"),
              Exits(1, "gpu:0 is known only by its profile"));
  EXPECT_THAT(Sluice("run model.pb --fetch one >/dev/full"), Exits(1, "could not be written"));
  EXPECT_THAT(Sluice("place model.pb --device gpu:0=x.npy"), Exits(1, "x.npy: it is not a CSV"));
  EXPECT_THAT(Sluice("place model.pb --costs gpu.csv"), Exits(1, "gpu.csv: it is not a trace"));
  EXPECT_THAT(Sluice("place model.pb --fetch one --explain y"),
              Exits(1, "no fetch or target needs"));
  EXPECT_THAT(Sluice("log gpu.csv"), Exits(1, "gpu.csv: it has no placement lines"));
}

TEST_F(Cli, BadUsageExitsWithTwo) {
  EXPECT_THAT(Sluice(""), Exits(2, "subcommand"));
  EXPECT_THAT(Sluice("run model.pb"), Exits(2, "--fetch, --target, --init"));
  EXPECT_THAT(Sluice("run model.pb --fetch y --feed x"), Exits(2, "is not TENSOR=FILE.npy"));
  EXPECT_THAT(Sluice("place model.pb --devices gpu:0"), Exits(2, "is not cpu:N"));
  EXPECT_THAT(Sluice("place model.pb --device cpu:0=gpu.csv"), Exits(2, "not an accelerator"));
  EXPECT_THAT(Sluice("place model.pb --strategy best"), Exits(2, "is not simple|balanced"));
  EXPECT_THAT(Sluice("run --help"), Prints(HasSubstr("--log-placement")));
}

TEST_F(Cli, GradAddsADenseNodeForEachTensorAndWarnsIfThereIsNoPath) {
  EXPECT_THAT(
      Sluice("grad model.pb --of minus --wrt v x -o grad.pbtxt"),
      Exits(0, "no gradient flows from 'minus' to 'x', so 'grad/x' is zeros: it has no path"));
  EXPECT_THAT(Sluice("run grad.pbtxt --clear-devices --init init --feed x=x.npy --fetch grad/v "
                     "--fetch grad/x"),
              Prints("grad/v: float32[] -2\ngrad/x: float32[] 0\n"));
  EXPECT_THAT(Sluice("grad grad.pbtxt --of y --wrt v -o again.pb"), Exits(1, "that name is taken"));
}

TEST_F(Cli, PlaceListsExplainsAndDraws) {
  const std::string place = "place model.pb --devices cpu:2 --device gpu:0=gpu.csv ";
  EXPECT_THAT(Sluice(place + "--fetch y --html p.html --dot p.dot"),
              Prints("v: /job:localhost/replica:0/task:0/gpu:0\n"
                     "y: /job:localhost/replica:0/task:0/cpu:1\n"));
  EXPECT_THAT(ReadFile(Path("p.html")), IsOkAndHolds(HasSubstr("asked for /cpu:1")));
  EXPECT_THAT(ReadFile(Path("p.dot")), IsOkAndHolds(HasSubstr("color=red")));
  EXPECT_THAT(Sluice(place + "--explain v"),
              Prints("v (VariableV2) is on cpu:0: colocated with step as its input 0, and gpu:0 "
                     "has no AssignAdd for T=float32\n"));
  EXPECT_THAT(Sluice(place + "--summary --strategy balanced"),
              Prints(ContainsRegex("requests for /cpu:1.*predicted step.*simple.*balanced")));
}

TEST_F(Cli, PlaceTakesShapesAndLimitsOnMemory) {
  const std::string place = "place " EXAMPLES "/placement/towers.pbtxt --devices cpu:2 ";
  const std::string limited = place + "--device-memory cpu=10MB ";
  EXPECT_THAT(Sluice(limited).err, HasSubstr("its limit is 10000000"));
  EXPECT_THAT(Sluice(limited + "--strategy balanced --feed x=8,1024 --explain OUT").out,
              AllOf(HasSubstr("right/out"), HasSubstr("so that the step fits in memory")));
  EXPECT_THAT(Sluice(limited + "--strategy balanced --batch 4096").err, HasSubstr("No placement"));
  EXPECT_THAT(Sluice(place + "--feed x=8,9").err, HasSubstr("cannot have the shape [8,9]"));
  EXPECT_THAT(Sluice(place + "--feed x=big").err, HasSubstr("neither a shape"));
  EXPECT_EQ(Sluice(place + "--device-memory cpu=much").exit_code, 2);
}

TEST_F(Cli, PlaceShowsWhatFallsBackFromAGgmlBackend) {
  folder().Write("ggml.csv", "op_name,op_params,supported\nNEG,type=f32,0\n");
  EXPECT_THAT(
      Sluice("place model.pb --clear-devices --device gpu:0=ggml.csv --summary"),
      Prints(ContainsRegex("table refuses\n +1  Neg for T=float32\n\n.*is silent on.*Square")));
}

TEST_F(Cli, OpsWritesAProfileOfTheCpu) {
  EXPECT_THAT(Sluice("ops"), Prints(ContainsRegex("\nSilu +yes +x +x +x +x +\\. ")));
  ASSERT_EQ(Sluice("ops --csv >cpu.csv").exit_code, 0);
  EXPECT_THAT(Sluice("place model.pb --clear-devices --device gpu:0=cpu.csv"),
              Prints(AllOf(HasSubstr("gpu:0"), Not(HasSubstr("cpu:0")))));
}

TEST_F(Cli, OpsAnswersEachRowOfATableByRunningIt) {
  folder().Write("rows.csv",
                 "op_name,op_params,supported\nABS,\"type=f16,ne_a=[3,2,1,1]\",0\n=ROPE,,1\n");
  EXPECT_THAT(Sluice("ops --check rows.csv --shapes --bench"),
              FieldsAre(1,
                        AllOf(HasSubstr(R"("support","1","yes","Sluice","f16[1,1,2,3]",)"),
                              HasSubstr(R"("'=ROPE","","support","0","no")")),
                        AllOf(HasSubstr("line 3"), HasSubstr("1 of 2 rows did not pass"))));
  EXPECT_THAT(Sluice("ops --check"), Exits(2, "TABLE"));
  EXPECT_THAT(Sluice("convert model.pb out.pb --quantize q9"), Exits(2, "not a block format"));
}

TEST_F(Cli, ATraceHasALaneForEachDeviceAndGivesCosts) {
  EXPECT_THAT(Sluice("run model.pb --devices cpu:2 --init init --fetch minus --trace t.json "
                     "--no-optimize")
                  .err,
              ContainsRegex("cpu:1 +1 .* 1 "));
  EXPECT_THAT(ReadFile(Path("t.json")),
              IsOkAndHolds(AllOf(HasSubstr(R"({"name":"cpu:1"},"name":"process_name")"),
                                 HasSubstr(R"("name":"y:0 to cpu:0")"))));
  const std::string edit = R"(sed -i '/"name":"y"/s/"dur":[^,]*/"dur":2e6/' t.json)";
  ASSERT_EQ(Shell(folder(), edit).exit_code, 0);
  EXPECT_THAT(Sluice("place model.pb --devices cpu:2 --costs t.json --summary"),
              Prints(ContainsRegex("simple +2 s")));
}

TEST_F(Cli, CostsCountEachTurnOfALoopInOneStep) {
  // It counts from 1 to 101 on cpu:0. The sum alone is on cpu:1, so each turn sends 3 floats.
  std::vector<Node> nodes = {Op("start", "Const"), Op("limit", "Placeholder"),
                             Op("sum", "Add", {"loop/value", "loop/one"})};
  AddCountingLoop(nodes, "loop", "start", "limit", "sum");
  for (Node& node : nodes) node.device = node.name == "sum" ? "/cpu:1" : "/cpu:0";
  ASSERT_THAT(SaveGraph(GraphOf(nodes), Path("loop.pb")), IsOk());
  ASSERT_THAT(SaveNpy(Tensor::Scalar(101.0F), Path("n.npy")), IsOk());
  const std::string job = " loop.pb --devices cpu:2 --target loop/exit ";
  ASSERT_EQ(Sluice("run" + job + "--feed limit=n.npy --steps 3 --trace t.json").exit_code, 0);
  EXPECT_THAT(Sluice("place" + job + "--summary --costs t.json"),
              Prints(HasSubstr("3 tensors and 0 control edges, 1.2 kB\n")));
  EXPECT_THAT(Sluice("place" + job + "--summary"),
              Prints(AllOf(HasSubstr("edges, 12 B+\n"), ContainsRegex("simple .*s\\+ "))));
}

TEST_F(Cli, LogReadsWhatRunWrites) {
  const std::string run = "run model.pb --init init --fetch y --log-placement ";
  ASSERT_EQ(Sluice(run + "--devices cpu:2 >two.log 2>&1").exit_code, 0);
  ASSERT_EQ(Sluice(run + "--clear-devices >one.log 2>&1").exit_code, 0);
  EXPECT_THAT(
      Sluice("log two.log --json --name '^[vy]$'"),
      Prints("{\n \"nodes\": {\n  \"v\": \"cpu:0\",\n  \"y\": \"cpu:1\"\n },\n \"ops\": {}\n}\n"));
  EXPECT_THAT(Sluice("log two.log --device cpu:1"),
              Prints(ContainsRegex("^device +node +op\ncpu:1 +y\n\n")));
  EXPECT_THAT(Sluice("log two.log --diff one.log"), Prints(HasSubstr("cpu:1  cpu:0   y")));
  EXPECT_THAT(Sluice("log two.log --graph model.pb --html p.html"),
              Prints(HasSubstr("in run 2: 1 tensor and 0 control edges, 4 B")));
  EXPECT_THAT(ReadFile(Path("p.html")), IsOkAndHolds(HasSubstr("the first device")));
}

}  // namespace
}  // namespace sluice::testing
