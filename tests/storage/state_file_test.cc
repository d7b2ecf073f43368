#include "sluice/file.h"
#include "storage/checkpoint/checkpoint.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;

class AFolderOfCheckpoints : public ::testing::Test {
 protected:
  void Save(const fs::path& name, int value) const {
    fs::create_directories((run / name).parent_path());
    ASSERT_THAT(internal::WriteCheckpoint(run / name, {{"x", Int(value)}}), IsOk());
  }
  // Writes the state file, as of a moment after the saves so far.
  void Note(const std::string& text) const {
    const fs::path state = folder.Write("run/checkpoint", text);
    last_write_time(state, last_write_time(state) + std::chrono::seconds(1));
  }
  absl::StatusOr<Tensor> Latest(const char* name = "", const fs::path& allowed = "") const {
    SLUICE_ASSIGN_OR_RETURN(
        const auto checkpoint,
        internal::Checkpoint::Open(run / name, internal::ReadableFiles({allowed})));
    return checkpoint.Read("x");
  }

  const ScratchFolder folder;
  const fs::path run = folder.path() / "run";
};

TEST_F(AFolderOfCheckpoints, StandsForTheLatestSave) {
  for (const auto& [name, value] : {std::pair("best_m", 1), {"m", 2}, {"best_m", 3}}) {
    Save(name, value);
    EXPECT_THAT(Latest(), Gives(Int(value)));
  }
  EXPECT_THAT(Latest("checkpoint"), Gives(Int(3)));
  fs::remove(run / "checkpoint");
  EXPECT_THAT(Latest(), FailsWith("several checkpoints"));
}

TEST_F(AFolderOfCheckpoints, KeepsWhatTensorFlowHasNoted) {
  Save("m-1", 1);
  Note(
      "model_checkpoint_path: \"m-1\"\nall_model_checkpoint_paths: \"m-1\"\n"
      "all_model_checkpoint_timestamps: 17.5\nlast_preserved_timestamp: 16.25\n");
  Save("m-2", 2);
  EXPECT_THAT(ReadFile(run / "checkpoint").value(),
              ::testing::MatchesRegex(R"(model_checkpoint_path: "m-2"
all_model_checkpoint_paths: "m-1"
all_model_checkpoint_paths: "m-2"
all_model_checkpoint_timestamps: 17.5
all_model_checkpoint_timestamps: [0-9.]+
last_preserved_timestamp: 16.25
)"));
}

TEST_F(AFolderOfCheckpoints, KeepsAnotherFileOfThatName) {
  Save("a", 1);
  Note("my notes");
  Save("b", 2);
  EXPECT_THAT(ReadFile(run / "checkpoint"), IsOkAndHolds("my notes"));
}

TEST_F(AFolderOfCheckpoints, IsFoundWhereverItWasWritten) {
  Save("m", 1);
  Save("best/m", 2);
  for (const char* text :
       {"model_checkpoint_path: \"C:\\\\runs\\\\m\"\r\n", "model_checkpoint_path: '/far/away/m'",
        "# model_checkpoint_path: 'no'\nmodel_checkpoint_path : \"runs/run/m\""}) {
    Note(text);
    EXPECT_THAT(Latest(), Gives(Int(1))) << text;
  }
  for (const std::string& name : {std::string("best/m"), (run / "best/m").string()}) {
    Note("model_checkpoint_path: '" + name + "'");
    EXPECT_THAT(Latest(), Gives(Int(2))) << name;
  }
}

TEST_F(AFolderOfCheckpoints, LetsNoOtherStandInForOneThatIsMissing) {
  Save("m", 1);
  for (const std::string name : {"m-2", "best/m"}) {
    Note("model_checkpoint_path: '" + name + "'");
    EXPECT_THAT(Latest(), FailsWith(name + "', is missing"));
    EXPECT_THAT(Latest("checkpoint"), FailsWith(name + "', is missing"));
  }
  Note("");
  EXPECT_THAT(Latest(), FailsWith("names no latest checkpoint"));
}

TEST_F(AFolderOfCheckpoints, IsRefusedIfItHasALaterOneThanWasNoted) {
  Save("best_m", 1);
  Save("m", 2);
  Note("model_checkpoint_path: 'best_m'");
  last_write_time(run / "checkpoint", last_write_time(run / "m.index") - std::chrono::hours(1));
  EXPECT_THAT(Latest(), FailsWith("run/m is later"));
  EXPECT_THAT(Latest("checkpoint"), FailsWith("run/m is later"));
}

TEST_F(AFolderOfCheckpoints, LeadsOutOfItselfOnlyWhereThatIsAllowed) {
  Save("../private/secret", 7);
  Note("model_checkpoint_path: '../private/secret'");
  EXPECT_THAT(Latest(), FailsWith("--allow-read"));
  EXPECT_THAT(Latest("", folder.path() / "private"), Gives(Int(7)));

  Save("m", 7);
  fs::remove(run / "m.data-00000-of-00001");
  fs::create_symlink("../private/secret.data-00000-of-00001", run / "m.data-00000-of-00001");
  EXPECT_THAT(Latest("m"), FailsWith("--allow-read"));
}

}  // namespace
}  // namespace sluice::testing
