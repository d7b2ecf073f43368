#include <algorithm>
#include <sstream>

#include "sluice/file.h"
#include "tests/test_kit.h"
#include "word2vec/nearest.h"
#include "word2vec/progress.h"
#include "word2vec/vectors.h"

namespace sluice::testing {
namespace {

using ::testing::EndsWith;
using ::testing::StartsWith;

TEST(WriteVectors, ChoosesTheFormatByTheName) {
  const ScratchFolder folder;
  const auto written = [&](const char* name) {
    const word2vec::WordVectors vectors = {{"a", "bc"}, Floats({2, 2}, {1, -2, 0.1, 0})};
    EXPECT_THAT(WriteVectors(folder.path() / name, vectors), IsOk());
    return ReadFile(folder.path() / name);
  };
  const std::string binary("2 2\na \0\0\x80\x3F\0\0\0\xC0\nbc \xCD\xCC\xCC\x3D\0\0\0\0\n", 27);
  EXPECT_THAT(written("v.txt"), IsOkAndHolds("2 2\na 1 -2\nbc 0.1 0\n"));
  EXPECT_THAT(written("v.bin"), IsOkAndHolds(binary));
  EXPECT_THAT(written("V.BIN"), IsOkAndHolds(binary));
}

TEST(NearestWords, RanksByAngleAndPassesOverAVectorOfZeros) {
  const GraphBuilder graph;
  const Output vectors = Const(graph, Floats({5, 2}, {1, 0, -1, 0, 9, 9, 0.1, 0.01, 0, 0}));
  const word2vec::NearestWords nearest(vectors, /*among=*/2);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(nearest.Describe(session, {"east", "west", "far", "near", "zero"}),
              IsOkAndHolds("Nearest to east: near, far, west\nNearest to west: far, near, east\n"));
}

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
