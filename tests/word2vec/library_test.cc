#include <cmath>
#include <numeric>
#include <random>

#include <absl/strings/str_cat.h>

#include "sluice/word_vectors.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using ::testing::Gt;
using ::testing::Lt;
using Sentence = std::vector<std::string>;

// Sentences of "river 0" to "river 8", and of "stone 0" to "stone 8", in turn.
absl::StatusOr<WordVectors> TrainOnTwoTopics(WordTrainingOptions options) {
  std::mt19937 random(1);
  int left = 300;
  options.subsample = 0;
  options.threads = 1;
  return WordVectors::TrainOnSentences(
      [&]() -> std::optional<Sentence> {
        if (left-- == 0) return std::nullopt;
        Sentence words(8);
        for (std::string& word : words)
          word = absl::StrCat(left % 2 == 0 ? "river " : "stone ", random() % 9);
        return words;
      },
      options);
}

TEST(WordVectors, LearnTheTopicsOfSentencesOrSets) {
  for (const bool sets : {false, true}) {
    ASSERT_OK_AND_ASSIGN(const WordVectors vectors,
                         TrainOnTwoTopics({.dimensions = 10, .sets = sets}));
    EXPECT_EQ(vectors.words().size(), 18);
    ASSERT_OK_AND_ASSIGN(const WordNeighbours nearest, vectors.Nearest("river 1", {.count = 8}));
    for (const WordNeighbour& found : nearest)
      EXPECT_THAT(vectors.words()[found.id], HasSubstr("river "));
    EXPECT_THAT(vectors.Vector("rivers"), FailsWith("no word 'rivers'"));
  }
}

TEST(WordVectors, PlaceAMisspeltWordByItsSubwordsAlsoOnceSaved) {
  const ScratchFolder folder;
  for (const bool cbow : {false, true}) {
    ASSERT_OK_AND_ASSIGN(
        const WordVectors trained,
        TrainOnTwoTopics(
            {.dimensions = 10, .cbow = cbow, .normalize = true, .subwords = {{3, 5}}}));
    ASSERT_THAT(trained.Save(folder.path() / "v.bin"), IsOk());
    ASSERT_OK_AND_ASSIGN(const WordVectors loaded, WordVectors::Load(folder.path() / "v.bin"));
    EXPECT_THAT(loaded.Similarity("rivver", "river 1"), IsOkAndHolds(Gt(0.8)));
    EXPECT_THAT(loaded.Similarity("rivver", "stone 1"), IsOkAndHolds(Lt(0.5)));
    EXPECT_THAT(loaded.Vector("Rivver!"), IsOkAndHolds(TensorEq(trained.Vector("rivver").value())));
    EXPECT_THAT(loaded.Table(), IsOkAndHolds(TensorEq(trained.Table().value())));
  }
}

TEST(WordVectors, HaveFastTextsLearningRateWithSubwords) {
  const auto table_with = [](std::optional<double> rate) {
    return TrainOnTwoTopics(
               {.dimensions = 2, .learning_rate = rate, .epochs = 1, .subwords = {{3, 3}}})
        ->Table()
        .value();
  };
  EXPECT_THAT(table_with(std::nullopt), TensorEq(table_with(0.05)));
  EXPECT_THAT(table_with(std::nullopt), Not(TensorEq(table_with(0.025))));
}

TEST(WordVectors, GoOnFromAFileOfVectors) {
  const ScratchFolder folder;
  const std::optional<std::pair<int, int>> some = {{3, 5}};
  for (const auto& [name, subwords] : {std::pair("v.txt", decltype(some)()), {"v.bin", some}}) {
    ASSERT_OK_AND_ASSIGN(const WordVectors first,
                         TrainOnTwoTopics({.dimensions = 10, .subwords = subwords}));
    ASSERT_THAT(first.Save(folder.path() / name), IsOk());
    ASSERT_OK_AND_ASSIGN(
        const WordVectors next,
        TrainOnTwoTopics({.learning_rate = 1e-9, .continue_from = folder.path() / name}));
    EXPECT_EQ(next.words(), first.words());
    EXPECT_EQ(next.has_subwords(), first.has_subwords());
    EXPECT_THAT(next.Table(), IsOkAndHolds(TensorNear(first.Table().value(), {0, 1e-5})));
  }
  EXPECT_THAT(TrainOnTwoTopics({.subwords = {{2, 5}}, .continue_from = folder.path() / "v.bin"}),
              FailsWith("v.bin: it has --subwords 3-5"));
}

