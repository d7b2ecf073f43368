#include "op_check/row_graph.h"

#include <algorithm>
#include <map>
#include <set>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/geometry/axes.h"
#include "core/words.h"
#include "placer/devices/ggml_table.h"
#include "sluice/ops.h"
#include "sluice/status.h"
#include "storage/blocks/format.h"

namespace sluice::internal {
namespace {

using enum RowGraph::Values;
using IntList = std::vector<int64_t>;

// Of a number in a row, and of a tensor's elements. The reference takes 8 bytes for each.
constexpr int64_t kMostElements = int64_t{1} << 27;

// A row's fields. A bad one is an error of the graph, and reads as something harmless.
class RowFields {
 public:
  RowFields(absl::string_view params, GraphBuilder graph)
      : fields_(ParseGgmlFields(params)), graph_(std::move(graph)) {}

  bool Has(const std::string& key) {
    known_.insert(key);
    return fields_.contains(key);
  }

  std::string Text(const std::string& key) {
    if (Has(key)) return fields_.at(key);
    graph_.Fail(InvalidArgument("it has no field %s", key));
    return "";
  }

  int64_t Int(const std::string& key, int64_t least = 1) { return ToInt(key, Text(key), least); }
  bool Flag(const std::string& key) { return Has(key) && Int(key, 0) != 0; }

  float Float(const std::string& key) {
    float number = 0;
    if (!absl::SimpleAtof(Text(key), &number)) Refuse(key);
    return number;
  }

  GgmlType Type(const std::string& key = "type") {
    const std::optional<GgmlType> type = GgmlType::Parse(Text(key));
    if (!type) Refuse(key);
    return type.value_or(GgmlType());
  }

  // A list has the fastest axis first, and the result has it last.
  Dims Extents(const std::string& key, size_t count = 4, int64_t least = 1) {
    const std::string list = Text(key);
    Dims dims;
    for (const absl::string_view each :
         absl::StrSplit(absl::StripSuffix(absl::StripPrefix(list, "["), "]"), ',')) {
      dims.insert(dims.begin(), ToInt(key, each, least));
    }
    if (dims.size() != count) Refuse(key);
    dims.resize(count, 1);
    return dims;
  }

  // The same without the first axes, which must be 1.
  Dims LastExtents(const std::string& key, int rank) {
    const Dims dims = Extents(key);
    if (std::count(dims.begin(), dims.end() - rank, 1) != 4 - rank) Refuse(key);
    return SubDims(dims, 4 - rank);
  }

  // As Transpose takes it; empty for none. The row says where each axis goes.
  Dims Permutation(const std::string& key) {
    const Dims places = Has(key) ? Extents(key, 4, 0) : Dims(4);
    if (places == Dims(4)) return {};
    Dims sources(4);
    if (!std::ranges::is_permutation(places, Dims{0, 1, 2, 3})) {
      Refuse(key);
      return {};
    }
    for (int axis = 0; axis < 4; ++axis) sources[3 - places[axis]] = axis;
    return sources;
  }

  // For the height, then the width.
  IntList Pair(const std::string& key, int64_t least = 0) {
    return {Int(key + "1", least), Int(key + "0", least)};
  }

  void Refuse(const std::string& key) {
    graph_.Fail(InvalidArgument("%s cannot be %s here", key, Quoted(Text(key))));
  }

  void RefuseUnknown() const {
    for (const auto& [key, value] : fields_) {
      if (!known_.contains(key)) graph_.Fail(Unimplemented("the field %s is unknown", Quoted(key)));
    }
  }

 private:
  int64_t ToInt(const std::string& key, absl::string_view text, int64_t least) {
    int64_t number = 0;
    if (absl::SimpleAtoi(text, &number) && number >= least && number <= kMostElements)
      return number;
    Refuse(key);
    return least;
  }

  GgmlFields fields_;
  std::set<std::string> known_;
  GraphBuilder graph_;
};

Dims Times(Dims dims, const Dims& multiples) {
  std::ranges::transform(dims, multiples, dims.begin(), MultiplyDims);
  return dims;
}

Dims WithStoredRows(Dims dims, const GgmlType& type) {
  if (type.format.empty()) return dims;
  const BlockFormat format = FindBlockFormat(type.format).value();
  // Anything but whole blocks is left for the op to refuse.
  dims.back() = dims.back() % format.values == 0 ? format.BytesOf(dims.back()) : 1;
  return dims;
}

Attrs FormatOf(const GgmlType& type) {
  return type.format.empty() ? Attrs() : Attrs{{"format", type.format}};
}

class RowBuilder {
 public:
  RowBuilder(absl::string_view op, absl::string_view params) : op_(op), f_(params, row_.graph) {}

