// `sluice run` on a graph that reads its own data.
#include <absl/strings/str_cat.h>

#include "sluice/data.h"
#include "sluice/graph_io.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

// Each step appends a digit of the data to `number`. The data is 1 to 9.
class Training : public ::testing::Test {
 protected:
  Training() {
    const GraphBuilder graph;
    const Output next = Dataset::Range(graph, 1, 10).Prefetch().Next()[0];
    const Output digit = Identity(graph.Named("digit"), Cast(next, DType::kDouble));
    const Output number = ResourceVariable(graph.Named("w"), Zeros(graph, {}, DType::kDouble));
    Group(graph.Named("step"), {Assign(number, (ReadVariable(number) * 10) + digit)});
    Identity(graph.Named("number"), Cast(ReadVariable(number), DType::kInt64));
    for (const auto& [tag, value] :
         {std::pair{"of_digit", digit}, {"of_feed", Placeholder(graph, DType::kFloat)}}) {
      AddOp("ScalarSummary", {Tensor::Scalar<std::string>(tag), value});
    }
    graph.Named("before_six")
        .AddOp("CheckNumerics", {1 / (6 - digit)}, {{"message", "six has come"}});
    Group(graph.Named("init"), graph.initializers());
    EXPECT_THAT(SaveGraph(graph.Build().value(), folder.path() / "model.pb"), IsOk());
  }

  Outcome Train(const std::string& flags) const {
    return Shell(folder, "'" SLUICE_PROGRAM "' run model.pb --init init --target step " + flags);
  }
  std::string NumberAfter(const std::string& flags) const {
    return Train("--fetch number " + flags).out;
  }
  static std::string Is(int64_t number) { return absl::StrCat("number: int64[] ", number, "\n"); }

  ScratchFolder folder;
};

TEST_F(Training, GoesOnUntilTheDataOrTheStepsEnd) {
  EXPECT_EQ(NumberAfter(""), Is(123456789));
  EXPECT_EQ(NumberAfter("--steps 3"), Is(123));
  EXPECT_THAT(Train("--steps 20"),
              ::testing::FieldsAre(0, "", "The data has ended after 9 steps.\n"));
  EXPECT_THAT(Train("--fetch digit").err, HasSubstr("--watch"));
}

TEST_F(Training, RestoresItsPositionUnlessRewoundAndAFetchDoesNotMoveThat) {
  EXPECT_EQ(Train("--steps 2 --save job --fetch digit").out, "digit: float64[] 3\n");
  EXPECT_EQ(NumberAfter("--steps 2 --restore job"), Is(1234));
  EXPECT_EQ(NumberAfter("--steps 2 --restore job --rewind"), Is(1212));
}

TEST_F(Training, ResumesFromItsLastCheckpointUpToTheStepsInAll) {
  const std::string flags = "--save job --save-every 2 --resume --steps ";
  EXPECT_EQ(NumberAfter(flags + "3"), Is(123));
  EXPECT_EQ(NumberAfter(flags + "5"), Is(12345));
  EXPECT_EQ(NumberAfter(flags + "5"), Is(12345));
  EXPECT_EQ(NumberAfter(flags + "7 --rewind"), Is(1234512));
  EXPECT_EQ(NumberAfter("--restore job --save other --resume --steps 1"), Is(12345121));
}

TEST_F(Training, LeavesTheLastOfItsRegularCheckpointsIfAStepFails) {
  EXPECT_THAT(Train("--save job --save-every 2 --target before_six").err,
              HasSubstr("six has come"));
  EXPECT_EQ(NumberAfter("--restore job --steps 0"), Is(1234));
}

TEST_F(Training, ShowsWatchedNumbersAndLogsTheSummariesThatItCanCompute) {
  const Outcome job = Train("--steps 5 --watch digit --log-every 4 --logdir logs");
  EXPECT_THAT(job.err, ::testing::MatchesRegex("warning: .* left out: .*\nstep 1 of 5 .* steps/s  "
                                               "digit 1 .*\nstep 4 of 5 .*  digit 4 .*\n"));
  // Each tag is also a constant of the graph.
  EXPECT_EQ(Shell(folder, "grep -ao of_digit logs/* | wc -l; grep -ao of_feed logs/* | wc -l").out,
            "3\n1\n");
  EXPECT_THAT(Train("--watch w").err, HasSubstr("must be one number"));
  EXPECT_THAT(Train("--logdir model.pb/logs").err, HasSubstr("cannot be written"));
}

}  // namespace
}  // namespace sluice::testing
