#include "tests/cut_short.h"

#include "sluice/gguf.h"
#include "sluice/graph_io.h"
#include "sluice/npy.h"
#include "storage/checkpoint/checkpoint.h"

namespace sluice::testing {
namespace {

class AWriteThatIsCutShort : public ::testing::Test {
 protected:
  absl::StatusOr<Tensor> Stored() const {
    SLUICE_ASSIGN_OR_RETURN(const auto checkpoint, internal::Checkpoint::Open(path));
    return checkpoint.Read("x");
  }

  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "out";
};

TEST_F(AWriteThatIsCutShort, KeepsAFile) {
  // Larger than the buffer, so that it fails before Commit.
  ExpectNothingIsLost(folder, [&](int n) { return WriteFile(path, std::string(n * 9000UL, 'x')); });
}

TEST_F(AWriteThatIsCutShort, KeepsAnArray) {
  ExpectNothingIsLost(folder, [&](int n) { return SaveNpy(Int(n), path); });
}

TEST_F(AWriteThatIsCutShort, KeepsAGgufFile) {
  ExpectNothingIsLost(folder, [&](int n) { return SaveGguf({}, {{"x", {IntVector({n})}}}, path); });
}

TEST_F(AWriteThatIsCutShort, KeepsAGraph) {
  ExpectNothingIsLost(folder, [&](int n) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const Graph graph,
                            ParseGraph(absl::StrFormat("node { name: 'n%d' op: 'NoOp' }", n)));
    return SaveGraph(graph, path);
  });
}

// The index is the larger file here, so each of the two is cut.
TEST_F(AWriteThatIsCutShort, KeepsACheckpoint) {
  ExpectNothingIsLost(folder,
                      [&](int n) { return internal::WriteCheckpoint(path, {{"x", Int(n)}}); });
  EXPECT_THAT(Stored(), Gives(Int(2)));
}

// Writers meet after each step that changes a file.
TEST_F(AWriteThatIsCutShort, BetweenTheFilesOfACheckpointLeavesTheOldOneOrTheNew) {
  bool has_finished = false;
  int steps = 0;
  for (; !has_finished; ++steps) {
    ASSERT_THAT(internal::WriteCheckpoint(path, {{"x", Int(1)}}), IsOk());
    EXPECT_EQ(FilesIn(folder).size(), 2);
    internal::Writers writers = internal::Writers::Alone();
    writers.share = [share = writers.share, left = steps](const auto& news) mutable {
      if (left-- == 0) kill(getpid(), SIGKILL);
      return share(news);
    };
    has_finished = WriteUpTo(1 << 20, Mishap::kKill, folder, [&] {
      return internal::WriteCheckpoint(path, {{"x", Int(2)}}, writers);
    });
    EXPECT_THAT(Stored(), ::testing::AnyOf(Gives(Int(1)), Gives(Int(2)))) << "step " << steps;
  }
  EXPECT_GT(steps, 4);
}

TEST_F(AWriteThatIsCutShort, ByAFullDiskLeavesNoTemporaryFile) {
  EXPECT_FALSE(WriteUpTo(1, Mishap::kFullDisk, folder, [&] { return WriteFile(path, "long"); }));
  EXPECT_THAT(FilesIn(folder), IsEmpty());
}

}  // namespace
}  // namespace sluice::testing