  absl::StatusOr<RowGraph> Build() && {
    using Method = Output (RowBuilder::*)();
    using R = RowBuilder;
    // clang-format off
    const std::map<absl::string_view, Method> methods = {
        {"ADD1", &R::AddScalar}, {"SCALE", &R::Scale}, {"SILU_BACK", &R::SiluBack},
        {"GET_ROWS", &R::GetRows}, {"GET_ROWS_BACK", &R::GetRowsBack}, {"SET_ROWS", &R::SetRows},
        {"CPY", &R::Copy}, {"DUP", &R::Duplicate}, {"CONT", &R::Duplicate}, {"SET", &R::Set},
        {"REPEAT", &R::Repeat}, {"REPEAT_BACK", &R::RepeatBack}, {"POOL_2D", &R::Pool},
        {"IM2COL", &R::Im2Col}, {"CONV_2D", &R::Convolution}, {"CONV_2D_DW", &R::Convolution},
        {"CONV_TRANSPOSE_1D", &R::TransposedConvolution},
        {"CONV_TRANSPOSE_2D", &R::TransposedConvolution}, {"ARGMAX", &R::Winners},
        {"COUNT_EQUAL", &R::CountEqual}, {"NORM", &R::Norm}, {"RMS_NORM", &R::Norm},
        {"L2_NORM", &R::Norm}, {"RMS_NORM_BACK", &R::NormBack},
        {"RMS_NORM_MUL_ADD", &R::NormMulAdd}, {"SSM_CONV", &R::SsmConv}, {"SSM_SCAN", &R::SsmScan}};
    // clang-format on
    Method method = methods.contains(op_) ? methods.at(op_) : nullptr;
    if (!UnaryOpOfRow(op_).empty()) method = &R::Unary;
    if (!BinaryOpOfRow(op_).empty()) method = &R::Binary;
    if (!ActivationOfRow(op_).empty()) method = &R::Gated;
    if (method == nullptr) return Unimplemented("the op is unknown");
    const Operation last = (this->*method)().operation();
    f_.RefuseUnknown();
    SLUICE_RETURN_IF_ERROR(row_.graph.status());
    row_.outputs = last.outputs();
    return std::move(row_);
  }

 private:
  Output Checked(Output x) const {
    const std::optional<Shape> shape = x.shape().known();
    if (!shape || !shape->is_valid() || shape->num_elements() > kMostElements) {
      row_.graph.Fail(InvalidArgument("a tensor of shape %s is too large to check", x.shape()));
    }
    return x;
  }

  Output Op(absl::string_view op, absl::Span<const Operand> inputs, Attrs attrs = {}) const {
    return Checked(row_.graph.AddOp(op, inputs, std::move(attrs)).output());
  }

  Output In(const Dims& dims, const GgmlType& type = {}, RowGraph::Values values = kNormal,
            int64_t limit = 0) {
    const Output x = Placeholder(row_.graph, type.dtype, PartialShape(WithStoredRows(dims, type)));
    if (!type.format.empty()) Op("BlockDequantize", {x}, FormatOf(type));  // Checks the rows.
    row_.inputs.push_back({x, type.format, values, limit});
    return Checked(x);
  }

  // With v=1, the leading corner of `x` that is `size` long on `axis`.
  Output View(const Output& x, int axis, Dim size) {
    Dims dims = x.shape().dims();
    if (!x.is_valid()) return x;
    dims[axis] = size;
    return View(x, dims);
  }
  Output View(const Output& x, const Dims& dims) {
    return f_.Flag("v") ? Op("Slice", {x, Dims(dims.size()), dims}) : x;
  }

  Output WideView() {
    const Dims dims = f_.Extents("ne_a");
    return View(In(Times(dims, {1, 1, 1, f_.Flag("v") ? 3 : 1}), f_.Type()), dims);
  }

