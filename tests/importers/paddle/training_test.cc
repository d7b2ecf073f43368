#include <cmath>

#include "sluice/file.h"
#include "tests/importers/paddle/paddle_kit.h"

namespace sluice::testing::paddle {
namespace {

using std::string_literals::operator""s;

TEST(PaddleTraining, InitializesAsTheConfigSays) {
  ASSERT_OK_AND_ASSIGN(
      const Session session,
      Open(Data("x", 1) + Parameter("normal", {4000}, "initial_mean: 3 initial_std: 2") +
           Parameter("uniform", {4000}, "initial_mean: 3 initial_std: 2 initial_strategy: 1") +
           Parameter("smart", {100, 40}, "initial_smart: true")));
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  const std::vector<std::tuple<std::string, double, double>> cases = {
      {"normal", 3, 2}, {"uniform", 3, 2 / std::sqrt(3)}, {"smart", 0, 0.1}};
  for (const auto& [name, mean, deviation] : cases) {
    ASSERT_OK_AND_ASSIGN(const Tensor values, Fetch(session, {}, name));
    double sum = 0;
    double squares = 0;
    for (const float value : values.values<float>()) {
      sum += value;
      squares += (value - mean) * (value - mean);
    }
    // Each is more than 6 standard errors.
    EXPECT_NEAR(sum / 4000, mean, deviation / 10) << name;
    EXPECT_NEAR(std::sqrt(squares / 4000), deviation, deviation / 10) << name;
  }
}

TEST(PaddleTraining, LowersTheLossTenfoldAndLoadsWhatItSaved) {
  const ScratchFolder folder;
  const auto file = folder.Write(
      "classifier.protostr",
      Data("x", 2) + Data("label", 2) + Parameter("_h.w0", {2, 16}, "initial_smart: true") +
          Parameter("_h.wbias", {1, 16}, "initial_std: 1") + Parameter("_p.w0", {16, 2}) +
          Layer("h", "fc", 16,
                In("x", "_h.w0") + "bias_parameter_name: '_h.wbias' active_type: 'tanh'") +
          Layer("p", "fc", 2, In("h", "_p.w0") + "active_type: 'softmax'") +
          Layer("cost", "multi-class-cross-entropy", 1, In("p") + In("label")));
  const Feeds exclusive_or = {{"x", Floats({4, 2}, {-1, -1, -1, 1, 1, -1, 1, 1})},
                              {"label", IntVector({0, 1, 1, 0})}};
  ASSERT_OK_AND_ASSIGN(const Graph model, LoadGraph(file));
  const GraphBuilder graph(model);
  const Output loss = Mean(graph.FindOutput("cost"));
  const Operation train = Minimize(loss, Adam{.learning_rate = 0.05});
  ASSERT_OK_AND_ASSIGN(const Session trained, Session::Create(graph, Plainly()));
  ASSERT_THAT(trained.Run({}, {}, {"init"}), IsOk());

  ASSERT_OK_AND_ASSIGN(const Tensor first, Fetch(trained, exclusive_or, loss));
  auto last = first.scalar<float>();
  for (int step = 0; step < 1000 && last >= first.scalar<float>() / 10; ++step) {
    ASSERT_OK_AND_ASSIGN(const auto fetched, trained.Run(exclusive_or, {loss}, {train}));
    last = fetched.front().scalar<float>();
  }
  EXPECT_LT(last, first.scalar<float>() / 10);

  const auto pass = folder.path() / "pass-00000";
  ASSERT_THAT(trained.Save(pass), IsOk());
  ASSERT_OK_AND_ASSIGN(const Session loaded, Session::Create(model, Plainly()));
  ASSERT_THAT(loaded.Restore(pass), IsOk());
  EXPECT_THAT(Fetch(loaded, exclusive_or, "p"), Gives(Fetch(trained, exclusive_or, "p").value()));

  // The optimizer's variables are in the folder too, so training goes on as it would have.
  ASSERT_OK_AND_ASSIGN(const Session resumed, Session::Create(graph, Plainly()));
  ASSERT_THAT(resumed.Restore(pass), IsOk());
  for (const Session& session : {trained, resumed}) {
    ASSERT_THAT(session.Run(exclusive_or, {}, {train}), IsOk());
  }
  EXPECT_THAT(Fetch(resumed, {}, "_h.w0"), Gives(Fetch(trained, {}, "_h.w0").value()));
}

// y = x w + b, where x is 3, and w and b start at 2. So the gradients are 3 and 1.
template <typename Optimizer>
absl::StatusOr<Tensor> WeightAfter(int steps, const Optimizer& optimizer,
                                   const std::string& settings) {
  const std::string at_two = "initial_mean: 2 initial_std: 0 ";
  SLUICE_ASSIGN_OR_RETURN(
      Graph model, ParseGraph(Data("x", 1) + Parameter("w", {1, 1}, at_two + settings) +
                              Parameter("b", {1}, at_two) +
                              Layer("y", "fc", 1, In("x", "w") + "bias_parameter_name: 'b'")));
  const GraphBuilder graph(std::move(model));
  const Operation train = Minimize(Sum(graph.FindOutput("y")), optimizer);
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph, Plainly()));
  SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {"init"}));
  for (int i = 0; i < steps; ++i) {
    SLUICE_RETURN_IF_ERROR(session.Run({{"x", Column({3})}}, {}, {train}));
  }
  return Fetch(session, {}, "w");
}

