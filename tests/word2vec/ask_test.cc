#include <sstream>

#include "sluice/npy.h"
#include "tests/test_kit.h"
#include "tests/word2vec/packing.h"
#include "word2vec/cli/use.h"

namespace sluice::testing {
namespace {

using word2vec::Style;

class Word2vecQueries : public ::testing::Test {
 protected:
  // What a command prints for the queries on some lines. It leaves its status in `status`.
  std::string Ask(decltype(word2vec::NearestCommand) command, absl::string_view lines,
                  Style style = Style::kPlain) {
    options.queries = folder.Write("queries", lines);
    options.style = style;
    std::ostringstream out;
    status = command(options, {out, out});
    return out.str();
  }

  const ScratchFolder folder;
  const std::string points = "east 2 0\nnorth 0 1\nfar_west -1 0\nnear 3 4\n";
  word2vec::UseOptions options = {.vectors = folder.Write("v", points), .count = 1};
  absl::Status status;
};

TEST_F(Word2vecQueries, AreAllAnsweredThoughOneIsUnknown) {
  EXPECT_EQ(Ask(word2vec::NearestCommand,
                "\xEF\xBB\xBF"
                "east\r\n\r\nnort\r\n north "),
            "Nearest to east:\n 0.6000  near\nNearest to north:\n 0.8000  near\n");
  EXPECT_THAT(status, FailsWith("v: it has no word 'nort'. Close spellings: north"));
}

TEST_F(Word2vecQueries, AreAnsweredAsJsonOrTsvInWhichWordsStayText) {
  EXPECT_EQ(Ask(word2vec::NearestCommand, "east\n\"x\\y\"", Style::kJson),
            R"({"query":"east","nearest":[{"word":"near","cosine":0.6}]})"
            "\n"
            R"({"query":"\"x\\y\"","error":"it has no word '\"x\\y\"'"})"
            "\n");
  EXPECT_EQ(Ask(word2vec::SentencesCommand, "east\tup", Style::kTsv), "east\\tup\t1\t0\n");
  EXPECT_EQ(Ask(word2vec::AnalogyCommand, "east near north", Style::kTsv).substr(0, 25),
            "east\tnear\tnorth\tfar_west\t");
}

TEST_F(Word2vecQueries, AreReadAsTheTextWas) {
  EXPECT_EQ(Ask(word2vec::VectorsCommand, "East!\nFar West"), "East! 2 0\nFar West -1 0\n");
  EXPECT_EQ(Ask(word2vec::SentencesCommand, "North, by far west."),
            "North, by far west. -0.5 0.5\n");
  options.vectors = folder.Write("raw", points + "Near 1 1\n");
  EXPECT_EQ(Ask(word2vec::VectorsCommand, "East\nNear"), "Near 1 1\n");
}

TEST_F(Word2vecQueries, MayBePairs) {
  EXPECT_EQ(Ask(word2vec::SimilarityCommand, "east near\nfar west\teast", Style::kTsv),
            "east\tnear\t0.6\nfar west\teast\t-1\n");
  Ask(word2vec::SimilarityCommand, "east near\nfar west east");
  EXPECT_THAT(status, FailsWith("queries: line 2: it has 3 words, and a query has 2"));
}

TEST_F(Word2vecQueries, MayBeAllTheWords) {
  options.takes_all_words = true;
  EXPECT_EQ(Ask(word2vec::NearestCommand, "", Style::kTsv),
            "east\tnear\t0.6\nnorth\tnear\t0.8\nfar_west\tnorth\t0\nnear\tnorth\t0.8\n");
}

TEST_F(Word2vecQueries, KeepTheirRowsInAnArray) {
  options.output = folder.path() / "out.npy";
  Ask(word2vec::VectorsCommand, "up\nnear");
  EXPECT_THAT(status, FailsWith("no word 'up'"));
  EXPECT_THAT(LoadNpy(options.output), IsOkAndHolds(TensorEq(Floats({2, 2}, {0, 0, 3, 4}))));
  Ask(word2vec::SentencesCommand, "\neast north\n");
  EXPECT_THAT(LoadNpy(options.output), IsOkAndHolds(TensorEq(Floats({2, 2}, {0, 0, 0.5, 0.5}))));
}

TEST_F(Word2vecQueries, FindTheVectorsAmongOtherFiles) {
  const Members notes = {{"README", std::string(99, 'x')}, {"counts", "a 1\nb 2\n"}};
  const auto ask_beside_notes = [&](Members members) {
    members.insert(members.begin(), notes.begin(), notes.end());
    options.vectors = folder.Write("a.zip", Zipped(members));
    return Ask(word2vec::VectorsCommand, "east");
  };
  EXPECT_EQ(ask_beside_notes({{"v.txt", points}, {"v.txt.xz", Compressed(points, "xz")}}),
            "east 2 0\n");
  ask_beside_notes({{"v.txt", points}, {"w.txt", "east 1 2 3\nwest 4 5 6"}});
  EXPECT_THAT(status, FailsWith("several files of vectors. Name one of them: "));
  options.vectors /= "w.txt";
  EXPECT_EQ(Ask(word2vec::VectorsCommand, "east"), "east 1 2 3\n");
}

TEST_F(Word2vecQueries, NameAPickleOfGensim) {
  options.vectors = folder.Write("w.model", "\x80\x04\x95\x8c\x16gensim.models.word2vec");
  Ask(word2vec::NearestCommand, "east");
  EXPECT_THAT(status, FailsWith("save_word2vec_format"));
}

}  // namespace
}  // namespace sluice::testing
