#include "word2vec/train.h"

#include <algorithm>
#include <csignal>
#include <functional>
#include <random>
#include <sstream>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "sluice/file.h"
#include "tests/test_kit.h"
#include "word2vec/basic/recipe.h"

namespace sluice::testing {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::MatchesRegex;
using ::testing::StartsWith;
using word2vec::BasicOptions;
using word2vec::SgnsOptions;

constexpr SgnsOptions kSmallSgns = {.dimensions = 10,
                                    .sampling = {.window = 2, .subsample = 0},
                                    .learning_rate = 0.05,
                                    .epochs = 2};
constexpr BasicOptions kSmallBasic = {.dimensions = 10, .negatives = 4, .steps = 3};

// Runs of words from a0 to a8, then from b0 to b8, with `separator` between the runs.
std::string TwoTopics(char separator) {
  std::mt19937 random(1);
  std::string text;
  for (int i = 0; i < 2400; ++i) {
    absl::StrAppend(&text, i / 40 % 2 == 0 ? "a" : "b", random() % 9);
    text += i % 40 == 39 ? separator : ' ';
  }
  return text;
}

class Word2vecTrain : public ::testing::Test {
 protected:
  // Returns the file of vectors.
  absl::StatusOr<std::string> Train(absl::string_view text,
                                    const decltype(word2vec::TrainOptions::recipe)& recipe,
                                    int threads = 1, const char* output = "vectors.txt") {
    results.str("");
    SLUICE_RETURN_IF_ERROR(word2vec::TrainCommand({.texts = {folder.Write("text.txt", text)},
                                                   .output = folder.path() / output,
                                                   .recipe = recipe,
                                                   .vocabulary = vocabulary,
                                                   .checkpoints = checkpoints,
                                                   .session = {.threads = threads}},
                                                  {.results = results, .messages = log}));
    return ReadFile(folder.path() / output);
  }

  void ExpectNearestWordsOfOneTopic() const {
    const std::vector<std::string> lines = absl::StrSplit(results.str(), '\n');
    const auto of_one_topic = MatchesRegex("Nearest to (a.:( a.,?){8}|b.:( b.,?){8})");
    EXPECT_THAT(lines, Contains(of_one_topic).Times(16));
  }

  ScratchFolder folder;
  std::ostringstream results;
  std::ostringstream messages;
  std::ostream log{messages.rdbuf()};
  word2vec::VocabularyOptions vocabulary;
  word2vec::CheckpointOptions checkpoints;
};

TEST_F(Word2vecTrain, SgnsFindsTheTopicsOnOneThreadOrSeveral) {
  for (const int threads : {1, 3}) {
    EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, threads), IsOkAndHolds(StartsWith("18 10\n")));
    ExpectNearestWordsOfOneTopic();
  }
}

TEST_F(Word2vecTrain, EachModelAndLossFindsTheTopics) {
  using enum word2vec::Loss;
  for (const bool uses_bags : {false, true}) {
    for (const auto& [loss, negatives, uses_tree] : {std::tuple(kNegativeSampling, 5, false),
                                                     {kNoiseContrastive, 5, false},
                                                     {kSampledSoftmax, 8, false},
                                                     {kNegativeSampling, 0, true},
                                                     {kNegativeSampling, 2, true}}) {
      SgnsOptions options = kSmallSgns;
      options.sampling = {.window = 2,
                          .negatives = negatives,
                          .subsample = 0,
                          .uses_bags = uses_bags,
                          .uses_tree = uses_tree};
      options.loss = loss;
      EXPECT_THAT(Train(TwoTopics('\n'), options), IsOk());
      ExpectNearestWordsOfOneTopic();
    }
  }
}

// Does something whenever progress is shown.
class OnProgress final : public std::streambuf {
 public:
  explicit OnProgress(std::function<void()> action) : action_(std::move(action)) {}

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    if (absl::StrContains(absl::string_view(text, size), "loss")) action_();
    return size;
  }

 private:
  std::function<void()> action_;
};

OnProgress Sends(int signal) {
  return OnProgress([signal] { EXPECT_EQ(std::raise(signal), 0); });
}

