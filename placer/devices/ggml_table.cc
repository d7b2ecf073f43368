#include "placer/devices/ggml_table.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "storage/blocks/format.h"

namespace sluice::internal {
namespace {

struct Translation {
  absl::string_view ggml;
  absl::string_view ours;
};

// clang-format off
constexpr auto kUnaryRows = std::to_array<Translation>({
    {"ABS", "Abs"}, {"SGN", "Sign"}, {"NEG", "Neg"}, {"STEP", "Step"}, {"TANH", "Tanh"},
    {"ELU", "Elu"}, {"RELU", "Relu"}, {"SIGMOID", "Sigmoid"}, {"EXP", "Exp"}, {"SILU", "Silu"},
    {"GELU", "Gelu"}, {"GELU_ERF", "GeluErf"}, {"GELU_QUICK", "GeluQuick"},
    {"HARDSIGMOID", "HardSigmoid"}, {"HARDSWISH", "HardSwish"}});
constexpr auto kBinaryRows = std::to_array<Translation>({
    {"ADD", "AddV2"}, {"SUB", "Sub"}, {"MUL", "Mul"}, {"DIV", "RealDiv"}});
constexpr auto kGatedRows = std::to_array<Translation>({
    {"REGLU", "relu"}, {"GEGLU", "gelu"}, {"SWIGLU", "silu"}, {"GEGLU_ERF", "gelu_erf"},
    {"GEGLU_QUICK", "gelu_quick"}});
// The further ops whose T is the row's type.
constexpr auto kOtherRows = std::to_array<Translation>({
    {"ADD", "Add BiasAdd"}, {"ADD1", "Add AddV2"}, {"DIV", "Div"}, {"SCALE", "Scale"},
    {"SILU_BACK", "SiluGrad"}, {"GET_ROWS_BACK", "UnsortedSegmentSum"}, {"CONV_2D", "Conv2D"},
    {"CONV_2D_DW", "DepthwiseConv2dNative"}, {"CONV_TRANSPOSE_1D", "Conv2DBackpropInput"},
    {"CONV_TRANSPOSE_2D", "Conv2DBackpropInput"}, {"ARGMAX", "ArgMax"}, {"REPEAT", "Tile"},
    {"REPEAT_BACK", "RepeatBack"}, {"SET", "SetRange"}, {"CONT", "Transpose"},
    {"NORM", "LayerNorm"}, {"RMS_NORM", "RmsNorm"}, {"RMS_NORM_BACK", "RmsNormGrad"},
    {"L2_NORM", "L2Norm"}, {"RMS_NORM_MUL_ADD", "RmsNormMulAdd"}, {"SSM_CONV", "SsmConv"},
    {"SSM_SCAN", "SsmScan"}});
// clang-format on

std::string Translate(absl::Span<const Translation> table, absl::string_view ggml_op) {
  const auto found = std::ranges::find(table, ggml_op, &Translation::ggml);
  return found == table.end() ? "" : std::string(found->ours);
}

// The ways in which a tensor can hold the type that the first of `keys` in the row names.
std::vector<GgmlType> TypesIn(const GgmlFields& fields, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!fields.contains(key)) continue;
    const std::optional<GgmlType> type = GgmlType::Parse(fields.at(key));
    if (!type) return {};
    if (type->format == "bf16") return {*type, {DType::kBFloat16}};
    return {*type};
  }
  return {GgmlType()};
}

void AddCopies(const GgmlFields& fields, const GgmlType& from, std::vector<NodePattern>& nodes) {
  const std::string source = DTypeName(from.dtype);
  const bool permutes = std::ranges::any_of(fields, [](const auto& field) {
    return (field.first == "permute" || field.first == "permute_src") &&
           field.second != "[0,0,0,0]";
  });
  for (const GgmlType& to :
       fields.contains("type_dst") ? TypesIn(fields, {"type_dst"}) : std::vector{from}) {
    if (from.format.empty() && to == from) {
      nodes.push_back({permutes ? "Transpose" : "Identity", {{"T", source}}});
    } else if (from.format.empty() && to.format.empty()) {
      nodes.push_back({"Cast", {{"SrcT", source}, {"DstT", DTypeName(to.dtype)}}});
    } else if (from.format.empty()) {
      nodes.push_back({"BlockQuantize", {{"T", source}, {"format", to.format}}});
    } else if (to.dtype == DType::kFloat) {
      nodes.push_back({"BlockDequantize", {{"format", from.format}}});
    }
  }
}

