#include "word2vec/progress.h"

#include <algorithm>
#include <sstream>

#include <absl/strings/match.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using ::testing::EndsWith;
using ::testing::StartsWith;

TEST(Progress, WritesTenPlainLinesToAFile) {
  std::ostringstream out;
  word2vec::Progress progress({.results = out, .messages = out}, 1000, "steps");
  for (int done = 1; done <= 1000; ++done) progress.Update(done, 0.5);
  EXPECT_EQ(std::ranges::count(out.str(), '\n'), 10);
  EXPECT_THAT(out.str(), AllOf(StartsWith(" 10%"), HasSubstr("steps/s  loss 0.500  took"),
                               Not(HasSubstr("\r"))));
}

TEST(Progress, DrawsABarOnATerminalAndErasesOneThatIsLeftUnfinished) {
  std::ostringstream out;
  word2vec::Progress({.results = out, .messages = out, .columns = [] { return 80; }}, 4, "steps")
      .Update(1, 0.5);
  EXPECT_THAT(out.str(), AllOf(HasSubstr("[#####               ]  25%"), EndsWith("\r\x1B[K")));
}

TEST(Progress, FitsATerminalOfAnyWidth) {
  constexpr absl::string_view kErase = "\r\x1B[K";
  for (int columns = 1; columns < 90; ++columns) {
    std::ostringstream out;
    word2vec::Progress progress(
        {.results = out, .messages = out, .columns = [=] { return columns; }}, 4, "steps");
    progress.Update(1, 0.5);
    EXPECT_LT(out.str().size() - kErase.size(), columns);
    EXPECT_EQ(absl::StrContains(out.str(), "25%  0:00 left") ||
                  absl::StrContains(out.str(), "0.500  0:00 left"),
              columns > 15)
        << out.str();
  }
}

}  // namespace
}  // namespace sluice::testing