TEST_F(Word2vecTrain, AJobThatIsStoppedAndResumedGivesTheSameBytes) {
  SgnsOptions options = kSmallSgns;
  options.sampling.uses_tree = true;
  ASSERT_OK_AND_ASSIGN(const std::string expected, Train(TwoTopics('\n'), options));
  OnProgress interrupter = Sends(SIGINT);
  log.rdbuf(&interrupter);
  EXPECT_THAT(Train(TwoTopics('\n'), options),
              StatusIs(absl::StatusCode::kCancelled, HasSubstr("stopped at 50%")));
  log.rdbuf(messages.rdbuf());

  EXPECT_THAT(Train(TwoTopics('\n'), options), FailsWith("Add --resume"));
  checkpoints.resume = true;
  EXPECT_THAT(Train(TwoTopics(' '), options), FailsWith("of another job"));
  EXPECT_THAT(Train(TwoTopics('\n'), options), IsOkAndHolds(expected));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 2);
}

TEST_F(Word2vecTrain, OnlyACheckpointThatIsKeptBecomesTheLatestOfItsFolder) {
  const std::string state = "model_checkpoint_path: \"other\"\n";
  const std::filesystem::path state_file = folder.Write("checkpoint", state);
  checkpoints.every_seconds = 0;
  ASSERT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOk());
  EXPECT_THAT(ReadFile(state_file), IsOkAndHolds(state));

  checkpoints.prefix = folder.path() / "kept";
  ASSERT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOk());
  EXPECT_THAT(ReadFile(state_file), IsOkAndHolds(StartsWith("model_checkpoint_path: \"kept\"")));
}

TEST_F(Word2vecTrain, EachSignalThatEndsAJobSavesIt) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto earlier = std::signal(signal, SIG_DFL);  // The tests may run under nohup.
    OnProgress sender = Sends(signal);
    log.rdbuf(&sender);
    checkpoints.resume = false;
    EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns), FailsWith("stopped at 50%"));
    // In the second and last epoch, there is nothing left to stop.
    checkpoints.resume = true;
    EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOk());
    static_cast<void>(std::signal(signal, earlier));
  }
}

TEST_F(Word2vecTrain, NeitherAClosedPipeNorAHangUpUnderNohupEndsAJob) {
  const auto earlier = std::signal(SIGHUP, SIG_IGN);
  for (const int signal : {SIGHUP, SIGPIPE}) {
    OnProgress sender = Sends(signal);
    log.rdbuf(&sender);
    EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOk());
  }
  static_cast<void>(std::signal(SIGHUP, earlier));
}

TEST_F(Word2vecTrain, BasicKeepsItsVectorsWhenItIsStopped) {
  BasicOptions one_step = kSmallBasic;
  one_step.steps = 1;
  ASSERT_OK_AND_ASSIGN(const std::string expected, Train(TwoTopics('\n'), one_step, 1, "one.bin"));
  OnProgress sender = Sends(SIGTERM);
  log.rdbuf(&sender);
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallBasic),
              StatusIs(absl::StatusCode::kCancelled, HasSubstr("vectors.txt.saved.bin")));
  EXPECT_THAT(ReadFile(folder.path() / "vectors.txt.saved.bin"), IsOkAndHolds(expected));
}

TEST_F(Word2vecTrain, AJobWhoseLastWriteFailsNeedsNoMoreTraining) {
  ASSERT_OK_AND_ASSIGN(const std::string expected, Train(TwoTopics('\n'), kSmallSgns));
  const std::filesystem::path blocked = folder.path() / "blocked";
  OnProgress blocker([&] { create_directory(blocked); });
  log.rdbuf(&blocker);
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, 1, "blocked"), FailsWith("add --resume to"));
  remove(blocked);
  checkpoints.resume = true;
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, 1, "blocked"), IsOkAndHolds(expected));
}

TEST_F(Word2vecTrain, AJobThatLosesItsDiskGoesOnAndIsSavedOnAnother) {
  ASSERT_OK_AND_ASSIGN(const std::string expected, Train(TwoTopics('\n'), kSmallSgns));
  create_directory(folder.path() / "disk");
  OnProgress remover([&] { remove_all(folder.path() / "disk"); });
  log.rdbuf(&remover);
  checkpoints.every_seconds = 0;
  const absl::Status failure = Train(TwoTopics('\n'), kSmallSgns, 1, "disk/v.txt").status();
  const std::vector<std::string> words = absl::StrSplit(failure.message(), ' ');
  const auto flag = std::ranges::find(words, "--checkpoint");
  ASSERT_NE(flag, words.end()) << failure;

  log.rdbuf(messages.rdbuf());
  messages.str("");
  checkpoints = {.prefix = flag[1], .resume = true};
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOkAndHolds(expected));
  EXPECT_THAT(messages.str(), Not(HasSubstr("words/s")));
  remove_all(checkpoints.prefix.parent_path());
}

