// Which files a SavedModel can make a session read.
#include <absl/strings/str_cat.h>

#include "sluice/graph_io.h"
#include "tests/saved_model.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;

class ModelFiles : public ::testing::Test {
 protected:
  // Moves a file or a folder of the model, and leaves a link.
  void MoveOut(const fs::path& name, const fs::path& to) const {
    fs::create_directories((folder.path() / to).parent_path());
    fs::rename(model / name, folder.path() / to);
    fs::create_symlink(folder.path() / to, model / name);
  }
  absl::Status Load(std::vector<fs::path> allowed = {}) const {
    return Session::Create(LoadGraph(model).value(), {.readable_paths = std::move(allowed)})
        .status();
  }

  const ScratchFolder folder;
  const fs::path model = WriteSavedModel(folder);
  const std::vector<fs::path> files = {"saved_model.pbtxt", "assets/words.txt",
                                       "variables/variables.index",
                                       "variables/variables.data-00000-of-00001"};
};

TEST_F(ModelFiles, LinkOutOfTheModelOnlyWhereThatIsAllowed) {
  for (const char* name : {"assets", "assets/words.txt", "variables", "variables/variables.index",
                           "variables/variables.data-00000-of-00001"}) {
    MoveOut(name, "private/secret");
    EXPECT_THAT(Load(), AllOf(FailsWith("--allow-read"), FailsWith("private/secret"))) << name;
    EXPECT_THAT(Load({folder.path() / "private"}), IsOk()) << name;
    fs::remove(model / name);
    fs::rename(folder.path() / "private/secret", model / name);
  }
}

TEST_F(ModelFiles, MayAllLinkIntoOneStore) {
  for (size_t i = 0; i < files.size(); ++i) MoveOut(files[i], absl::StrCat("blobs/hash", i));
  EXPECT_THAT(Load(), IsOk());
  MoveOut("assets/words.txt", "private/link");
  fs::remove(folder.path() / "private/link");
  folder.Write("private/link", "secret\n");
  EXPECT_THAT(Load(), FailsWith("--allow-read"));
}

TEST_F(ModelFiles, MayBeInAStoreWithSubfolders) {
  for (size_t i = 0; i < files.size(); ++i) MoveOut(files[i], absl::StrCat("store/a", i, "/hash"));
  EXPECT_THAT(Load(), IsOk());
}

TEST_F(ModelFiles, DoNotMakeAStoreOfTheFolderAroundThem) {
  MoveOut("saved_model.pbtxt", "beside.pbtxt");
  MoveOut("assets/words.txt", "secret.txt");
  EXPECT_THAT(Load(), FailsWith("--allow-read"));
}

TEST_F(ModelFiles, CannotNameACheckpointByAStateFile) {
  fs::rename(model / "variables", folder.path() / "private");
  fs::create_directories(model / "variables/variables");
  folder.Write("model/variables/variables/checkpoint",
               "model_checkpoint_path: '../../../private/variables'");
  EXPECT_THAT(Load(), FailsWith("there is no checkpoint"));
}

}  // namespace
}  // namespace sluice::testing
