#include "word2vec/corpus.h"

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using ::testing::FieldsAre;
using word2vec::Corpus;
using word2vec::kLineEnd;
using word2vec::ParseCorpus;
using word2vec::ReadCorpus;

TEST(Corpus, NumbersWordsByFallingCountAndThenByFirstAppearance) {
  EXPECT_THAT(ParseCorpus("c b a\na b a d"),
              IsOkAndHolds(FieldsAre(ElementsAre("a", "b", "c", "d"), ElementsAre(3, 2, 1, 1),
                                     ElementsAre(2, 1, 0, kLineEnd, 0, 1, 0, 3, kLineEnd))));
}

TEST(Corpus, ReadsTextAsPeopleSaveIt) {
  const ScratchFolder folder;
  const std::vector<std::string> forms = {
      "x é\né\n",
      "x\u00A0é\u2028é\u3000",
      "x é\né",
      "\xEF\xBB\xBFx é\né\n",
      "x é\r\né\r\n",
      "x é\ré\r",
      "\n \n\tx\t é \n\n\né\n\n",
      {"\xFF\xFEx\0 \0\xE9\0\n\0\xE9\0", 12},
  };
  for (const std::string& form : forms) {
    EXPECT_THAT(ReadCorpus(folder.Write("text", form)),
                IsOkAndHolds(FieldsAre(ElementsAre("é", "x"), ElementsAre(2, 1),
                                       ElementsAre(1, 0, kLineEnd, 0, kLineEnd))))
        << form;
  }
}

TEST(Corpus, NamesAFileThatHasNoWordsOrIsNotText) {
  const ScratchFolder folder;
  EXPECT_THAT(ReadCorpus(folder.Write("a.txt", "")), FailsWith("a.txt: it has no words"));
  EXPECT_THAT(ReadCorpus(folder.Write("b.txt", " \r\n")), FailsWith("b.txt: it has no words"));
  EXPECT_THAT(ReadCorpus(folder.Write("c.gz", {"\x1F\x8B\x08\0", 4})),
              FailsWith("c.gz: it is not text: byte 3 is zero"));
}

TEST(Corpus, DropsRareWordsFromTheTextToo) {
  ASSERT_OK_AND_ASSIGN(const Corpus corpus, ParseCorpus("a c b\na b a"));
  EXPECT_THAT(WithoutRareWords(corpus, 2),
              IsOkAndHolds(FieldsAre(ElementsAre("a", "b"), ElementsAre(3, 2),
                                     ElementsAre(0, 1, kLineEnd, 0, 1, 0, kLineEnd))));
  EXPECT_THAT(WithoutRareWords(corpus, 4), FailsWith("no word occurs 4 times"));
}

TEST(Corpus, UnknownStandsForRareWordsAndForItself) {
  ASSERT_OK_AND_ASSIGN(const Corpus corpus, ParseCorpus("a UNK b c\nUNK a b a"));
  EXPECT_THAT(WithUnknownWord(corpus, 3),
              FieldsAre(ElementsAre("UNK", "a", "b"), ElementsAre(3, 3, 2),
                        ElementsAre(1, 0, 2, 0, 0, 1, 2, 1)));
}

}  // namespace
}  // namespace sluice::testing
