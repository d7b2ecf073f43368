#include "tests/test_kit.h"

#include <unistd.h>

#include "sluice/file.h"

namespace sluice::testing {

ScratchFolder::ScratchFolder() {
  std::string pattern = ::testing::TempDir() + "sluice-XXXXXX";
  EXPECT_NE(mkdtemp(pattern.data()), nullptr) << pattern;
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::Write(const std::string& name,
                                           absl::string_view content) const {
  EXPECT_THAT(WriteFile(path_ / name, content), IsOk());
  return path_ / name;
}

}  // namespace sluice::testing