constexpr absl::string_view kRawText =
    "The river flows to New York.\nA boat, bound for New York!\nNew York's the end of the river.\n"
    "New York has a river.\nTo New York, by boat.\n";

TEST_F(Word2vecTrain, GoesOnReadingAndTrainingAsTheEarlierJobDid) {
  vocabulary = {.normalize = true, .min_count = 1, .phrase_threshold = 2};
  checkpoints.prefix = folder.path() / "first";
  const SgnsOptions model = {.dimensions = 3,
                             .sampling = {.negatives = 0, .uses_bags = true, .uses_tree = true}};
  ASSERT_THAT(Train(kRawText, model), IsOkAndHolds(HasSubstr("\nnew_york ")));
  const std::string more = absl::StrCat(kRawText, "Leave NEW YORK.");
  checkpoints = {.continue_from = folder.path() / "first"};
  ASSERT_OK_AND_ASSIGN(const std::string expected, Train(more, model));
  EXPECT_THAT(expected, HasSubstr("\nleave "));

  vocabulary = {};
  checkpoints.inherited = {true, true, true, true};
  EXPECT_THAT(Train(more, SgnsOptions()), IsOkAndHolds(expected));
  // It is one word only because the earlier job found the phrase.
  EXPECT_THAT(Train("New York.", SgnsOptions()), FailsWith("no line has two words"));
}

// Release 0.1.0 wrote the job and its vectors, with the options below. It split "don't" in two.
TEST_F(Word2vecTrain, ANormalizedJobOfVersion1IsContinuedAndResumed) {
  std::filesystem::copy(NORMALIZED_JOB, folder.path());
  const std::string text = ReadFile(folder.path() / "text.txt").value();
  const std::string expected = ReadFile(folder.path() / "vectors.txt").value();
  const SgnsOptions options = {.dimensions = 2};
  vocabulary = {.min_count = 1};
  checkpoints = {.continue_from = folder.path() / "job"};
  EXPECT_THAT(Train(text, options), IsOkAndHolds(Not(ContainsRegex("[A-Z]"))));

  vocabulary = {.normalize = true, .min_count = 1, .phrase_threshold = 2};
  checkpoints = {.prefix = folder.path() / "job", .resume = true};
  EXPECT_THAT(Train(text, options), IsOkAndHolds(expected));
  // By now it is of version 2, and remembers the rules of the first.
  vocabulary = {};
  EXPECT_THAT(Train(text, options), IsOkAndHolds(expected));
}

TEST_F(Word2vecTrain, ReadsTheTextAsThatOfAVocabularyWasRead) {
  const std::filesystem::path path = folder.path() / "vocabulary";
  for (const bool normalize : {false, true}) {
    for (const std::optional<double> threshold : {std::optional<double>(), {2}}) {
      vocabulary = {
          .normalize = normalize, .min_count = 1, .phrase_threshold = threshold, .write_to = path};
      ASSERT_OK_AND_ASSIGN(const std::string expected, Train(kRawText, kSmallSgns));
      vocabulary = {.read_from = path};
      EXPECT_THAT(Train(kRawText, kSmallSgns), IsOkAndHolds(expected));

      const std::string marked = ReadFile(path).value();
      folder.Write("vocabulary", marked.substr(0, marked.find('<')));
      EXPECT_THAT(Train(kRawText, kSmallSgns), IsOkAndHolds(expected)) << marked;
    }
  }
  vocabulary = {.normalize = true, .read_from = folder.Write("raw", "The 5\nriver 5\n")};
  EXPECT_THAT(Train(kRawText, kSmallSgns), FailsWith("raw: many of its words have capitals"));
}

TEST_F(Word2vecTrain, GoesOnWithNewTextAndNewWords) {
  checkpoints.prefix = folder.path() / "first";
  ASSERT_THAT(Train(TwoTopics('\n'), kSmallSgns), IsOk());
  checkpoints = {.continue_from = folder.path() / "first"};
  std::string text;
  for (int i = 0; i < 60; ++i) absl::StrAppend(&text, "new a", i % 9, "\n");
  EXPECT_THAT(Train(text, kSmallSgns),
              IsOkAndHolds(AllOf(StartsWith("19 10\n"), HasSubstr("\nnew "))));
  EXPECT_THAT(results.str(), ContainsRegex("Nearest to b.:( b.,){7}"));
}