TEST(WordVectors, KeepTheWordsOfASentenceWhateverTheyHold) {
  const Sentence words = {"\"a", "b,\"c\"", "{\"d\": 1}", "\xFF"};
  bool is_given = false;
  const auto once = [&] {
    return std::exchange(is_given, true) ? std::nullopt : std::optional(words);
  };
  EXPECT_EQ(WordVectors::TrainOnSentences(once, {.min_count = 1}).value().words(), words);
}

TEST(WordVectors, StopTrainingWhenAskedToOrGivenBadOptions) {
  EXPECT_THAT(TrainOnTwoTopics({.keep_going = [](double done) { return done < 0.3; }}).status(),
              StatusIs(absl::StatusCode::kCancelled, HasSubstr("stopped at 40%")));
  EXPECT_THAT(TrainOnTwoTopics({.dimensions = 0}), FailsWith("dimensions is 0"));
  EXPECT_THAT(TrainOnTwoTopics({.learning_rate = NAN}), FailsWith("learning_rate is nan"));
  EXPECT_THAT(TrainOnTwoTopics({.min_count = 9999}), FailsWith("the sentences: no word occurs"));
  EXPECT_THAT(WordVectors::Train({"absent.txt"}), FailsWith("absent.txt: cannot open"));
}

TEST(WordVectors, FindWhatAPlainSearchFindsAcrossBlocks) {
  constexpr int kWords = 1300;
  constexpr int kQueries = 500;
  const ScratchFolder folder;
  const Tensor table = Random<float>({kWords, 3}, -1, 1);
  const auto row = [&](int id) { return table.values<float>().subspan(id * 3L, 3); };
  std::string text;
  for (int id = 0; id < kWords; ++id)
    absl::StrAppendFormat(&text, "w%d %.9g %.9g %.9g\n", id, row(id)[0], row(id)[1], row(id)[2]);
  ASSERT_OK_AND_ASSIGN(const WordVectors vectors, WordVectors::Load(folder.Write("v", text)));
  const auto dot = [&](int a, int b) {
    return std::inner_product(row(a).begin(), row(a).end(), row(b).begin(), 0.0);
  };

  ASSERT_OK_AND_ASSIGN(
      const auto all,
      vectors.NearestToEach(absl::MakeSpan(vectors.words()).last(kQueries), {.count = 3}));
  for (int query = kWords - kQueries; query < kWords; query += 7) {
    std::vector<float> cosines(kWords);
    for (int id = 0; id < kWords; ++id)
      cosines[id] =
          id == query
              ? -2
              : static_cast<float>(dot(query, id) / std::sqrt(dot(query, query) * dot(id, id)));
    const WordNeighbours& found = all[query - (kWords - kQueries)].value();
    for (const auto& [id, cosine] : found) EXPECT_NEAR(cosine, cosines[id], 1e-6);
    std::ranges::sort(cosines, std::greater());
    for (int rank = 0; rank < 3; ++rank) EXPECT_NEAR(found.at(rank).cosine, cosines[rank], 1e-6);
  }
  EXPECT_THAT(vectors.NearestToVectors(Floats({1, 3}, {0, 0, 0})).value().front(),
              ::testing::IsEmpty());
  EXPECT_THAT(vectors.NearestToVectors(Floats({1, 2}, {0, 1})), FailsWith("with 3 columns"));
}

}  // namespace
}  // namespace sluice::testing