  Output Convert(Output x, const GgmlType& from, const GgmlType& to) const {
    if (from == to) return x;
    if (!from.format.empty()) x = Op("BlockDequantize", {x}, FormatOf(from));
    if (to.format.empty()) return Cast(x, to.dtype);
    return Op("BlockQuantize", {IsFloating(x.dtype()) ? x : Cast(x, DType::kFloat)}, FormatOf(to));
  }

  Output Permute(const Output& x, const GgmlType& type, const Dims& permutation) const {
    if (permutation.empty()) return x;
    if (type.format.empty() || permutation.back() == 3) return Op("Transpose", {x, permutation});
    if (type.format != "bf16")
      row_.graph.Fail(InvalidArgument("blocks must stay on the last axis"));
    return Convert(Op("Transpose", {Convert(x, type, {}), permutation}), {}, type);
  }

  Output Unary() { return Op(UnaryOpOfRow(op_), {WideView()}); }

  Output Gated() {
    Attrs attrs = {{"activation", ActivationOfRow(op_)}};
    if (f_.Has("split")) return Op("GluSplit", {WideView(), WideView()}, attrs);
    attrs.Set("swapped", f_.Flag("swapped"));
    return Op("Glu", {WideView()}, attrs);
  }

  Output Binary() {
    constexpr int64_t kLongestChain = 64;
    const Dims dims = f_.Extents("ne");
    Dims multiples = f_.Extents("nr");
    Output result = In(Times(dims, multiples), f_.Type());
    for (int axis = 0; axis < 4; ++axis) multiples[axis] = dims[axis] == 1 ? 1 : multiples[axis];
    const int64_t length = f_.Has("nf") ? f_.Int("nf") : 1;
    if (length > kLongestChain) f_.Refuse("nf");
    for (int64_t i = 0; i < std::min(length, kLongestChain); ++i) {
      const Output b = In(dims, f_.Type(), op_ == "DIV" ? kPositive : kNormal);
      result = Op(BinaryOpOfRow(op_),
                  {result, multiples == Dims(4, 1) ? b : Op("Tile", {b, multiples})});
    }
    return result;
  }

  Output Whole() { return In(f_.Extents("ne"), f_.Type()); }

  Output AddScalar() { return Op("AddV2", {Whole(), In({}, f_.Type())}); }

  Output Scale() {
    return Op("Scale", {Whole()}, {{"scale", f_.Float("scale")}, {"bias", f_.Float("bias")}});
  }

  Output SiluBack() {
    f_.Has("eps");
    return Op("SiluGrad", {Whole(), Whole()});
  }

  Output GetRows() {
    const GgmlType type = f_.Type();
    const Output table = In({f_.Int("b"), f_.Int("m"), f_.Int("n")}, type);
    const Output indices = View(
        In({f_.Int("b"), f_.Int("r")}, {DType::kInt32}, kIndices, f_.Int("m")), 1, f_.Int("r") / 2);
    if (type.dtype == DType::kHalf || !type.format.empty())
      return Op("GetRows", {table, indices}, FormatOf(type));
    return Op("GatherV2", {table, indices, 1}, {{"batch_dims", 1}});
  }

  Output GetRowsBack() {
    const GgmlType type = f_.Type();
    const int64_t count = f_.Int("r");
    if (f_.Int("b") != 1) f_.Refuse("b");
    Output rows = View(In({count, f_.Int("n")}, type), 0, count / 2);
    if (type.dtype != DType::kInt32) rows = Convert(rows, type, {});
    const Output indices = View(In({count}, {DType::kInt32}, kIndices, f_.Int("m")), 0, count / 2);
    return Op("UnsortedSegmentSum", {rows, indices, f_.Int("m")});
  }

  Output SetRows() {
    const Dims lists = f_.Extents("ne");
    const Dims dims = Times(lists, JoinDims({f_.Extents("nr23", 2), {1, 1}}));
    const int64_t count = f_.Int("r");
    if (count > dims[2]) f_.Refuse("r");
    const Output table = In(dims, f_.Type());
    const Output rows = In({dims[0], dims[1], count, dims[3]});
    const Output indices =
        In({lists[0], lists[1], count}, {DType::kInt64}, kDistinctIndices, dims[2]);
    return Op("SetRows", {table, View(rows, 2, count / 2), View(indices, 2, count / 2)},
              FormatOf(f_.Type()));
  }

