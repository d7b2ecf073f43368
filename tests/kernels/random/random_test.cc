#include <cmath>
#include <numeric>
#include <set>

#include "kernels/random/philox.h"
#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

using ::testing::Each;
using ::testing::Ge;
using ::testing::Lt;

TEST(Philox, GivesThePublishedBlockForZeros) {
  internal::PhiloxStream stream(0, 0);
  for (const uint32_t word : {0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}) {
    EXPECT_EQ(stream.Next32(), word);
  }
}

TEST(Random, HasTheMomentsOfItsDistribution) {
  struct Moments {
    const char* op;
    double mean;
    double variance;
  };
  constexpr int kCount = 20'001;
  for (const Moments& m : {Moments{"RandomUniform", 0.5, 1.0 / 12},
                           {"RandomStandardNormal", 0, 1},
                           {"TruncatedNormal", 0, 0.7737}}) {
    for (const DType dtype : {DType::kFloat, DType::kDouble, DType::kHalf}) {
      ASSERT_OK_AND_ASSIGN(const Tensor drawn,
                           RunOp(m.op, {IntVector({kCount})}, {{"dtype", dtype}, {"seed", 1}}));
      const Tensor wide = As(DType::kDouble, drawn);
      const absl::Span<const double> x = wide.values<double>();
      const double mean = std::accumulate(x.begin(), x.end(), 0.0) / kCount;
      const double square = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / kCount;
      // Four standard errors.
      EXPECT_NEAR(mean, m.mean, 4 * std::sqrt(m.variance / kCount)) << m.op << dtype;
      EXPECT_NEAR(square - (mean * mean), m.variance, 4 * m.variance * std::sqrt(2.0 / kCount));
    }
  }
}

