#include "word2vec/progress.h"

#include <algorithm>
#include <sstream>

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
  word2vec::Progress({.results = out, .messages = out, .messages_go_to_terminal = true}, 4, "steps")
      .Update(1, 0.5);
  EXPECT_THAT(out.str(), AllOf(HasSubstr("[#####               ]  25%"), EndsWith("\r\x1B[K")));
}

}  // namespace
}  // namespace sluice::testing
