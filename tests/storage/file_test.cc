#include "sluice/file.h"

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

int64_t CountFiles(const ScratchFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

TEST(FileWriter, KeepsTheOldFileUntilCommit) {
  const ScratchFolder folder;
  const fs::path path = folder.Write("out", "old");
  ASSERT_OK_AND_ASSIGN(FileWriter writer, FileWriter::Open(path));
  writer.Write("new");
  EXPECT_THAT(ReadFile(path), IsOkAndHolds("old"));
  EXPECT_THAT(std::move(writer).Commit(), IsOk());
  EXPECT_THAT(ReadFile(path), IsOkAndHolds("new"));
  EXPECT_EQ(CountFiles(folder), 1);
}

TEST(FileWriter, LeavesNothingWithoutCommit) {
  const ScratchFolder folder;
  FileWriter::Open(folder.path() / "out").value().Write("half");
  EXPECT_EQ(CountFiles(folder), 0);
}

TEST(FileWriter, WritesThroughALink) {
  const ScratchFolder folder;
  const fs::path target = folder.Write("target", "old");
  fs::create_symlink(target, folder.path() / "link");
  folder.Write("link", "new");
  EXPECT_THAT(ReadFile(target), IsOkAndHolds("new"));
}

TEST(Files, NameThePathInErrors) {
  const ScratchFolder folder;
  EXPECT_THAT(ReadFile(folder.path() / "absent"), FailsWith("absent"));
  EXPECT_THAT(ReadFile(folder.path()), FailsWith(folder.path().string()));
  EXPECT_THAT(WriteFile(folder.path() / "absent" / "out", ""), FailsWith("absent/out"));
  EXPECT_THAT(WriteFile("/dev/full", "x"), FailsWith("/dev/full"));
}

TEST(DecodeText, ReadsWhatEditorsSave) {
  for (const std::string& bytes : {"a\xC3\xA9"s, "\xEF\xBB\xBF\x61\xC3\xA9"s,
                                   "\xFF\xFE\x61\0\xE9\0"s, "\xFE\xFF\0\x61\0\xE9"s}) {
    EXPECT_THAT(DecodeText(bytes), IsOkAndHolds("a\xC3\xA9"));
  }
  EXPECT_THAT(DecodeText("\xFF\xFE\x61"s), FailsWith("cut short"));
}

}  // namespace
}  // namespace sluice::testing