TEST(Random, DependsOnTheSeedAndNotOnTheThreads) {
  const auto draw = [](int seed, int threads) {
    return RunOp("TruncatedNormal", {IntVector({10'001})}, {{"seed", seed}}, {.threads = threads});
  };
  ASSERT_OK_AND_ASSIGN(const Tensor first, draw(1, 1));
  EXPECT_THAT(draw(1, 4), Gives(first));
  EXPECT_THAT(draw(2, 1), IsOkAndHolds(Not(TensorEq(first))));
}

TEST(Random, GoesOnFromRunToRun) {
  const GraphBuilder graph;
  const Output x = RandomUniform(graph, {8}, {.seed = 1});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_OK_AND_ASSIGN(const auto first, session.Run({}, {x}));
  ASSERT_OK_AND_ASSIGN(const auto second, session.Run({}, {x, x}));
  EXPECT_THAT(second[0], Not(TensorEq(first[0])));
}

TEST(Random, StatelessFormsAgree) {
  const Tensor shape = IntVector({5});
  const Tensor seed = Longs({-7, 9});
  ASSERT_OK_AND_ASSIGN(const auto parts, RunOpForAll("StatelessRandomGetKeyCounter", {seed}));
  ASSERT_OK_AND_ASSIGN(const Tensor expected, RunOp("StatelessRandomNormal", {shape, seed}));
  EXPECT_THAT(RunOp("StatelessRandomNormalV2", {shape, parts[0], parts[1], Int(1)}),
              Gives(expected));
  EXPECT_THAT(RunOp("StatelessRandomNormalV2", {shape, parts[0], parts[1], Int(2)}),
              FailsWith("alg is 2"));
}

TEST(RandomUniformInt, CoversItsRangeAndRejectsAnEmptyOne) {
  ASSERT_OK_AND_ASSIGN(
      const Tensor x, RunOp("RandomUniformInt", {IntVector({99}), Int(-1), Int(2)}, {{"seed", 1}}));
  EXPECT_THAT(std::set(x.values<int32_t>().begin(), x.values<int32_t>().end()),
              ElementsAre(-1, 0, 1));
  EXPECT_THAT(RunOp("RandomUniformInt", {IntVector({1}), Int(2), Int(2)}),
              FailsWith("minval is 2"));
}

TEST(RandomShuffle, PermutesTheRows) {
  const Tensor x = IntVector({0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  ASSERT_OK_AND_ASSIGN(const Tensor y, RunOp("RandomShuffle", {x}, {{"seed", 1}}));
  EXPECT_THAT(y, Not(TensorEq(x)));
  EXPECT_THAT(y.values<int32_t>(), ::testing::UnorderedElementsAreArray(x.values<int32_t>()));
}

absl::StatusOr<std::vector<Tensor>> Sample(const char* op, int count, bool unique, Attrs attrs = {},
                                           const SessionOptions& options = {}) {
  for (const auto& [name, value] : Attrs{{"num_true", 1},
                                         {"num_sampled", count},
                                         {"unique", unique},
                                         {"range_max", 3},
                                         {"seed", 5}}) {
    attrs.Set(name, value);
  }
  return RunOpForAll(op, {Tensor::Of<int64_t>({3, 1}, {0, 1, 2})}, std::move(attrs), options);
}

TEST(CandidateSampler, DrawsEachClassAsOftenAsItExpects) {
  struct Case {
    const char* op;
    Attrs attrs;
    std::array<double, 3> shares;
  };
  constexpr int kCount = 10'000;
  const double whole = std::log(4);
  for (const Case& c :
       {Case{"UniformCandidateSampler", {}, {1. / 3, 1. / 3, 1. / 3}},
        {"LogUniformCandidateSampler", {}, {0.5, std::log(1.5) / whole, std::log(4. / 3) / whole}},
        {"FixedUnigramCandidateSampler",
         {{"unigrams", std::vector<float>{9, 1}}, {"distortion", 0.5}, {"num_reserved_ids", 1}},
         {0, 0.75, 0.25}}}) {
    ASSERT_OK_AND_ASSIGN(const auto outputs, Sample(c.op, kCount, /*unique=*/false, c.attrs));
    for (int id = 0; id < 3; ++id) {
      const double expected = c.shares[id] * kCount;
      EXPECT_NEAR(outputs[1].values<float>()[id], expected, 0.01) << c.op;
      EXPECT_NEAR(std::ranges::count(outputs[0].values<int64_t>(), id), expected,
                  4 * std::sqrt(expected))
          << c.op;
    }
  }
}

TEST(CandidateSampler, DrawsNoClassTwiceIfUnique) {
  ASSERT_OK_AND_ASSIGN(const auto outputs, Sample("LogUniformCandidateSampler", 3, true));
  EXPECT_THAT(outputs[0].values<int64_t>(), ::testing::UnorderedElementsAre(0, 1, 2));
  EXPECT_THAT(outputs[2].values<float>(), Each(AllOf(Ge(0.5), Lt(1.6))));
}

TEST(CandidateSampler, RefusesToLookForMoreClassesThanThereAre) {
  EXPECT_THAT(Sample("UniformCandidateSampler", 4, true), FailsWith("only 3 can come up"));
  EXPECT_THAT(
      Sample("FixedUnigramCandidateSampler", 3, true, {{"unigrams", std::vector<float>{1, 0, 1}}}),
      FailsWith("only 2 can come up"));
}

TEST(CandidateSampler, ReadsAVocabularyAsEditorsSaveIt) {
  const ScratchFolder folder;
  const auto sample = [&](absl::string_view text) {
    return Sample("FixedUnigramCandidateSampler", 10, false,
                  {{"vocab_file", folder.Write("words.csv", text).string()}},
                  {.readable_paths = {folder.path()}});
  };
  ASSERT_OK_AND_ASSIGN(const auto outputs, sample("\xEF\xBB\xBFthe,5\r\n\r\na,b, 3\r\n2"));
  EXPECT_THAT(outputs[1], TensorNear<float>({3, 1}, {5, 3, 2}));
  EXPECT_THAT(sample("the,5\nof,many\n"), FailsWith("words.csv: line 2 ends in 'many'"));
}

TEST(CandidateSampler, ReadsNoVocabularyThatIsNotAllowed) {
  const ScratchFolder folder;
  const Attrs attrs = {{"vocab_file", folder.Write("words.csv", "1\n2\n3\n").string()}};
  EXPECT_THAT(Sample("FixedUnigramCandidateSampler", 1, false, attrs), FailsWith("--allow-read"));
}

TEST(ComputeAccidentalHits, FindsEachLabelAmongTheSampled) {
  ASSERT_OK_AND_ASSIGN(const auto hits,
                       RunOpForAll("ComputeAccidentalHits",
                                   {Tensor::Of<int64_t>({2, 2}, {1, 7, 3, 4}), Longs({4, 7, 3})},
                                   {{"num_true", 2}}));
  EXPECT_THAT(hits[0], TensorEq(IntVector({0, 1, 1})));
  EXPECT_THAT(hits[1], TensorEq(Longs({1, 2, 0})));
}

}  // namespace
}  // namespace sluice::testing
