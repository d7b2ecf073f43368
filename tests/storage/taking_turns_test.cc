// Saves that meet other saves, readers, and the remains of killed ones.
#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <atomic>
#include <fstream>
#include <thread>

#include <absl/strings/str_cat.h>

#include "storage/checkpoint/checkpoint.h"
#include "storage/descriptor.h"
#include "tests/cut_short.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;
using internal::Checkpoint;
using internal::WriteCheckpoint;

// Two tensors that both have the value `n`, and whose size depends on it.
std::vector<internal::TensorToStore> Version(int n) {
  const Tensor value = IntVector(std::vector(100 + n, n));
  return {{"a", value}, {"b", value}};
}

absl::StatusOr<int> VersionIn(const fs::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(path));
  SLUICE_ASSIGN_OR_RETURN(const Tensor a, checkpoint.Read("a"));
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, checkpoint.Read("b"));
  EXPECT_THAT(b, TensorEq(a));
  return a.values<int32_t>().front();
}

TEST(SavesToOnePrefix, LeaveAWholeCheckpointAtEveryMoment) {
  const ScratchFolder folder;
  const fs::path prefix = folder.path() / "c";
  ASSERT_THAT(WriteCheckpoint(prefix, Version(0)), IsOk());
  std::atomic<int> savers = 3;
  std::vector<std::jthread> threads;
  for (int n = 1; n <= 3; ++n) {
    threads.emplace_back([&, n] {
      for (int i = 0; i < 10; ++i) EXPECT_THAT(WriteCheckpoint(prefix, Version(n)), IsOk());
      --savers;
    });
  }
  while (savers > 0) ASSERT_THAT(VersionIn(prefix), IsOk());
  threads.clear();
  EXPECT_THAT(VersionIn(prefix), IsOkAndHolds(::testing::Gt(0)));
  EXPECT_EQ(FilesIn(folder).size(), 2);
}

TEST(AnOpenCheckpoint, KeepsItsValuesWhenItIsReplaced) {
  const ScratchFolder folder;
  const fs::path prefix = folder.path() / "c";
  ASSERT_THAT(WriteCheckpoint(prefix, {{"x", Int(1)}}), IsOk());
  ASSERT_OK_AND_ASSIGN(const Checkpoint checkpoint, Checkpoint::Open(prefix));
  ASSERT_THAT(WriteCheckpoint(prefix, {{"x", Int(2)}}), IsOk());
  EXPECT_THAT(checkpoint.Read("x"), Gives(Int(1)));
}

TEST(AKilledWrite, IsClearedAwayByTheNext) {
  const ScratchFolder folder;
  const auto write = [&] { return WriteCheckpoint(folder.path() / "c", Version(1)); };
  ASSERT_FALSE(WriteUpTo(100, Mishap::kKill, folder, write));
  ASSERT_THAT(write(), IsOk());
  EXPECT_EQ(FilesIn(folder).size(), 2);
}

TEST(ADraftThatHasAName, IsRemovedOnlyIfItsWriterIsGone) {
  const ScratchFolder folder;
  std::array<char, 256> host{};
  ASSERT_EQ(gethostname(host.data(), host.size() - 1), 0);
  const auto draft = [&](const std::string& name) {
    std::ofstream(folder.path() / (".sluice-" + name + ".tmp")) << "half";
    return folder.path() / (".sluice-" + name + ".tmp");
  };
  const fs::path dead = draft(absl::StrCat(host.data(), "@1"));
  const fs::path alive = draft(absl::StrCat(host.data(), "@2"));
  const fs::path recent_elsewhere = draft("another machine@1");
  const fs::path old_elsewhere = draft("another machine@2");
  last_write_time(old_elsewhere, last_write_time(old_elsewhere) - std::chrono::days(2));
  const internal::Descriptor writer(open(alive.c_str(), O_WRONLY | O_CLOEXEC));
  ASSERT_EQ(flock(writer.number(), LOCK_EX), 0);

  ASSERT_THAT(WriteFile(folder.path() / "out", "new"), IsOk());
  EXPECT_FALSE(exists(dead));
  EXPECT_FALSE(exists(old_elsewhere));
  EXPECT_TRUE(exists(alive));
  EXPECT_TRUE(exists(recent_elsewhere));
}

}  // namespace
}  // namespace sluice::testing
