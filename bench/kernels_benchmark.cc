// The speed of the heavy kernels on one core, on the shapes of well-known models.
//
// Products report GFLOP/s, counted as the plain sums would take them, and that as a share of the
// core's peak, which is measured beside each. Kernels that only stream report the bytes of their
// first input.

#include <array>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <benchmark/benchmark.h>

#include "sluice/kernel.h"
#include "sluice/ops.h"
#include "sluice/session.h"

namespace {

using sluice::Attrs;
using sluice::Dim;
using sluice::Shape;
using sluice::Tensor;
using List = std::vector<int64_t>;

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Independent chains of multiply-adds that never leave the registers. Returns how many operations.
template <typename Vector>
[[gnu::always_inline]] inline double MultiplyAndAdd() {
  constexpr int kSteps = 1 << 20;
  float seed = 0.5;
  benchmark::DoNotOptimize(seed);
  const Vector factor = seed + Vector{};
  std::array<Vector, 12> chains{};
  for (Vector& chain : chains) chain += seed++;
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = (chain * factor) + factor;
  }
  benchmark::DoNotOptimize(chains);
  return 2.0 * kSteps * sizeof(chains) / sizeof(float);
}

using Floats4 [[gnu::vector_size(16)]] = float;
double MultiplyAndAddBaseline() { return MultiplyAndAdd<Floats4>(); }
#ifdef __x86_64__
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;
[[gnu::target("avx2,fma")]] double MultiplyAndAddAvx2() { return MultiplyAndAdd<Floats8>(); }
[[gnu::target("avx512f")]] double MultiplyAndAddAvx512() { return MultiplyAndAdd<Floats16>(); }
#endif

double PeakFlops() {
  double (*run)() = MultiplyAndAddBaseline;
#ifdef __x86_64__
  if (sluice::ActiveInstructionSet() == sluice::InstructionSet::kAvx2) run = MultiplyAndAddAvx2;
  if (sluice::ActiveInstructionSet() == sluice::InstructionSet::kAvx512) run = MultiplyAndAddAvx512;
#endif
  double best = 0;
  for (int trial = 0; trial < 5; ++trial) {
    const double start = CpuSeconds();
    const double operations = run();
    best = std::max(best, operations / (CpuSeconds() - start));
  }
  return best;
}

struct Input {
  Shape shape;
  bool is_constant = false;
  Tensor value = {};  // Random floats if it has none.
};

Input Weights(const Shape& shape) { return {.shape = shape, .is_constant = true}; }
Input Integers(const sluice::Dims& values) {
  const Tensor vector = Tensor::Vector<int64_t>(values).Cast(sluice::DType::kInt32).value();
  return {.shape = vector.shape(), .is_constant = true, .value = vector};
}

struct Workload {
  std::string op;
  std::vector<Input> inputs;
  Attrs attrs = {};
  double multiplications = 0;
};

Tensor RandomFloats(const Shape& shape) {
  std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> values(shape.num_elements());
  for (float& value : values) value = uniform(random);
  return Tensor::Of<float>(shape, values);
}

absl::Status Time(benchmark::State& state, const Workload& workload) {
  const sluice::GraphBuilder graph;
  sluice::RunSpec spec;
  std::vector<sluice::Operand> operands;
  std::vector<Tensor> feeds;
  for (const Input& input : workload.inputs) {
    const Tensor value = input.value.has_value() ? input.value : RandomFloats(input.shape);
    if (input.is_constant) {
      operands.emplace_back(value);
      continue;
    }
    const sluice::Output placeholder = Placeholder(graph, value.dtype(), value.shape());
    operands.emplace_back(placeholder);
    spec.feeds.emplace_back(placeholder);
    feeds.push_back(value);
  }
  spec.fetches = {graph.AddOp(workload.op, operands, workload.attrs).output()};
  SLUICE_ASSIGN_OR_RETURN(const auto session, sluice::Session::Create(graph, {.threads = 1}));
  SLUICE_ASSIGN_OR_RETURN(const sluice::Plan plan, session.Compile(spec));
  SLUICE_RETURN_IF_ERROR(plan.Run(feeds));

  const double start = CpuSeconds();
  while (state.KeepRunning()) SLUICE_RETURN_IF_ERROR(plan.Run(feeds));
  const double runs_per_second = static_cast<double>(state.iterations()) / (CpuSeconds() - start);
  if (workload.multiplications == 0) {
    state.counters["GB/s"] = static_cast<double>(feeds.front().byte_size()) * runs_per_second / 1e9;
    return absl::OkStatus();
  }
  const double flops = 2 * workload.multiplications * runs_per_second;
  state.counters["GFLOP/s"] = flops / 1e9;
  state.counters["%peak"] = 100 * flops / PeakFlops();
  return absl::OkStatus();
}

void Add(const std::string& detail, const Workload& workload) {
  const auto run = [workload](benchmark::State& state) {
    const absl::Status status = Time(state, workload);
    if (!status.ok()) state.SkipWithError(status.ToString().c_str());
  };
  benchmark::RegisterBenchmark(absl::StrCat(workload.op, "/", detail).c_str(), run)
      ->Unit(benchmark::kMicrosecond);
}

