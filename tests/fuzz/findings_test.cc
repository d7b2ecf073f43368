// Each file in findings/TARGET once crashed or hung that target.
#include <absl/strings/ascii.h>

#include "sluice/file.h"
#include "tests/fuzz/targets.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> Findings() {
  std::vector<std::string> findings;
  for (const fs::path& path : fs::recursive_directory_iterator(FINDINGS)) {
    if (is_regular_file(path)) findings.push_back(path.lexically_relative(FINDINGS));
  }
  std::ranges::sort(findings);
  return findings;
}

class FuzzFinding : public ::testing::TestWithParam<std::string> {};

TEST_P(FuzzFinding, EndsWellOrInAClearError) {
  const fs::path name = GetParam();
  ASSERT_OK_AND_ASSIGN(const std::string input, ReadFile(FINDINGS / name));
  const absl::Status status = FuzzTargets().at(name.parent_path()).run(input);
  EXPECT_FALSE(absl::IsInternal(status)) << status;
}

INSTANTIATE_TEST_SUITE_P(Kept, FuzzFinding, ::testing::ValuesIn(Findings()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
});

}  // namespace
}  // namespace sluice::testing