  Output Copy() {
    const GgmlType from = f_.Type("type_src");
    const GgmlType to = f_.Type("type_dst");
    Dims dims = f_.Extents("ne");
    const Output x = In(dims, from);
    const Output y = Convert(Permute(x, from, f_.Permutation("permute_src")), from, to);
    for (const char* key : {"permute_src", "permute_dst"}) {
      const Dims before = dims;
      std::ranges::transform(f_.Permutation(key), dims.begin(),
                             [&](Dim axis) { return before[axis]; });
    }
    if (!f_.Permutation("permute_dst").empty()) return Op("Reshape", {y, WithStoredRows(dims, to)});
    return y == x ? Op("Identity", {x}) : y;
  }

  Output Duplicate() {
    const Dims permutation = op_ == "CONT" ? Dims{0, 1, 3, 2} : f_.Permutation("permute");
    return permutation.empty() ? Op("Identity", {Whole()})
                               : Permute(Whole(), f_.Type(), permutation);
  }

  Output Set() {
    const Dims update = f_.Extents("ne");
    Dims dims = update;
    int64_t offset = 0;
    int64_t stride = 1;
    for (int axis = 3; axis >= std::max<int64_t>(4 - f_.Int("dim"), 0); --axis) {
      offset = AddDims(offset, MultiplyDims(update[axis] / 2, stride));
      dims[axis] *= 2;
      stride = MultiplyDims(stride, dims[axis]);
    }
    return Op("SetRange", {In(dims, f_.Type("type_dst")), In(update, f_.Type("type_src"))},
              {{"offset", offset}});
  }

  Output Repeat() { return Op("Tile", {Whole(), f_.Extents("nr")}); }

  Output RepeatBack() {
    Dims multiples = f_.Extents("nr");
    const Output x = In(Times(f_.Extents("ne"), multiples), f_.Type());
    for (Dim& multiple : multiples) multiple /= f_.Flag("v") && multiple > 1 ? 2 : 1;
    return Op("RepeatBack", {View(x, Times(f_.Extents("ne"), multiples))},
              {{"multiples", IntList(multiples.begin(), multiples.end())}});
  }

  Output Pool() {
    return Op("Pool2D", {In(f_.Extents("ne_input"), f_.Type("type_input"))},
              {{"mode", f_.Text("pool_type")},
               {"ksize", f_.Pair("k")},
               {"strides", f_.Pair("s")},
               {"pads", f_.Pair("p")}});
  }

  Output Im2Col() {
    const int axes = f_.Flag("is_2d") ? 2 : 1;
    const auto last = [&](const auto& list) { return IntList(list.end() - axes, list.end()); };
    f_.Has("type_kernel");
    return Op("Im2Col", {In(f_.LastExtents("ne_input", axes + 2), f_.Type("type_input"))},
              {{"out_type", f_.Type("dst_type").dtype},
               {"ksize", last(f_.Extents("ne_kernel"))},
               {"strides", last(f_.Pair("s"))},
               {"pads", last(f_.Pair("p"))},
               {"dilations", last(f_.Pair("d"))}});
  }

  Output Convolution() {
    const bool is_dense = op_ == "CONV_2D";
    const auto pair = [&](const char* key, int64_t least) {
      return is_dense ? f_.Pair(key, least) : IntList(2, f_.Int(key, least));
    };
    const bool channels_last = f_.Flag("cwhn");
    const auto in_order = [&](const Dims& front, const Dims& channels, const Dims& spatial) {
      return channels_last ? JoinDims({front, spatial, channels})
                           : JoinDims({front, channels, spatial});
    };
    const auto list = [&](const Dims& neutral, const IntList& spatial) {
      const Dims all = in_order(neutral, neutral, Dims(spatial.begin(), spatial.end()));
      return IntList(all.begin(), all.end());
    };
    const Dims x = f_.Extents("ne_input");
    const Dims k = f_.Extents("ne_kernel");
    const IntList pads = pair("padding", 0);
    const IntList dilations = pair("dilation", 1);
    // ggml gives one row where the window is taller than the padded image.
    const int64_t bottom = std::max(pads[0], ((k[2] - 1) * dilations[0]) + 1 - x[2] - pads[0]);
    return Op(is_dense ? "Conv2D" : "DepthwiseConv2dNative",
              {In(in_order({x[0]}, {x[1]}, {x[2], x[3]})),
               In({k[2], k[3], k[is_dense ? 1 : 0], k[is_dense ? 0 : 1]})},
              {{"data_format", channels_last ? "NHWC" : "NCHW"},
               {"padding", "EXPLICIT"},
               {"explicit_paddings", list({0, 0}, {pads[0], bottom, pads[1], pads[1]})},
               {"strides", list({1}, pair("stride", 1))},
               {"dilations", list({1}, dilations)}});
  }