TEST_F(Word2vecTrain, SaysBeforeItStartsThatAJobCannotFit) {
  EXPECT_THAT(Train(TwoTopics('\n'), SgnsOptions{.dimensions = int64_t{1} << 40}),
              FailsWith("Lower --dimensions"));
}

TEST_F(Word2vecTrain, SgnsTrainsOnAllOfOneGiantLine) {
  std::string text;
  for (int i = 0; i < 11'000; ++i) text += "x ";
  SgnsOptions options = kSmallSgns;
  options.sampling.subsample = 0.02;
  options.epochs = 3;
  EXPECT_THAT(Train(text + TwoTopics(' '), options), IsOkAndHolds(StartsWith("19 10\n")));
  EXPECT_THAT(results.str(), ContainsRegex("Nearest to a.:( a.,){7}"));
}

TEST_F(Word2vecTrain, OneThreadAndOneSeedGiveTheSameBytes) {
  const auto expect_repeats = [&](auto options) {
    options.seed = 0;
    ASSERT_OK_AND_ASSIGN(const std::string first, Train(TwoTopics('\n'), options));
    EXPECT_THAT(Train(TwoTopics('\n'), options), IsOkAndHolds(first));
    options.seed = 1;
    EXPECT_THAT(Train(TwoTopics('\n'), options), IsOkAndHolds(Not(first)));
  };
  expect_repeats(kSmallSgns);
  expect_repeats(kSmallBasic);
}

TEST_F(Word2vecTrain, BasicReportsAsTensorFlowsExampleDoes) {
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallBasic), IsOkAndHolds(StartsWith("19 10\nUNK ")));
  EXPECT_THAT(
      results.str(),
      MatchesRegex("Initialized\nAverage loss at step 0 : [0-9.]+\n(Nearest [^\n]+\n){16}"));
}

TEST(BasicModel, LearnsABatch) {
  const GraphBuilder graph;
  const word2vec::BasicModel model = AddBasicModel(graph, /*num_words=*/20, kSmallBasic);
  const word2vec::BasicBatch batch = word2vec::BatchOf({1, 2, 3, 4, 5, 6});
  const std::vector<std::pair<Name, Tensor>> feeds = {{model.inputs, IntVector(batch.inputs)},
                                                      {model.labels, Ints({128, 1}, batch.labels)}};
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  std::vector<float> losses;
  for (int step = 0; step < 40; ++step) {
    ASSERT_OK_AND_ASSIGN(const auto fetched, session.Run(feeds, {model.loss}, {model.train}));
    losses.push_back(fetched[0].scalar<float>());
  }
  EXPECT_LT(losses.back(), losses.front() / 2);
}

TEST_F(Word2vecTrain, ADivergingRunStopsAndWritesNothing) {
  SgnsOptions sgns = kSmallSgns;
  sgns.learning_rate = 100;
  EXPECT_THAT(Train(TwoTopics('\n'), sgns), FailsWith("Give --learning-rate less than 100"));
  BasicOptions basic = kSmallBasic;
  basic.learning_rate = 1e9;
  basic.steps = 20;
  EXPECT_THAT(Train(TwoTopics('\n'), basic), FailsWith("diverged"));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
}

TEST_F(Word2vecTrain, NamesATextWithNothingToLearn) {
  EXPECT_THAT(Train(" \r\n", kSmallSgns), FailsWith("text.txt: it has no words"));
  EXPECT_THAT(Train("a b a b", kSmallSgns), FailsWith("text.txt: no word occurs 5 times"));
  EXPECT_THAT(Train("a\na\na\na\na b", kSmallSgns), FailsWith("text.txt: no line has two words"));
  EXPECT_THAT(Train("a", kSmallBasic), FailsWith("text.txt: it has only one word"));
}

TEST_F(Word2vecTrain, ChecksTheOutputBeforeTraining) {
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, 1, "absent/v.bin"),
              FailsWith("absent/v.bin: cannot write"));
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, 1, "./text.txt"),
              FailsWith("would replace the text"));
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns, 1, "v.npz"), FailsWith("as .npz"));
  vocabulary.write_to = folder.path() / "vectors.txt";
  EXPECT_THAT(Train(TwoTopics('\n'), kSmallSgns), FailsWith("would replace the vocabulary"));
  EXPECT_EQ(messages.str(), "");
}

}  // namespace
}  // namespace sluice::testing
