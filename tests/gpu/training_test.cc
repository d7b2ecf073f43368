// Whole models on a CPU and a GPU together.
#include <numeric>

#include <nlohmann/json.hpp>

#include "sluice/timing.h"
#include "tests/gpu/cases.h"

namespace sluice::testing {
namespace {

struct Model {
  GraphBuilder graph;
  std::vector<Name> feeds;
  Output loss;
  Operation train;
};

// word2vec_basic, in small.
Model WordModel(const char* device_of_tables) {
  constexpr int kWords = 500;
  Model model;
  const GraphBuilder& graph = model.graph;
  const Output inputs = Placeholder(graph, DType::kInt32, {32});
  const Output labels = Placeholder(graph, DType::kInt32, {32, 1});
  const auto table = [&](const char* name, const Output& start) {
    const auto there = graph.DeviceScope(device_of_tables);
    return Variable(graph.Named(name), start);
  };
  const Output embeddings =
      table("embeddings", RandomUniform(graph, {kWords, 16}, {.min = -1, .max = 1, .seed = 1}));
  const Output weights =
      table("weights", TruncatedNormal(graph, {kWords, 16}, {.stddev = 0.25, .seed = 2}));
  const Output biases = table("biases", Zeros(graph, {kWords}));
  model.loss = Mean(NceLoss({.weights = weights,
                             .biases = biases,
                             .labels = labels,
                             .inputs = EmbeddingLookup(embeddings, inputs),
                             .sampler = {.num_sampled = 8, .num_classes = kWords, .seed = 3}}));
  model.train = Minimize(model.loss, GradientDescent{.learning_rate = 0.5});
  model.feeds = {inputs, labels};
  return model;
}

Model ImageModel() {
  Model model;
  const GraphBuilder& graph = model.graph;
  const Output images = Placeholder(graph, DType::kFloat, {8, 12, 12, 3});
  const Output labels = Placeholder(graph, DType::kInt32, {8});
  const auto weights = [&](const Dims& dims, int64_t seed) {
    return ReadVariable(
        ResourceVariable(graph, TruncatedNormal(graph, dims, {.stddev = 0.1, .seed = seed})));
  };
  const auto layer = [&](const Output& x, Dim channels) {
    const Output filter = weights({3, 3, x.shape().dim(3), channels}, channels);
    const Output y =
        AddOp("Conv2D", {x, filter}, {{"strides", Sizes{1, 1, 1, 1}}, {"padding", "SAME"}})
            .output();
    const Sizes halves = {1, 2, 2, 1};
    return AddOp("MaxPool", {Relu(y + weights({channels}, 1))},
                 {{"ksize", halves}, {"strides", halves}, {"padding", "VALID"}})
        .output();
  };
  const Output features = Reshape(layer(layer(images, 8), 16), {8, 144});
  model.loss = Mean(SparseSoftmaxCrossEntropy(MatMul(features, weights({144, 4}, 2)), labels));
  model.train = Minimize(model.loss, Adam{.learning_rate = 0.01, .clip = {.global_norm = 1}});
  model.feeds = {images, labels};
  return model;
}

struct Training {
  Training(const Model& model, int gpus)
      : session(Session::Create(model.graph, {.gpu_devices = gpus}).value()),
        step(session.Compile({model.feeds, {model.loss}, {model.train}}).value()) {}

  Tensor Losses(absl::Span<const Tensor> batch, int steps) const {
    std::vector<float> losses(steps);
    std::ranges::generate(losses, [&] { return step.Run(batch).value()[0].scalar<float>(); });
    return Tensor::Vector<float>(losses);
  }

  // The events of a step's trace.
  nlohmann::json Trace(absl::Span<const Tensor> batch) const {
    Tracer tracer;
    EXPECT_THAT(tracer.Run(step, batch), IsOk());
    return nlohmann::json::parse(tracer.Print(Tracer::Report::kJson).value())["traceEvents"];
  }