  Output TransposedConvolution() {
    const bool is_2d = op_ == "CONV_TRANSPOSE_2D";
    Dims x = f_.LastExtents("ne_input", is_2d ? 4 : 2);
    Dims k = f_.LastExtents("ne_kernel", is_2d ? 4 : 3);
    const int64_t stride = f_.Int(is_2d ? "stride" : "s0");
    if (!is_2d) {
      if (f_.Flag("p0")) f_.Refuse("p0");
      if (f_.Int("d0") != 1) f_.Refuse("d0");
      x = {1, x[0], 1, x[1]};
      k = {k[0], k[1], 1, k[2]};
    }
    const Output images = In(x);
    const Output filter = In({k[2], k[3], k[1], k[0]}, {is_2d ? DType::kHalf : DType::kFloat});
    const Dims sizes = {x[0], k[1], ((x[2] - 1) * stride) + k[2], ((x[3] - 1) * stride) + k[3]};
    return Op("Conv2DBackpropInput", {sizes, Cast(filter, DType::kFloat), images},
              {{"data_format", "NCHW"},
               {"padding", "VALID"},
               {"strides", IntList{1, 1, is_2d ? stride : 1, stride}}});
  }

  Output Winners() {
    return Op("ArgMax", {In(f_.LastExtents("ne", 2), f_.Type()), 1},
              {{"output_type", DType::kInt32}});
  }

  Output CountEqual() { return Op("CountEqual", {Winners(), Winners()}); }

  Attrs Epsilon() { return {{"epsilon", f_.Has("eps") ? f_.Float("eps") : 1e-12F}}; }

  Output Norm() {
    Dims halves = f_.Extents("ne");
    for (Dim& size : halves) size /= 2;
    const char* const squares_only = op_ == "L2_NORM" ? "L2Norm" : "RmsNorm";
    return Op(op_ == "NORM" ? "LayerNorm" : squares_only, {View(Whole(), halves)}, Epsilon());
  }

  Output NormBack() { return Op("RmsNormGrad", {Whole(), Whole()}, Epsilon()); }

  Output NormMulAdd() {
    const Dims multiples = f_.Flag("broadcast") ? Dims{4, 3, 3, 2} : Dims(4, 1);
    return Op("RmsNormMulAdd",
              {In(Times(f_.Extents("ne"), multiples), f_.Type()), Whole(), Whole()}, Epsilon());
  }

  Output SsmConv() {
    return Op("SsmConv",
              {In(f_.LastExtents("ne_a", 3), f_.Type()), In(f_.LastExtents("ne_b", 2), f_.Type())});
  }

  Output SsmScan() {
    const GgmlType type = f_.Type();
    const int64_t s = f_.Int("n_seqs");
    const int64_t t = f_.Int("n_seq_tokens");
    const int64_t h = f_.Int("n_head");
    const int64_t p = f_.Int("head_dim");
    const int64_t n = f_.Int("d_state");
    const Dims groups = {s, t, f_.Int("n_group"), n};
    return Op("SsmScan", {In({s, h, p, n}, type), In({s, t, h, p}, type), In({s, t, h}, type),
                          In({h, p > 1 ? 1 : n}, type, kNegative), In(groups, type),
                          In(groups, type), In({s}, {DType::kInt32}, kDistinctIndices, s)});
  }

  absl::string_view op_;
  RowGraph row_;
  RowFields f_;
};

}  // namespace

absl::StatusOr<RowGraph> RowGraph::Of(absl::string_view ggml_op, absl::string_view params) {
  return RowBuilder(ggml_op, params).Build();
}

}  // namespace sluice::internal
