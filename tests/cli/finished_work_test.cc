// What `sluice run --save` keeps when it cannot end as planned.
#include <absl/strings/str_cat.h>

#include "sluice/graph_io.h"
#include "sluice/npy.h"
#include "tests/flow/loops.h"
#include "tests/shell.h"

namespace sluice::testing {
namespace {

using ::testing::FieldsAre;

// `step` adds 1 to a and to b, in that order. Between the two, `checked_step` fails once a is 5,
// and `stuck_step` then loops for ever. `bad` always fails.
class FinishedWork : public ::testing::Test {
 protected:
  FinishedWork() {
    const auto constant = [](const char* name, float value) {
      Node node = Op(name, "Const");
      node.attrs.Set("value", Tensor::Scalar(value));
      return node;
    };
    const auto check = [](const char* name, const char* input) {
      Node node = Op(name, "CheckNumerics", {input});
      node.attrs.Set("message", "it diverged");
      return node;
    };
    std::vector<Node> nodes = {constant("zero", 0),
                               constant("one", 1),
                               constant("five", 5),
                               Op("a", "VariableV2"),
                               Op("b", "VariableV2"),
                               Op("init_a", "Assign", {"a", "zero"}),
                               Op("init", "Assign", {"b", "zero", "^init_a"}),
                               Op("add", "AssignAdd", {"a", "one"}),
                               Op("step", "AssignAdd", {"b", "one", "^add"}),
                               Op("left", "Sub", {"five", "add"}),
                               Op("inverse", "Reciprocal", {"left"}),
                               check("check", "inverse"),
                               Op("checked_step", "AssignAdd", {"b", "one", "^check"}),
                               Op("more", "Add", {"loop/value", "loop/one"}),
                               Op("stuck_step", "AssignAdd", {"b", "one", "^loop/exit"}),
                               Op("gap", "Sub", {"a", "b"}),
                               Op("infinity", "Reciprocal", {"gap"}),
                               check("bad", "infinity")};
    AddCountingLoop(nodes, "loop", "zero", "inverse", "more");
    EXPECT_THAT(SaveGraph(GraphOf(nodes), folder.path() / "model.pb"), IsOk());
  }

  static std::string Command(const std::string& arguments) {
    return "env --default-signal TMPDIR=. '" SLUICE_PROGRAM "' run model.pb --clear-devices " +
           arguments;
  }
  Outcome Run(const std::string& arguments) const { return Shell(folder, Command(arguments)); }

  // Sends the signal twice, as launchers do, once the log shows that the steps are about to begin.
  Outcome Interrupt(const std::string& arguments, const char* signal) const {
    return Shell(folder, absl::StrCat("rm -f log; ", Command(arguments),
                                      " --log-placement --timeout 60 >log & "
                                      "until [ -s log ]; do sleep 0.01; done; sleep 0.5; kill -",
                                      signal, " $! $!; wait $!"));
  }

  // The values of a and b.
  std::pair<float, float> Saved(const std::string& checkpoint) const {
    EXPECT_THAT(Run("--restore " + checkpoint + " --fetch a=a.npy --fetch b=b.npy"),
                FieldsAre(0, "", ""));
    return {LoadNpy(folder.path() / "a.npy").value().scalar<float>(),
            LoadNpy(folder.path() / "b.npy").value().scalar<float>()};
  }

  const ScratchFolder folder;
  const std::string endless = "--init init --target step --steps 1000000000000 --save c";
};

TEST_F(FinishedWork, IsNotUndoneByAnInitialiser) {
  ASSERT_EQ(Run("--init init --target step --steps 3 --save c").exit_code, 0);
  ASSERT_EQ(Run("--init init --target step --steps 2 --save c --restore c").exit_code, 0);
  EXPECT_THAT(Saved("c"), FieldsAre(5, 5));
}

TEST_F(FinishedWork, IsSavedAfterASignalInWholeSteps) {
  for (const auto& [signal, code] : {std::pair("INT", 130), {"TERM", 143}, {"HUP", 129}}) {
    const Outcome outcome = Interrupt(endless, signal);
    EXPECT_EQ(outcome.exit_code, code);
    const auto [a, b] = Saved("c");
    EXPECT_EQ(a, b);
    EXPECT_THAT(outcome.err, HasSubstr(absl::StrFormat("after %.0f steps are in c.", a)));
  }
}

TEST_F(FinishedWork, IsSavedAtTheTimeout) {
  const Outcome outcome = Run(endless + " --timeout 0.5");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr(absl::StrFormat("after %.0f steps", Saved("c").second)));
}

TEST_F(FinishedWork, GoesBesideTheCheckpointIfAStepEndsHalfWay) {
  ASSERT_EQ(Run("--init init --target step --save c").exit_code, 0);
  EXPECT_THAT(Run("--restore c --target checked_step --steps 9 --save c"),
              FieldsAre(1, "", AllOf(HasSubstr("it diverged"), HasSubstr("c.unfinished/c"))));
  EXPECT_THAT(Saved("."), FieldsAre(1, 1));
  EXPECT_THAT(Saved("c.unfinished"), FieldsAre(5, 4));

  std::filesystem::remove_all(folder.path() / "c.unfinished");
  EXPECT_EQ(Interrupt("--restore c --target stuck_step --steps 9 --save c", "TERM").exit_code, 143);
  EXPECT_THAT(Saved("c"), FieldsAre(1, 1));
  EXPECT_THAT(Saved("c.unfinished"), FieldsAre(5, 4));
}

TEST_F(FinishedWork, IsSavedThoughTheLastFetchFails) {
  EXPECT_THAT(Run("--init init --target step --steps 3 --fetch bad --save c"),
              FieldsAre(1, "", HasSubstr("The steps are saved in c.")));
  EXPECT_THAT(Saved("c"), FieldsAre(3, 3));
  // Without steps there is no work, and the checkpoint stays.
  EXPECT_EQ(Run("--init init --fetch bad --save c").exit_code, 1);
  EXPECT_THAT(Saved("c"), FieldsAre(3, 3));
}

TEST_F(FinishedWork, IncludesWhatTheFetchesChange) {
  ASSERT_EQ(Run("--init init --target step --steps 3 --fetch step --save c").exit_code, 0);
  EXPECT_THAT(Saved("c"), FieldsAre(4, 4));
}

TEST_F(FinishedWork, GoesElsewhereIfItsDiskIsFull) {
  std::filesystem::create_symlink("/dev/full", folder.path() / "c.data-00000-of-00001");
  const Outcome outcome =
      Run("--init init --target step --steps 3 --save c --fetch a=/dev/full --fetch b=kept.npy");
  EXPECT_THAT(outcome,
              FieldsAre(1, "", AllOf(HasSubstr("/c instead"), HasSubstr("/full instead"))));
  EXPECT_THAT(LoadNpy(folder.path() / "kept.npy"), Gives(Tensor::Scalar(3.0F)));
  EXPECT_THAT(Saved("sluice-rescued-*/c.index"), FieldsAre(3, 3));
}

}  // namespace
}  // namespace sluice::testing
