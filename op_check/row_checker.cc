#include "op_check/row_checker.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "op_check/plain_blocks.h"
#include "op_check/reference.h"

namespace sluice::internal {
namespace {

// Primes, so that no stride of a tensor meets the same values again.
constexpr size_t kNormalsKept = 16381;
constexpr size_t kBlocksKept = 61;

// Random bytes reach every code, but most scales that they spell are absurd.
std::vector<uint8_t> PlausibleBlocks(const BlockFormat& format) {
  std::mt19937 random;
  std::vector<uint8_t> blocks;
  std::vector<uint8_t> block(format.bytes);
  while (blocks.size() < kBlocksKept * format.bytes) {
    std::ranges::generate(block, [&] { return random(); });
    const std::vector<float> values = DecodePlainly(format, block);
    if (std::ranges::all_of(values, [](float x) { return std::abs(x) < 1000; })) {
      blocks.insert(blocks.end(), block.begin(), block.end());
    }
  }
  return blocks;
}

void AppendShape(const Output& x, std::string& shapes) {
  absl::StrAppend(
      &shapes, shapes.empty() ? "" : " ",
      absl::StrReplaceAll(DTypeName(x.dtype()), {{"float", "f"}, {"uint", "u"}, {"int", "i"}}),
      x.shape().ToString());
}

absl::StatusOr<double> QuickestSeconds(const Plan& plan, absl::Span<const Tensor> feeds) {
  constexpr int kLeastRuns = 5;
  constexpr int kMostRuns = 25;
  constexpr double kEnoughSeconds = 0.05;
  double quickest = INFINITY;
  double total = 0;
  for (int run = 0; run < kLeastRuns || (run < kMostRuns && total < kEnoughSeconds); ++run) {
    const auto start = std::chrono::steady_clock::now();
    SLUICE_RETURN_IF_ERROR(plan.Run(feeds));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    quickest = std::min(quickest, taken.count());
    total += taken.count();
  }
  return quickest;
}

}  // namespace

absl::StatusOr<Tensor> RowChecker::DrawNormals(const Shape& shape) {
  if (normals_.empty()) {
    std::mt19937 random;
    std::normal_distribution<float> normal;
    std::generate_n(std::back_inserter(normals_), kNormalsKept, [&] { return normal(random); });
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(DType::kFloat, shape));
  size_t at = random_() % kNormalsKept;
  for (float& value : x.mutable_values<float>()) {
    value = normals_[at];
    at = at + 1 < kNormalsKept ? at + 1 : 0;
  }
  return x;
}

absl::StatusOr<Tensor> RowChecker::DrawBlocks(const Shape& shape, const std::string& format_name) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(format_name));
  if (EncodePlainly(format, {})) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor values,
                            DrawNormals({format.ValuesIn(shape.num_elements())}));
    return Tensor::Of<uint8_t>(shape, *EncodePlainly(format, values.values<float>()));
  }
  std::vector<uint8_t>& kept = blocks_by_format_[format_name];
  if (kept.empty()) kept = PlausibleBlocks(format);
  SLUICE_ASSIGN_OR_RETURN(Tensor x, Tensor::Allocate(DType::kUInt8, shape));
  for (int64_t at = 0; at < x.size(); at += format.bytes) {
    std::copy_n(&kept[random_() % kBlocksKept * format.bytes], format.bytes,
                &x.mutable_values<uint8_t>()[at]);
  }
  return x;
}

absl::StatusOr<Tensor> RowChecker::Draw(const RowGraph::Input& input) {
  using enum RowGraph::Values;
  const Shape shape = *input.placeholder.shape().known();
  const DType dtype = input.placeholder.dtype();
  if (!input.format.empty()) return DrawBlocks(shape, input.format);
  if (input.values == kIndices || input.values == kDistinctIndices) {
    std::vector<int64_t> indices;
    std::vector<int64_t> unused(input.values == kIndices ? 0 : input.limit);
    std::iota(unused.begin(), unused.end(), 0);
    for (int64_t i = 0; i < shape.num_elements(); ++i) {
      const int64_t taken = unused.empty() ? 0 : i % shape.dim(-1);
      const int64_t pick = taken + static_cast<int64_t>(random_() % (input.limit - taken));
      if (!unused.empty()) std::swap(unused[taken], unused[pick]);
      indices.push_back(unused.empty() ? pick : unused[taken]);
    }
    return Tensor::Of<int64_t>(shape, indices).Cast(dtype);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor x, DrawNormals(shape));
  const float scale = IsInteger(dtype) ? 100 : 1;
  for (float& value : x.mutable_values<float>()) {
    if (input.values != kNormal)
      value = (std::abs(value) + 0.25F) * (input.values == kPositive ? 1 : -1);
    value *= scale;
  }
  return x.Cast(dtype);
}

absl::StatusOr<RowChecker::Result> RowChecker::Check(absl::string_view ggml_op,
                                                     absl::string_view params) {
  SLUICE_ASSIGN_OR_RETURN(const RowGraph row, RowGraph::Of(ggml_op, params));
  random_.seed();
  Result result;
  RunSpec spec = {.fetches = {row.outputs.begin(), row.outputs.end()}};
  std::vector<Tensor> feeds;
  std::map<std::string, Tensor> feeds_by_name;
  for (const RowGraph::Input& input : row.inputs) {
    SLUICE_ASSIGN_OR_RETURN(feeds.emplace_back(), Draw(input));
    feeds_by_name[input.placeholder.operation().name()] = feeds.back();
    spec.feeds.emplace_back(input.placeholder);
    AppendShape(input.placeholder, result.inputs);
  }
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(row.graph, options_));
  SLUICE_ASSIGN_OR_RETURN(const Plan plan, session.Compile(spec));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> actual, plan.Run(feeds));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Expected> expected,
                          EvaluatePlainly(row.outputs.front().operation(), feeds_by_name));
  for (size_t i = 0; i < actual.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(CheckAgreement(actual[i], expected[i]));
    AppendShape(row.outputs[i], result.outputs);
  }
  if (is_timed_) {
    SLUICE_ASSIGN_OR_RETURN(result.seconds, QuickestSeconds(plan, feeds));
  }
  return result;
}

}  // namespace sluice::internal