TEST(PaddleTraining, FollowsTheSettingsOfEachParameter) {
  const std::vector<std::pair<std::string, float>> steps = {
      {"", 3},
      {"is_static: true", 0},
      {"learning_rate: 0.5", 1.5},
      {"gradient_clipping_threshold: 1", 1},
      {"gradient_clipping_threshold: 1 decay_rate: 2 decay_rate_l1: 0.5", 1 + (2 * 2) + 0.5}};
  for (const auto& [settings, step] : steps) {
    EXPECT_THAT(WeightAfter(1, GradientDescent{1}, settings), Gives(Column({2 - step})))
        << settings;
  }
  EXPECT_THAT(WeightAfter(2, Momentum{1}, "momentum: 0.5"), Gives(Column({2 - 3 - 4.5})));
  EXPECT_THAT(WeightAfter(1, Adam{1}, "learning_rate: 0.5"), GivesNear(Column({1.5})));
}

TEST(PaddleTraining, DecaysOnlyTheRowsOfATableThatTheBatchHas) {
  const GraphBuilder graph(
      ParseGraph(Data("id", 2) +
                 Parameter("w", {2, 1}, "initial_mean: 2 initial_std: 0 decay_rate: 3") +
                 Layer("y", "mixed", 1, In("id", "w", Projection("table", 2, 1))))
          .value());
  const Operation train = Minimize(Sum(graph.FindOutput("y")), GradientDescent{1});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, Plainly()));
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  ASSERT_THAT(session.Run({{"id", IntVector({1, 1})}}, {}, {train}), IsOk());
  EXPECT_THAT(Fetch(session, {}, "w"), Gives(Column({2, 2 - 2 - (3 * 2)})));
}

TEST(PaddleTraining, RefusesASettingThatItCannotFollow) {
  EXPECT_THAT(WeightAfter(1, GradientDescent{1}, "update_hooks { type: 'pruning' }"),
              FailsWith("variable 'w' cannot be trained: Sluice has no update_hooks"));
  EXPECT_THAT(WeightAfter(1, GradientDescent{1}, "num_batches_regularization: 2"),
              FailsWith("num_batches_regularization"));
}

class PaddleParameterFiles : public ::testing::Test {
 protected:
  absl::Status Restore(const std::string& content) const {
    folder.Write("w", content);
    return session.Restore(folder.path());
  }

  const ScratchFolder folder;
  const Session session =
      Open(Data("x", 1) + Parameter("w", {2, 1}, "initial_mean: 1 initial_std: 0")).value();
  const std::string two_ones = "\0\0\0\0\4\0\0\0\2\0\0\0\0\0\0\0\0\0\x80\x3F\0\0\x80\x3F"s;
};

TEST_F(PaddleParameterFiles, AreAHeaderAndTheValues) {
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  folder.Write("w", "earlier");
  folder.Write("other_variables.index", "of an earlier optimizer");
  ASSERT_THAT(session.Save(folder.path()), IsOk());
  EXPECT_THAT(ReadFile(folder.path() / "w"), IsOkAndHolds(two_ones));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(PaddleParameterFiles, MayHoldDoubles) {
  ASSERT_THAT(Restore("\0\0\0\0\10\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\0\0\xF0\x3F\0\0\0\0\0\0\0\x40"s),
              IsOk());
  EXPECT_THAT(Fetch(session, {}, "w"), Gives(Column({1, 2})));
}

TEST_F(PaddleParameterFiles, MustBeWholeAndFit) {
  EXPECT_THAT(session.Restore(folder.path()), AllOf(FailsWith("'w'"), FailsWith("cannot open")));
  EXPECT_THAT(session.Restore(folder.path() / "none"), FailsWith("there is no folder"));
  EXPECT_THAT(Restore(two_ones.substr(0, 9)), FailsWith("'w': it is cut short"));
  EXPECT_THAT(Restore(two_ones.substr(0, 20)), FailsWith("'w': it has 4 bytes after its header"));
  EXPECT_THAT(Restore(two_ones + "x"), FailsWith("'w': it has 9 bytes after its header"));
  EXPECT_THAT(Restore(std::string(two_ones).replace(8, 1, "\3")),
              FailsWith("'w': it has 3 values"));
  EXPECT_THAT(Restore(std::string(two_ones).replace(0, 1, "\1")), FailsWith("gives format 1"));
}

TEST_F(PaddleParameterFiles, OfASaveThatWasKilledCountOnlyIfAllWereWritten) {
  std::filesystem::create_directory(folder.path() / ".sluice-unfinished");
  folder.Write(".sluice-unfinished/w", "half");
  ASSERT_THAT(Restore(two_ones), IsOk());
  std::filesystem::create_directory(folder.path() / ".sluice-finished");
  folder.Write(".sluice-finished/w", two_ones);
  ASSERT_THAT(Restore("of the save before"), IsOk());
  ASSERT_THAT(session.Save(folder.path()), IsOk());
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(PaddleParameterFiles, DoNotLinkOutOfTheirFolder) {
  std::filesystem::create_directory(folder.path() / "pass");
  std::filesystem::create_symlink(folder.Write("secret", two_ones), folder.path() / "pass/w");
  EXPECT_THAT(session.Restore(folder.path() / "pass"), FailsWith("--allow-read"));
}

TEST_F(PaddleParameterFiles, StayInTheirFolder) {
  ASSERT_OK_AND_ASSIGN(const Session stray, Open(Data("x", 1) + Parameter("../w", {1})));
  ASSERT_THAT(stray.Run({}, {}, {"init"}), IsOk());
  EXPECT_THAT(stray.Save(folder.path() / "pass"), FailsWith("a name that no file can have"));
  EXPECT_THAT(stray.Restore(folder.path()), FailsWith("a name that no file can have"));
}

}  // namespace
}  // namespace sluice::testing::paddle
