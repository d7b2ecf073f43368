// Running a program from a test.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "sluice/file.h"
#include "tests/test_kit.h"

namespace sluice::testing {

struct Outcome {
  int exit_code;
  std::string out;
  std::string err;
};

// Runs a shell command in `folder`.
inline Outcome Shell(const ScratchFolder& folder, const std::string& command) {
  const std::string line =
      absl::StrFormat("cd '%s' && { %s; } >stdout 2>stderr", folder.path().string(), command);
  const int status =
      std::system(line.c_str());  // NOLINT(*-command-processor, cert-env33-c, *-mt-unsafe)
  return {WEXITSTATUS(status), ReadFile(folder.path() / "stdout").value(),
          ReadFile(folder.path() / "stderr").value()};
}

}  // namespace sluice::testing
