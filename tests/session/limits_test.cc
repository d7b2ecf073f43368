#include <atomic>
#include <thread>

#include "tests/flow/loops.h"

namespace sluice::testing {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// A float stops growing at 2^24, and so never reaches this.
absl::Status Count(const Session& session, float limit = 1e30F) {
  return session.Run({{"limit", Tensor::Scalar(limit)}}, {"outer/exit"}).status();
}

TEST(Limits, AnEndlessLoopTimesOutAndTheSessionGoesOn) {
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(NestedLoops(), {.clear_devices = true, .timeout = 500ms}));
  EXPECT_THAT(Count(session), StatusIs(absl::StatusCode::kDeadlineExceeded, HasSubstr("0.5 s")));
  EXPECT_THAT(Count(session, 0), IsOk());
}

TEST(Limits, ALongKernelTimesOutPartWay) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output image = Fill(graph, {1, 2000, 2000, 1}, x);
  const Output y = AddOp("Conv2D", {image, Fill(graph, {1000, 1000, 1, 1}, x)},
                         {{"strides", std::vector<int64_t>{1, 1, 1, 1}}, {"padding", "VALID"}})
                       .output();
  for (const int threads : {1, 2}) {
    EXPECT_THAT(Session::Create(graph, {.threads = threads, .timeout = 200ms})
                    ->Run({{x, Tensor::Scalar(1.0F)}}, {y}),
                FailsWith("longer than its timeout"));
  }
}

TEST(Limits, ASamplerTimesOutWhileItLooksForUnlikelyClasses) {
  const GraphBuilder graph;
  const Output y =
      AddOp("FixedUnigramCandidateSampler", {Const(graph, Tensor::Of<int64_t>({1, 1}, {0}))},
            {{"num_true", 1},
             {"num_sampled", 2},
             {"unique", true},
             {"range_max", 2},
             {"unigrams", std::vector<float>{1e30F, 1e-30F}}})
          .output();
  EXPECT_THAT(Session::Create(graph, {.timeout = 20ms})->Run({}, {y}),
              FailsWith("longer than its timeout"));
}

TEST(Limits, RunsFailAndAreCancelledAmongOthersThatSucceed) {
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(NestedLoops(), {.threads = 2, .clear_devices = true}));
  std::atomic<int> running = 4;
  std::vector<std::jthread> threads(running);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 5; ++turn) {
        EXPECT_TRUE(absl::IsCancelled(Count(session)));
        EXPECT_THAT(session.Run({{"limit", Int(1)}}, {"outer/exit"}), FailsWith("feed 'limit:0'"));
        const absl::Status short_run = Count(session, 3);
        EXPECT_TRUE(short_run.ok() || absl::IsCancelled(short_run)) << short_run;
      }
      --running;
    });
  }
  for (; running > 0; std::this_thread::sleep_for(2ms)) session.Cancel();
  threads.clear();
  EXPECT_THAT(Count(session, 3), IsOk());
}

TEST(Limits, MemoryIsChargedWhileATensorLives) {
  const GraphBuilder graph;
  const Output size = Placeholder(graph, DType::kInt64, {1});
  const Output y = Fill(graph, size, Tensor::Scalar(1.0F));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.memory_limit = 1 << 20}));
  const auto fill = [&](int64_t count) {
    return session.Run({{size, Tensor::Vector<int64_t>({count})}}, {y});
  };
  const auto is_refused =
      StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("1048576 bytes"));
  EXPECT_THAT(fill(int64_t{1} << 40), is_refused);
  {
    const auto held = fill(200'000);
    EXPECT_THAT(held, IsOk());
    EXPECT_THAT(fill(200'000), is_refused);
  }
  EXPECT_THAT(fill(200'000), IsOk());
}

TEST(Limits, ANodeCannotDeclareMoreWorkingSpaceThanTheLimit) {
  using Ints = std::vector<int64_t>;
  constexpr int kHuge = 1 << 20;
  const auto run = [](absl::string_view op, absl::Span<const Tensor> inputs, Attrs attrs = {}) {
    return RunOp(op, inputs, std::move(attrs), {.memory_limit = 1 << 20});
  };
  const auto has_no_room_for = [](absl::string_view things) {
    return StatusIs(absl::StatusCode::kResourceExhausted,
                    HasSubstr(absl::StrCat(things, ", with a limit of 1048576 bytes")));
  };
  const Tensor pixel = Floats({1, 1, 1, 1}, {1});
  EXPECT_THAT(run("ResizeBilinear", {pixel, IntVector({1, kHuge})}),
              has_no_room_for("pixels along an axis"));
  EXPECT_THAT(
      run("AvgPoolGrad", {IntVector({1, 1, kHuge, 1}), pixel},
          {{"ksize", Ints{1, 1, kHuge, 1}}, {"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}}),
      has_no_room_for("positions of a window"));
  EXPECT_THAT(
      run("Mfcc", {Floats({1, 1, 2}, {1, 1}), Int(16'000)}, {{"filterbank_channel_count", kHuge}}),
      has_no_room_for("filters"));
  EXPECT_THAT(run("FixedUnigramCandidateSampler", {Tensor::Of<int64_t>({1, 1}, {0})},
                  {{"num_true", 1},
                   {"num_sampled", 1},
                   {"unique", false},
                   {"range_max", kHuge + 1},
                   {"num_reserved_ids", kHuge},
                   {"unigrams", std::vector<float>{1}}}),
              has_no_room_for("reserved ids"));
  EXPECT_THAT(run("StringNGrams", {Tensor::Vector<std::string>({"word"}), IntVector({0, 1})},
                  {{"ngram_widths", Ints{kHuge}},
                   {"separator", ""},
                   {"left_pad", ""},
                   {"right_pad", ""},
                   {"pad_width", -1},
                   {"preserve_short_sequences", false}}),
              has_no_room_for("n-grams"));
  EXPECT_THAT(run("TensorListFromTensor", {Floats({kHuge, 0}, {}), Int(-1)}),
              has_no_room_for("rows"));
}

TEST(Limits, ANodeCannotAskForAMillionOutputs) {
  EXPECT_THAT(RunOp("Split", {Int(0), IntVector({})}, {{"num_split", 1'000'000}}),
              FailsWith("'num_split' is 1000000, but must be from 0 to 65536"));
}

TEST(Limits, OfMemoryHoldForTheConstantsOfAFile) {
  ASSERT_OK_AND_ASSIGN(const Graph graph, ParseGraph(R"(
      node { name: "small" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
             attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 1 } } } }
      node { name: "large" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
             attr { key: "value" value { tensor {
               dtype: DT_FLOAT tensor_shape { dim { size: 1000000 } } float_val: 1 } } } })",
                                                     {.memory_limit = 1 << 20}));
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.Run({}, {"small"}), IsOk());
  EXPECT_THAT(session.Run({}, {"large"}).status().message(),
              ::testing::AllOf(HasSubstr("large"), HasSubstr("1048576 bytes")));
}

}  // namespace
}  // namespace sluice::testing
