// The parts of the GPU device, and how it fails.
#include <random>
#include <thread>

#include "devices/vulkan/gpu.h"
#include "sluice/placement.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

namespace vulkan = internal::vulkan;

vulkan::PhysicalGpu FirstGpu() {
  return vulkan::ChooseGpus(ListDevices({.gpu_devices = 1}).value().back().description, 1)->front();
}

// Apart from those that sessions share, so that its counts and its faults are the test's own.
std::unique_ptr<vulkan::Gpu> OwnGpu(const vulkan::PhysicalGpu& physical = FirstGpu()) {
  return vulkan::Gpu::Open(physical, 0).value();
}

TEST(GpuDevice, ABarrierComesOnlyBetweenUsesThatClash) {
  vulkan::Hazards hazards;
  EXPECT_FALSE(hazards.NeedsBarrier({{0, 8, false}, {8, 8, true}}));
  EXPECT_FALSE(hazards.NeedsBarrier({{0, 8, false}, {16, 8, true}}));  // Both only read the first.
  EXPECT_TRUE(hazards.NeedsBarrier({{15, 1, false}}));                 // A read after a write.
  EXPECT_FALSE(hazards.NeedsBarrier({{16, 8, true}}));  // That was before the barrier.
  EXPECT_TRUE(hazards.NeedsBarrier({{20, 8, true}}));   // A write after a write.
  EXPECT_FALSE(hazards.NeedsBarrier({{0, 8, false}}));
  EXPECT_TRUE(hazards.NeedsBarrier({{4, 1, true}}));  // A write after a read.
}

TEST(GpuDevice, BlocksNeverOverlapAndAllMemoryGoesBack) {
  const auto gpu = OwnGpu();
  vulkan::MemoryPool& pool = gpu->allocator();
  std::mt19937 random(1);
  std::map<std::byte*, size_t> blocks;
  for (int step = 0; step < 2000; ++step) {
    if (blocks.size() > random() % 40) {
      const auto gone = blocks.extract(std::next(blocks.begin(), random() % blocks.size()));
      pool.Free(gone.key(), gone.mapped());
    }
    const size_t bytes = 1 + (random() % (size_t{1} << (random() % 27)));
    const auto [block, is_new] =
        blocks.emplace(static_cast<std::byte*>(pool.Allocate(bytes)), bytes);
    ASSERT_TRUE(is_new && block->first != nullptr);
    ASSERT_TRUE(std::next(block) == blocks.end() ||
                block->first + bytes <= std::next(block)->first);
    ASSERT_TRUE(block == blocks.begin() ||
                std::prev(block)->first + std::prev(block)->second <= block->first);
  }
  for (const auto& [block, bytes] : blocks) pool.Free(block, bytes);
  pool.Trim();
  EXPECT_EQ(pool.bytes_reserved(), 0);
}

TEST(GpuDevice, ASteadyStepIsOneSubmissionThatIsReplayed) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {16, 9});
  const Output w = Variable(graph, Const(graph, Random<float>({9, 9})));
  const Output y = Tanh(MatMul(x, w));
  const Output loss = Mean(Square(y - x));
  const Operation train = Minimize(loss, GradientDescent{.learning_rate = 0.1});
  const auto gpu = OwnGpu();
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.devices = {gpu.get()}}));
  ASSERT_OK_AND_ASSIGN(const Plan step,
                       session.Compile({.feeds = {x}, .fetches = {loss, y}, .targets = {train}}));
  const Tensor batch = Random<float>({16, 9});
  constexpr int kSteps = 50;
  for (int i = 0; i < 10; ++i) ASSERT_THAT(step.Run({batch}), IsOk());
  const vulkan::Stream::Counts before = gpu->stream().counts();
  for (int i = 0; i < kSteps; ++i) ASSERT_THAT(step.Run({batch}), IsOk());
  EXPECT_EQ(gpu->stream().counts().submissions - before.submissions, kSteps);
  EXPECT_EQ(gpu->stream().counts().recordings, before.recordings);
}

TEST(GpuDevice, TooLittleMemoryIsAnErrorThatPasses) {
  vulkan::PhysicalGpu small = FirstGpu();
  small.memory_bytes = 1 << 20;
  const auto gpu = OwnGpu(small);
  const GraphBuilder graph;
  const Output size = Placeholder(graph, DType::kInt32, {1});
  const Output sum = Sum(graph.Named("ones").AddOp("Fill", {size, Tensor::Scalar(1.0F)}).output());
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.devices = {gpu.get()}}));
  EXPECT_THAT(session.Run({{size, IntVector({1'000'000})}}, {sum}),
              StatusIs(absl::StatusCode::kResourceExhausted,
                       AllOf(HasSubstr("'ones'"), HasSubstr("not enough memory on gpu:0"))));
  EXPECT_THAT(session.Run({{size, IntVector({1000})}}, {sum}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {1000}))));
}