void AddProducts() {
  for (const auto& [m, k, n] : std::vector<std::array<Dim, 3>>{{1, 784, 256},
                                                               {1, 2048, 1000},
                                                               {32, 128, 512},
                                                               {128, 128, 64},
                                                               {128, 768, 3072},
                                                               {1024, 3072, 768},
                                                               {1024, 1024, 1024}}) {
    const std::string size = absl::StrCat(m, "x", k, "x", n);
    const auto count = static_cast<double>(m * k * n);
    Add(size, {"_BiasedMatMul",
               {{{m, k}}, Weights({k, n}), Weights({n})},
               {{"activation", "Relu"}},
               count});
    Add(size, {"MatMul", {{{m, k}}, {{k, n}}}, {}, count});
    Add(size + "/transpose_a", {"MatMul", {{{k, m}}, {{k, n}}}, {{"transpose_a", true}}, count});
    Add(size + "/transpose_b", {"MatMul", {{{m, k}}, {{n, k}}}, {{"transpose_b", true}}, count});
  }
  Add("12x128x64x128", {"BatchMatMulV2",
                        {{{12, 128, 64}}, {{12, 128, 64}}},
                        {{"adj_y", true}},
                        12 * 128 * 64 * 128});
}

struct Layer {
  Dim batch;
  Dim side;
  Dim ins;
  Dim window;
  Dim stride;
  Dim outs;  // 0 for a depthwise layer.
};

void AddLayer(const Layer& layer, bool is_trained) {
  const bool is_depthwise = layer.outs == 0;
  const std::string op = is_depthwise ? "DepthwiseConv2dNative" : "Conv2D";
  const Dim side = layer.side / layer.stride;
  const Shape x = {layer.batch, layer.side, layer.side, layer.ins};
  const Shape w = {layer.window, layer.window, layer.ins, is_depthwise ? 1 : layer.outs};
  const Shape y = {layer.batch, side, side, is_depthwise ? layer.ins : layer.outs};
  const auto count = static_cast<double>(layer.batch * side * side * w.num_elements());
  const std::string name = absl::StrCat(x.ToString(), w.ToString(), "/", layer.stride);
  Attrs attrs = {{"strides", List{1, layer.stride, layer.stride, 1}}, {"padding", "SAME"}};
  if (is_trained) {
    Add(name, {op, {{x}, {w}}, attrs, count});
    Add(name, {op + "BackpropInput", {Integers(x.dims()), {w}, {y}}, attrs, count});
    Add(name, {op + "BackpropFilter", {{x}, Integers(w.dims()), {y}}, attrs, count});
    return;
  }
  attrs.Set("activation", "Relu");
  Add(name, {"_Biased" + op, {{x}, Weights(w), Weights({y.dim(3)})}, attrs, count});
}

void AddConvolutions() {
  const std::vector<Layer> resnet = {{1, 224, 3, 7, 2, 64},   {1, 56, 64, 3, 1, 64},
                                     {1, 56, 64, 1, 1, 256},  {1, 28, 128, 3, 1, 128},
                                     {1, 14, 256, 3, 1, 256}, {1, 14, 1024, 1, 1, 256},
                                     {1, 7, 512, 3, 1, 512},  {8, 14, 256, 3, 1, 256}};
  const std::vector<Layer> mobilenet = {
      {1, 224, 3, 3, 2, 32},  {1, 112, 32, 3, 1, 0}, {1, 112, 32, 1, 1, 16}, {1, 112, 16, 1, 1, 96},
      {1, 112, 96, 3, 2, 0},  {1, 56, 144, 3, 1, 0}, {1, 56, 144, 1, 1, 24}, {1, 14, 384, 3, 1, 0},
      {1, 14, 96, 1, 1, 576}, {1, 7, 960, 3, 1, 0}};
  const std::vector<Layer> trained = {{32, 32, 3, 3, 1, 32},
                                      {32, 16, 32, 3, 1, 64},
                                      {32, 16, 64, 3, 2, 64},
                                      {1, 28, 128, 3, 1, 128},
                                      {8, 28, 96, 3, 1, 0}};
  for (const Layer& layer : resnet) AddLayer(layer, /*is_trained=*/false);
  for (const Layer& layer : mobilenet) AddLayer(layer, /*is_trained=*/false);
  for (const Layer& layer : trained) AddLayer(layer, /*is_trained=*/true);
}

void AddStreams() {
  const Shape images = {1, 112, 112, 64};
  const Shape pooled = {1, 56, 56, 64};
  const Attrs pool = {
      {"ksize", List{1, 3, 3, 1}}, {"strides", List{1, 2, 2, 1}}, {"padding", "SAME"}};
  Add("for_scale", {"Neg", {{images}}});
  for (const char* op : {"Exp", "Sigmoid", "Tanh", "Erf"}) Add("1536x128", {op, {{{1536, 128}}}});
  Add("3x3", {"MaxPool", {{images}}, pool});
  Add("3x3", {"MaxPoolGrad", {{images}, {pooled}, {pooled}}, pool});
  Add("3x3", {"AvgPool", {{images}}, pool});
  Add("training", {"FusedBatchNormV3", {{images}, {{64}}, {{64}}, {{64}}, {{64}}}});
  Add("1536x128", {"Softmax", {{{1536, 128}}}});
  Add("rows_of_128", {"Mean", {{{1536, 128}}, Integers({1})}});
  Add("rows_of_768", {"Mean", {{{256, 768}}, Integers({1})}});
  Add("columns_of_64", {"Sum", {{images}, Integers({0, 1, 2})}});
  Add("to_nchw", {"Transpose", {{images}, Integers({0, 3, 1, 2})}});
  Add("heads", {"Transpose", {{{1, 128, 12, 64}}, Integers({0, 2, 1, 3})}});
  Add("1024x1024", {"Transpose", {{{1024, 1024}}, Integers({1, 0})}});
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  AddProducts();
  AddConvolutions();
  AddStreams();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
