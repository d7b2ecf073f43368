#include <absl/strings/match.h>

#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

// Ftrl's last input must not be positive.
Hint FtrlHint(int num_inputs) {
  std::vector<Tensor> inputs(num_inputs);
  inputs.back() = Tensor::Scalar(-0.5F);
  return {{{"T", DType::kFloat}}, inputs};
}

void AddMapHints(HintMap& hints) {
  const Tensor map = *RunOp("TensorMapInsert", {*RunOp("EmptyTensorMap", {}), Int(1), Int(2)});
  const Attrs types = {{"key_dtype", DType::kInt32}, {"value_dtype", DType::kInt32}};
  hints["TensorMapErase"] = hints["TensorMapLookup"] = {types, {map, Int(1)}};
  hints["TensorMapStackKeys"] = {{{"key_dtype", DType::kInt32}}, {map}};
}

HintMap Hints() {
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
  const Tensor rows = Random<float>({3, 30});
  const Tensor blocks_of_rows = Random<uint8_t>({2, 34}, 0, 60);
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
      {"BlockMatMul", {{{"format", "q8_0"}}, {rows, blocks_of_rows}}},
      {"_BiasedBlockMatMul",
       {{{"format", "q8_0"}, {"num_addends", 0}}, {rows, blocks_of_rows, Random<float>({2})}}},
      {"_Attention",
       {{{"head_axes", std::vector<int64_t>{1, 2, 1, 2}}, {"num_biases", 0}, {"num_masks", 0}},
        {state, state, state}}},
      {"_SeparableConv2D",
       {{{"strides", std::vector<int64_t>(4, 1)},
         {"padding", "SAME"},
         {"num_expansion_weights", 0},
         {"num_addends", 0}},
        {images, Random<float>({3, 3, 3, 1}), Random<float>({3}), Random<float>({1, 1, 3, 2}),
         Random<float>({2})}}},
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

// An array keeps what is written to it, so each search gets a new one, of two pairs.
Hint ArrayHint(const internal::OpDef& op) {
  const internal::ArgDef& handle = op.inputs.front();
  const char* maker = handle.is_reference ? "TensorArray" : "TensorArrayV2";
  if (handle.dtype == DType::kResource) maker = "TensorArrayV3";
  const Hint pairs = {{{"dtype", DType::kFloat}, {"element_shape", PartialShape{2}}}, {Int(2)}};
  std::map<std::string, Tensor> inputs = {
      {"handle", NodeSearch(1).Find(*GlobalOps().Find(maker), pairs, 1).value().outputs.front()},
      {"index", Int(0)},
      {"indices", IntVector({1, 0})},
      {"lengths", Tensor::Vector<int64_t>({2, 2})},
      {"value", Random<float>({2})},
      {"rows", Random<float>(absl::StrContains(op.name, "Split") ? Shape{4} : Shape{2, 2})}};
  Hint hint;
  for (const internal::ArgDef& arg : op.inputs) hint.inputs.push_back(inputs[arg.name]);
  for (const internal::AttrDef& attr : op.attrs) {
    if (attr.kind == internal::AttrKind::kType) hint.attrs.Set(attr.name, DType::kFloat);
  }
  return hint;
}

}  // namespace

Hint HintFor(const std::string& op) {
  if (const internal::OpDef& def = *GlobalOps().Find(op);
      op.starts_with("TensorArray") && def.inputs.front().name == "handle") {
    return ArrayHint(def);
  }
  static const HintMap hints = [] {
    HintMap all = Hints();
    for (const auto add : {AddGeneratorHints, AddImageHints, AddMapHints, AddRaggedHints,
                           AddRecordHints, AddRecurrentHints, AddSparseHints}) {
      add(all);
    }
    return all;
  }();
  return hints.contains(op) ? hints.at(op) : Hint();
}

// Those that make handles go first, since others take them; and Push before Pop, Write before Read.
std::vector<const internal::OpDef*> SearchableOps() {
  std::vector<const internal::OpDef*> ops;
  for (const std::string& name : GlobalOps().names()) {
    // A Placeholder has no kernel that runs, and the search has nothing stored for these others.
    if (name == "GenerateVocabRemapping" || name == "LoadAndRemapMatrix" ||
        name == "TakeManySparseFromTensorsMap") {
      continue;
    }
    // tests/pipelines has those that need functions, files or a run to wait in.
    if (GlobalOps().Find(name)->traits.data != internal::DataRole::kNone) continue;
    if (name != "Placeholder") ops.push_back(GlobalOps().Find(name));
  }
  std::ranges::reverse(ops);
  std::ranges::stable_partition(ops, [](const internal::OpDef* op) {
    return std::ranges::none_of(op->inputs, [](const internal::ArgDef& arg) {
      return arg.name.ends_with("handle") || arg.dtype == DType::kVariant;
    });
  });
  return ops;
}

}  // namespace sluice::testing
