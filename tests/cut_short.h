// Stopping a write part of the way, as a kill or a full disk does.
#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include <absl/functional/function_ref.h>

#include "sluice/file.h"
#include "tests/test_kit.h"

namespace sluice::testing {

enum class Mishap : uint8_t { kKill, kFullDisk };

inline std::map<std::string, std::string> FilesIn(const ScratchFolder& folder) {
  std::map<std::string, std::string> files;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    files[file.path().filename()] = ReadFile(file).value();
  }
  return files;
}

// Calls `write` in a child process, which meets the mishap if a file grows past `most_bytes`.
// Returns whether it finished.
inline bool WriteUpTo(rlim_t most_bytes, Mishap mishap, const ScratchFolder& folder,
                      absl::FunctionRef<absl::Status()> write) {
  constexpr int kNamedTheFile = 10;
  const pid_t child = fork();
  if (child == 0) {
    void (*const die)(int) = [](int) { kill(getpid(), SIGKILL); };
    static_cast<void>(std::signal(SIGXFSZ, mishap == Mishap::kKill ? die : SIG_IGN));
    const rlimit limit = {most_bytes, most_bytes};
    setrlimit(RLIMIT_FSIZE, &limit);
    const absl::Status status = write();
    if (status.ok()) _exit(0);
    _exit(::testing::Value(status, FailsWith(folder.path().string())) ? kNamedTheFile : 1);
  }
  int end = 0;
  EXPECT_EQ(waitpid(child, &end, 0), child);
  if (end == 0) return true;
  EXPECT_EQ(end, mishap == Mishap::kKill ? W_EXITCODE(0, SIGKILL) : W_EXITCODE(kNamedTheFile, 0));
  return false;
}

// `write(n)` writes into `folder` something that depends on n.
inline void ExpectNothingIsLost(const ScratchFolder& folder,
                                absl::FunctionRef<absl::Status(int)> write) {
  for (const Mishap mishap : {Mishap::kKill, Mishap::kFullDisk}) {
    ASSERT_THAT(write(1), IsOk());
    const auto earlier = FilesIn(folder);
    rlim_t most_bytes = 0;
    while (!WriteUpTo(most_bytes, mishap, folder, [&] { return write(2); })) {
      ASSERT_THAT(FilesIn(folder), ::testing::IsSupersetOf(earlier)) << "at byte " << most_bytes;
      most_bytes = (4 * most_bytes) + 1;
      ASSERT_LT(most_bytes, 1 << 20) << "it never finishes";
    }
    EXPECT_GT(most_bytes, 1) << "it was never cut short";
    EXPECT_THAT(FilesIn(folder), Not(::testing::IsSupersetOf(earlier)));
  }
}

}  // namespace sluice::testing