  Session session;
  Plan step;
};

std::vector<int64_t> BytesThatCross(const nlohmann::json& events) {
  std::vector<int64_t> sizes;
  for (const nlohmann::json& event : events) {
    if (event["ph"] != "X" || event["args"]["op"] != "_Recv") continue;
    for (const int64_t bytes : event["args"]["output_bytes"]) sizes.push_back(bytes);
  }
  return sizes;
}

std::vector<Tensor> WordBatch() {
  return {Random<int32_t>({32}, 0, 20), Random<int32_t>({32, 1}, 0, 20)};
}
std::vector<Tensor> ImageBatch() {
  return {Random<float>({8, 12, 12, 3}), Random<int32_t>({8}, 0, 4)};
}

void ExpectToLearnAsOnTheCpu(const Model& model, const Training& on_gpu,
                             absl::Span<const Tensor> batch, int steps = 60) {
  const Tensor expected = Training(model, /*gpus=*/0).Losses(batch, steps);
  EXPECT_THAT(on_gpu.Losses(batch, steps), TensorNear(expected, {.relative = 1e-3}));
  // The sampled classes make a single loss noisy.
  const absl::Span<const float> losses = expected.values<float>();
  EXPECT_LT(std::reduce(losses.end() - 10, losses.end()),
            0.8 * std::reduce(losses.begin(), losses.begin() + 10));
}

TEST(GpuTraining, Word2vecKeepsItsTablesOnTheCpuIfAsked) {
  const Model model = WordModel("/cpu:0");
  const Training on_gpu(model, /*gpus=*/1);
  EXPECT_THAT(on_gpu.step.placement(),
              AllOf(Places("embeddings", "cpu:0"), Places(model.loss, "gpu:0")));
  ExpectToLearnAsOnTheCpu(model, on_gpu, WordBatch());
}

TEST(GpuTraining, WithTheTablesOnTheGpuOnlyTheSampledCountsAndTheLossCross) {
  const Model model = WordModel("");
  const Training on_gpu(model, /*gpus=*/1);
  EXPECT_THAT(on_gpu.step.placement(), Places("embeddings", "gpu:0"));
  ExpectToLearnAsOnTheCpu(model, on_gpu, WordBatch());
  EXPECT_THAT(
      BytesThatCross(on_gpu.Trace(WordBatch())),
      ::testing::UnorderedElementsAre(32 * sizeof(float), 8 * sizeof(float), sizeof(float)));
}

TEST(GpuTraining, OfAConvolutionalNetworkOnlyTheImagesAndScalarsCross) {
  const Model model = ImageModel();
  const Training on_gpu(model, /*gpus=*/1);
  const std::vector<Tensor> batch = ImageBatch();
  ExpectToLearnAsOnTheCpu(model, on_gpu, batch, /*steps=*/24);
  constexpr size_t kScalar = sizeof(float);  // The loss, and the powers of Adam's two decays.
  EXPECT_THAT(BytesThatCross(on_gpu.Trace(batch)),
              ::testing::UnorderedElementsAre(batch[0].byte_size(), kScalar, kScalar, kScalar));
}

TEST(GpuTraining, GoesOnFromACheckpointOnTheCpuAndBack) {
  const Model model = ImageModel();
  const std::vector<Tensor> batch = ImageBatch();
  const ScratchFolder folder;
  for (const int gpus : {0, 1}) {
    const Training first(model, gpus);
    const Training second(model, 1 - gpus);
    first.Losses(batch, 3);
    ASSERT_THAT(first.session.Save(folder.path() / "model"), IsOk());
    ASSERT_THAT(second.session.Restore(folder.path() / "model"), IsOk());
    EXPECT_THAT(second.Losses(batch, 3), TensorNear(first.Losses(batch, 3), {.relative = 1e-3}));
  }
}

}  // namespace
}  // namespace sluice::testing
