// Whatever a shape function is told of its inputs, it must admit what the kernel returns.
#include <map>
#include <random>

#include "core/graph/shape_inference.h"
#include "core/tensor/resource.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

constexpr int kCallsPerOp = 4;
constexpr int kViewsPerCall = 12;

PartialShape ShapeSeenOf(const Tensor& tensor) {
  const internal::Resource* resource = internal::ResourceOf(tensor);
  return resource != nullptr ? resource->shape() : tensor.shape();
}

// Hides the value, some of the sizes, or the rank.
internal::TensorFacts PartlyKnown(const Tensor& tensor, std::mt19937& random) {
  const auto hidden = random() % 6;
  Dims dims = ShapeSeenOf(tensor).dims();
  for (Dim& size : dims) size = hidden > 2 && random() % 2 == 0 ? kUnknownDim : size;
  return {.shape = hidden == 5 ? PartialShape::Unknown() : PartialShape(dims),
          .value = hidden < 2 ? tensor : Tensor()};
}

void ExpectShapesAdmit(const Call& call, std::mt19937& random) {
  std::vector<internal::TensorFacts> inputs;
  std::string told = call.node.op->name;
  for (const Tensor& input : call.inputs) {
    inputs.push_back(PartlyKnown(input, random));
    absl::StrAppendFormat(&told, " %s as %s", ShapeSeenOf(input), inputs.back().shape);
  }
  std::vector<internal::TensorFacts> inferred(call.outputs.size());
  ASSERT_THAT(InferShapes(call.node, absl::MakeSpan(inputs), absl::MakeSpan(inferred)), IsOk())
      << told;
  for (size_t i = 0; i < inferred.size(); ++i) {
    const Tensor& output = call.outputs[i];
    if (!output.has_value()) continue;  // The branch of a Switch that was not taken.
    EXPECT_TRUE(Merge(inferred[i].shape, ShapeSeenOf(output)))
        << told << " gives " << inferred[i].shape << " for " << output.shape();
    if (inferred[i].value.has_value()) {
      EXPECT_THAT(output, TensorEq(inferred[i].value)) << told;
    }
  }
}

// Ftrl's last input must not be positive.
Hint FtrlHint(int num_inputs) {
  std::vector<Tensor> inputs(num_inputs);
  inputs.back() = Tensor::Scalar(-0.5F);
  return {{{"T", DType::kFloat}}, inputs};
}

std::map<std::string, Hint> Hints() {
  using std::string_literals::operator""s;
  const std::string wav =
      "RIFF\0\0\0\0WAVEfmt \20\0\0\0\1\0\1\0\1\0\0\0\0\0\0\0\2\0\20\0data\2\0\0\0\0\0"s;
  const Tensor images = Random<float>({4, 2, 4, 3});
  const Tensor margins = Ints({2, 2}, {0, 2, 1, 1});
  const Attrs blocks = {{"T", DType::kFloat},
                        {"Tidx", DType::kInt32},
                        {"Tpaddings", DType::kInt32},
                        {"block_size", 2}};
  const Tensor q8 = Random<uint8_t>({1, 2, 34}, 0, 60);
  const Tensor state = Random<float>({2, 2, 2, 2});
  const Tensor table = Random<float>({1, 2, 3, 4});
  const std::vector<int64_t> pair = {2, 1};
  const Attrs window = {{"T", DType::kFloat}, {"ksize", pair}, {"strides", pair}, {"pads", pair}};
  Attrs dilated = window;
  dilated.Set("dilations", pair);
  const Attrs floats = {{"T", DType::kFloat}};
  std::vector<Tensor> scan = {state, state, Random<float>({2, 2, 2}), Random<float>({2, 1}),
                              state, state, IntVector({1, 0})};
  const Hint scan_hint = {floats, scan};
  scan.insert(scan.end(), {state, state});
  return {
      {"BlockDequantize", {{{"format", "q8_0"}}, {q8}}},
      {"BlockQuantize", {{{"format", "bf16"}}}},
      {"GetRows", {{{"T", DType::kUInt8}, {"format", "q8_0"}}, {q8}}},
      {"SetRows",
       {{{"T", DType::kFloat}, {"Tindices", DType::kInt32}},
        {table, table, Ints({1, 1, 3}, {2, 0, 1})}}},
      {"Im2Col", {dilated, {table}}},
      {"Pool2D", {window, {table}}},
      {"SsmScan", scan_hint},
      {"SsmScanGrad", {floats, scan}},
      {"ApplyFtrl", FtrlHint(8)},
      {"ApplyFtrlV2", FtrlHint(9)},
      {"SparseApplyFtrl", FtrlHint(9)},
      {"SparseApplyFtrlV2", FtrlHint(10)},
      {"BatchToSpace", {blocks, {images, margins}}},
      {"SpaceToBatch", {blocks, {images, margins}}},
      {"DecodeWav", {{}, {Tensor::Scalar(wav)}}},
      {"DepthwiseConv2dNativeBackpropInput",
       {{{"T", DType::kFloat}}, {IntVector({4, 2, 4, 3}), Random<float>({1, 1, 3, 1}), images}}},
      {"DepthwiseConv2dNativeBackpropFilter",
       {{{"T", DType::kFloat}}, {images, IntVector({1, 1, 3, 1}), images}}},
      {"Einsum", {{{"equation", "...a,...->a..."}, {"N", 2}}}},
      {"Exchange", {{{"N", 1}}}},
      {"Mfcc",
       {{{"filterbank_channel_count", 4}, {"dct_coefficient_count", 2}},
        {Random<float>({2, 3, 9}, 0, 1), Int(16000)}}},
      {"_FusedElementwise",
       {{{"N", 2}, {"steps", std::vector{"Add"s}}, {"operands", std::vector<int64_t>{1, 2}}}}},
  };
}

// Those that make handles go first, since others take them; and Push before Pop, Write before Read.
std::vector<const internal::OpDef*> OpsWithShapes() {
  std::vector<const internal::OpDef*> ops;
  for (const std::string& name : GlobalOps().names()) {
    const internal::OpDef* op = GlobalOps().Find(name);
    // A Placeholder has no kernel that runs.
    if (op->shape && !op->outputs.empty() && name != "Placeholder") ops.push_back(op);
  }
  std::ranges::reverse(ops);
  std::ranges::stable_partition(ops, [](const internal::OpDef* op) {
    return std::ranges::none_of(op->inputs, [](const internal::ArgDef& arg) {
      return arg.name.ends_with("handle") || arg.dtype == DType::kVariant;
    });
  });
  return ops;
}

TEST(ShapeFunction, OfEachOpAdmitsWhatItsKernelReturns) {
  NodeSearch search(1);
  std::mt19937 random(1);
  std::map<std::string, Hint> hints = Hints();
  for (const internal::OpDef* op : OpsWithShapes()) {
    for (int i = 0; i < kCallsPerOp; ++i) {
      const absl::StatusOr<Call> call = search.Find(*op, hints[op->name], i == 0 ? 20'000 : 50);
      if (!call.ok()) {
        EXPECT_GT(i, 0) << op->name << " needs a hint: " << call.status();
        break;
      }
      for (int view = 0; view < kViewsPerCall; ++view) ExpectShapesAdmit(*call, random);
    }
  }
}

}  // namespace
}  // namespace sluice::testing