TEST(GpuDevice, ALostDeviceFailsEachRun) {
  vulkan::PhysicalGpu failing = FirstGpu();
  failing.api.QueueSubmit = [](VkQueue, uint32_t, const VkSubmitInfo*, VkFence) {
    return VK_ERROR_DEVICE_LOST;
  };
  const auto gpu = OwnGpu(failing);
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {});
  const Output y = Exp(x);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.devices = {gpu.get()}}));
  const auto is_lost =
      StatusIs(absl::StatusCode::kUnavailable, HasSubstr("gpu:0: the device was lost"));
  EXPECT_THAT(session.Run({{x, Tensor::Scalar(1.0F)}}, {y}), is_lost);
  EXPECT_THAT(session.Run({{x, Tensor::Scalar(1.0F)}}, {}, {y}), is_lost);
}

TEST(GpuDevice, AGpuThatIsNotThereIsAnErrorThatSaysWhy) {
  EXPECT_THAT(vulkan::ChooseGpus("no such card", 1),
              FailsWith("does not match SLUICE_GPU, which is 'no such card'"));
  EXPECT_THAT(Session::Create(GraphBuilder(), {.gpu_devices = 64}), FailsWith("is asked for, but"));
  ASSERT_OK_AND_ASSIGN(const auto unnamed, vulkan::ChooseGpus("", 0));
  EXPECT_EQ(std::ranges::count(unnamed, VK_PHYSICAL_DEVICE_TYPE_CPU, &vulkan::PhysicalGpu::type),
            0);
}

TEST(GpuDevice, ReadsAListOfCounts) {
  SessionOptions options;
  ASSERT_THAT(ParseDeviceCounts("GPU:2, cpu:3", options), IsOk());
  EXPECT_EQ(std::pair(options.cpu_devices, options.gpu_devices), std::pair(3, 2));
  ASSERT_THAT(ParseDeviceCounts("gpu:1", options), IsOk());
  EXPECT_EQ(std::pair(options.cpu_devices, options.gpu_devices), std::pair(1, 1));
  EXPECT_THAT(ParseDeviceCounts("gpu:0", options), FailsWith("N is how many"));
  EXPECT_THAT(ParseDeviceCounts("gpu:1,gpu:2", options), FailsWith("gpu twice"));
}

TEST(GpuDevice, AVariableStaysOffItIfALaterRunCouldNotUpdateIt) {
  const GraphBuilder graph;
  const Output v = Variable(graph.Named("v"), Zeros(graph, {3}));
  const Operation update =
      graph.Named("update").AddOp("ScatterNdAdd", {v, Ints({1, 1}, {2}), Floats({1}, {5})});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.gpu_devices = 1}));
  ASSERT_THAT(session.Run({}, {}, {update}), IsOk());
  EXPECT_THAT(session.ValueOf(v), Gives(Floats({3}, {0, 0, 5})));

  ASSERT_OK_AND_ASSIGN(const PlacedGraph placed,
                       PlacedGraph::Of(*graph.Build(), {.fetches = {v}}, {{.gpu_devices = 1}}));
  EXPECT_THAT(placed.Explain(v)->reason,
              AllOf(HasSubstr("gpu:0 has no ScatterNdAdd"), HasSubstr("'update'")));
}

TEST(GpuDevice, ALoopHasItsConstantsInEachTurn) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {});
  const std::vector<Output> results = While(
      {Const(graph, Int(0)), x}, [](const std::vector<Output>& own) { return Less(own[0], 5); },
      [](const std::vector<Output>& own) { return std::vector{own[0] + 1, (own[1] * 2) + 1}; });
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.gpu_devices = 1}));
  EXPECT_THAT(session.Run({{x, Tensor::Scalar(1.0F)}}, {results[1]}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {63}))));
}

TEST(GpuDevice, ManyThreadsRunOnePlan) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {});
  const Output total = ResourceVariable(graph, Zeros(graph, {}));
  const Operation add = AssignAdd(total, x);
  const Output y = x * 2;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.gpu_devices = 1}));
  {
    std::vector<std::jthread> threads;
    for (const float own : {1.0F, 2.0F, 3.0F, 4.0F}) {
      threads.emplace_back([&, own] {
        for (int i = 0; i < 50; ++i) {
          EXPECT_THAT(session.Run({{x, Tensor::Scalar(own)}}, {y}, {add}),
                      IsOkAndHolds(ElementsAre(TensorEq<float>({}, {2 * own}))));
        }
      });
    }
  }
  EXPECT_THAT(session.ValueOf(total), Gives(Tensor::Scalar(500.0F)));
}

}  // namespace
}  // namespace sluice::testing
