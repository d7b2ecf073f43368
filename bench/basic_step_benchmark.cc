// The time of one training step of word2vec's basic recipe, by vocabulary and threads, and on a GPU
// if there is one.

#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include <benchmark/benchmark.h>

#include "sluice/session.h"
#include "word2vec/basic/model.h"

namespace {

using sluice::Tensor;
using sluice::word2vec::kBasicBatchSize;

constexpr int kSteps = 3000;
constexpr int kWarmUpSteps = 200;

// Ids that follow Zipf's law, as those of a text do.
Tensor RandomIds(const sluice::Shape& shape, int64_t num_words, std::mt19937& random) {
  std::uniform_real_distribution<double> exponent;
  std::vector<int32_t> ids(shape.num_elements());
  for (int32_t& id : ids) id = static_cast<int32_t>(std::pow(num_words, exponent(random))) - 1;
  return Tensor::Of<int32_t>(shape, ids);
}

absl::Status TimeSteps(benchmark::State& state, int64_t num_words,
                       const sluice::SessionOptions& options) {
  const sluice::GraphBuilder graph;
  const sluice::word2vec::BasicModel model = sluice::word2vec::AddBasicModel(graph, num_words, {});
  SLUICE_ASSIGN_OR_RETURN(const auto session, sluice::Session::Create(graph, options));
  SLUICE_ASSIGN_OR_RETURN(const sluice::Plan plan,
                          session.Compile({.feeds = {model.inputs, model.labels},
                                           .fetches = {model.loss},
                                           .targets = {model.train}}));
  std::mt19937 random(1);
  std::vector<std::vector<Tensor>> batches(kWarmUpSteps + kSteps);
  for (std::vector<Tensor>& batch : batches) {
    batch = {RandomIds({kBasicBatchSize}, num_words, random),
             RandomIds({kBasicBatchSize, 1}, num_words, random)};
  }

  int step = 0;
  while (step < kWarmUpSteps) SLUICE_RETURN_IF_ERROR(plan.Run(batches[step++]));
  while (state.KeepRunning()) SLUICE_RETURN_IF_ERROR(plan.Run(batches[step++]));
  return absl::OkStatus();
}

void BasicStep(benchmark::State& state) {
  const absl::Status status = TimeSteps(state, state.range(0),
                                        {.threads = static_cast<int>(state.range(1)),
                                         .gpu_devices = static_cast<int>(state.range(2))});
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
}

BENCHMARK(BasicStep)
    ->ArgNames({"words", "threads", "gpus"})
    ->ArgsProduct({{50'000, 5'000'000}, {1, 2}, {0}})
    ->Apply([](auto* more) {
      if (sluice::UsableGpus() > 0) more->Args({50'000, 1, 1});
    }) -> Iterations(kSteps) -> UseRealTime() -> Unit(benchmark::kMicrosecond);

}  // namespace