// False if the op is unknown.
bool AddNodes(absl::string_view op, GgmlFields fields, const GgmlType& type,
              std::vector<NodePattern>& nodes) {
  const std::string dtype = DTypeName(type.dtype);
  const std::string activation = ActivationOfRow(op);
  if (op == "CPY" || op == "DUP") {
    AddCopies(fields, type, nodes);
  } else if (op == "GET_ROWS" || op == "SET_ROWS") {
    nodes.push_back(
        {op == "GET_ROWS" ? "GetRows" : "SetRows", {{"T", dtype}, {"format", type.format}}});
    if (op == "SET_ROWS" || !type.format.empty()) return true;
    nodes.push_back({"Gather", {{"Tparams", dtype}}});
    nodes.push_back({"GatherV2", {{"Tparams", dtype}}});
  } else if (!activation.empty()) {
    nodes.push_back({fields.contains("split") ? "GluSplit" : "Glu",
                     {{"T", dtype}, {"activation", activation}}});
  } else if (op == "POOL_2D") {
    nodes.push_back({"Pool2D", {{"T", dtype}, {"mode", fields["pool_type"]}}});
  } else if (op == "IM2COL") {
    for (const GgmlType& out : TypesIn(fields, {"dst_type"})) {
      nodes.push_back({"Im2Col", {{"T", dtype}, {"out_type", DTypeName(out.dtype)}}});
    }
  } else if (op == "COUNT_EQUAL") {
    nodes.push_back({"CountEqual", {{"T", "int32"}}});
  } else {
    const std::string ours = UnaryOpOfRow(op) + BinaryOpOfRow(op) + " " + Translate(kOtherRows, op);
    for (const absl::string_view name : absl::StrSplit(ours, ' ', absl::SkipEmpty())) {
      if (type.format.empty()) nodes.push_back({std::string(name), {{"T", dtype}}});
    }
    return ours != " ";
  }
  return true;
}

}  // namespace

GgmlFields ParseGgmlFields(absl::string_view params) {
  std::vector<std::string> parts(1);
  bool is_in_list = false;
  for (const char letter : params) {
    is_in_list = letter == '[' || (is_in_list && letter != ']');
    if (letter == ',' && !is_in_list) {
      parts.emplace_back();
    } else if (!absl::ascii_isspace(letter)) {
      parts.back() += absl::ascii_tolower(letter);
    }
  }
  GgmlFields fields;
  for (const std::string& part : parts) {
    const std::pair<std::string, std::string> field = absl::StrSplit(part, absl::MaxSplits('=', 1));
    if (!part.empty()) fields.insert(field);
  }
  return fields;
}

std::optional<GgmlType> GgmlType::Parse(absl::string_view name) {
  if (name == "f32") return GgmlType{DType::kFloat};
  if (name == "f16") return GgmlType{DType::kHalf};
  if (name == "i32") return GgmlType{DType::kInt32};
  if (name == "i16") return GgmlType{DType::kInt16};
  const absl::StatusOr<BlockFormat> format = FindBlockFormat(name);
  if (!format.ok()) return std::nullopt;
  return GgmlType{DType::kUInt8, format->name};
}

std::string UnaryOpOfRow(absl::string_view ggml_op) { return Translate(kUnaryRows, ggml_op); }
std::string BinaryOpOfRow(absl::string_view ggml_op) { return Translate(kBinaryRows, ggml_op); }
std::string ActivationOfRow(absl::string_view ggml_op) { return Translate(kGatedRows, ggml_op); }

std::optional<std::vector<NodePattern>> NodesOfRow(absl::string_view ggml_op,
                                                   absl::string_view params) {
  const GgmlFields fields = ParseGgmlFields(params);
  std::vector<NodePattern> nodes;
  for (const GgmlType& type : TypesIn(fields, {"type", "type_src", "type_input"})) {
    if (!AddNodes(ggml_op, fields, type, nodes)) return std::nullopt;
  }
  // A node reads whole tensors, so what a backend says of views does not bear on it.
  if (fields.contains("v") && fields.at("v") != "0") nodes.clear();
  return nodes;
}

}  // namespace sluice::internal
