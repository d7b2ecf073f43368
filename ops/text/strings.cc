// Ops on strings, which are bytes unless an attr says otherwise.
#include "ops/op_kit.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status StringJoinShape(ShapeContext& c) {
  std::optional<PartialShape> common;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.input(i).has_rank()) return absl::OkStatus();
    if (c.input(i).rank() == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(common,
                            InputLike(c, i, common.value_or(c.input(i)), "as the others do"));
  }
  return c.set_output(0, common.value_or(PartialShape()));
}

// The inputs after the first are settings, such as a pattern.
absl::Status ShapeOfFirstGivenScalars(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  return UnchangedShape(c);
}

absl::Status StringSplitShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 1));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {kUnknownDim, 2}));
  SLUICE_RETURN_IF_ERROR(c.set_output(1, {kUnknownDim}));
  return c.set_output(2, {2});
}

absl::Status NGramsShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape splits, c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {kUnknownDim}));
  return c.set_output(1, splits);
}

absl::Status DecodeRawShape(ShapeContext& c) {
  return c.set_output(0, JoinShapes(c.input(0), {kUnknownDim}));
}

absl::Status DecodePaddedRawShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim bytes, SizeInput(c, 1));
  const auto dtype = c.attr<DType>("out_type");
  const auto width = static_cast<Dim>(DTypeSize(dtype));
  if (bytes == kUnknownDim) return DecodeRawShape(c);
  if (bytes > 0 && bytes % width == 0)
    return c.set_output(0, JoinShapes(c.input(0), {bytes / width}));
  return InvalidArgument("fixed_length is %d, but must be the bytes of one or more %s", bytes,
                         dtype);
}

absl::Status SegmentJoinShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape row, ShapeAfterPrefix(c, 0, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim count, SizeInput(c, 2));
  return c.set_output(0, JoinShapes({count}, row));
}

absl::Status KeyedHashShape(ShapeContext& c) {
  if (c.attr<std::vector<int64_t>>("key").size() == 2) return UnchangedShape(c);
  return InvalidArgument("key must have two numbers");
}

absl::Status FingerprintShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape data, c.input(0, Rank::AtLeast(1)));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 1));
  return c.set_output(0, {data.dim(0), sizeof(uint64_t)});
}

}  // namespace

void RegisterStringOps(OpRegistry& ops) {
  const std::string input = "input: string";
  const std::string output = "output: string";
  const std::string unit = "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'";
  const std::string encoding = "encoding: {'', 'utf-8'} = ''";
  const std::string global = "replace_global: bool = true";
  const std::vector<std::string> sparse = {"indices: int64", "values: string", "shape: int64"};
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"AsString", "Prints each element, as printf would.", {"input: T"}, {output},
       {"T: type", "precision: int = -1", "scientific: bool = false", "shortest: bool = false",
        "width: int = -1", "fill: string = ''"}},
      {"StringToNumber", "Reads a number from each string.",
       {"string_tensor: string"}, {"output: out_type"},
       {"out_type: {float, double, int32, int64, uint32, uint64} = float"}},
      {"DecodeRaw", "The bytes of each string, as a vector of numbers.",
       {"bytes: string"}, {"output: out_type"},
       {"out_type: type", "little_endian: bool = true"}, DecodeRawShape},
      {"DecodePaddedRaw", "DecodeRaw of strings that are first cut or padded to one length.",
       {"input_bytes: string", "fixed_length: int32"}, {"output: out_type"},
       {"out_type: numeric", "little_endian: bool = true"}, DecodePaddedRawShape,
       /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"fixed_length"}},
      {"EncodeBase64", "Each string in the form of base64 that is safe in a URL.", {input}, {output},
       {"pad: bool = false"}},
      {"DecodeBase64", "The inverse of EncodeBase64.", {input}, {output}},
      {"StringLength", "The length of each string.", {input}, {"output: int32"}, {unit}},
      {"StringLower", "Each string in lower case.", {input}, {output}, {encoding}},
      {"StringUpper", "Each string in upper case.", {input}, {output}, {encoding}},
      {"StringStrip", "Each string without white space at its ends.", {input}, {output}},
      {"Substr", "A part of each string.", {input, "pos: T", "len: T"}, {output},
       {"T: index", unit}, BroadcastShape},
      {"StringJoin", "Joins the strings at each position.", {"inputs: N * string"}, {output},
       {"N: int >= 0", "separator: string = ''"}, StringJoinShape},
      {"ReduceJoin", "Joins strings along some axes.",
       {"inputs: string", "reduction_indices: int32"}, {output},
       {"keep_dims: bool = false", "separator: string = ''"}, ReductionShape,
       /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"reduction_indices"}},
      {"UnsortedSegmentJoin", "Joins the strings of each segment, in their order.",
       {"inputs: string", "segment_ids: Tindices", "num_segments: Tnumsegments"}, {output},
       {"separator: string = ''", "Tindices: index", "Tnumsegments: index = int32"}, SegmentJoinShape,
       /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"num_segments"}},
      {"StringSplit", "Splits strings at any of some bytes, into a sparse tensor.",
       {input, "delimiter: string"}, sparse, {"skip_empty: bool = true"}, StringSplitShape},
      {"StringSplitV2", "Splits strings as Python does, into a sparse tensor.",
       {input, "sep: string"}, sparse, {"maxsplit: int = -1"}, StringSplitShape},
      {"StringNGrams", "Joins each run of so many words, in each row of a ragged tensor.",
       {"data: string", "data_splits: Tsplits"}, {"ngrams: string", "ngrams_splits: Tsplits"},
       {"separator: string", "ngram_widths: list(int)", "left_pad: string", "right_pad: string",
        "pad_width: int", "preserve_short_sequences: bool", "Tsplits: index = int64"}, NGramsShape},
      {"RegexFullMatch", "Whether each string matches an RE2 pattern.",
       {input, "pattern: string"}, {"output: bool"}},
      {"StaticRegexFullMatch", "Whether each string matches an RE2 pattern.",
       {input}, {"output: bool"}, {"pattern: string"}},
      {"RegexReplace", "Rewrites what matches an RE2 pattern.",
       {input, "pattern: string", "rewrite: string"}, {output}, {global}},
      {"StaticRegexReplace", "Rewrites what matches an RE2 pattern.",
       {input}, {output}, {"pattern: string", "rewrite: string", global}},
      {"StringToHashBucketFast", "The FarmHash fingerprint of each string, modulo num_buckets.",
       {input}, {"output: int64"}, {"num_buckets: int >= 1"}},
      {"StringToHashBucket", "The MurmurHash of each string, modulo num_buckets.",
       {"string_tensor: string"}, {"output: int64"}, {"num_buckets: int >= 1"}},
      {"StringToHashBucketStrong", "The SipHash of each string under a key, modulo num_buckets.",
       {input}, {"output: int64"}, {"num_buckets: int >= 1", "key: list(int)"}, KeyedHashShape},
      {"Fingerprint", "The eight bytes of the FarmHash fingerprint of each row.",
       {"data: T", "method: string"}, {"fingerprint: uint8"}, {"T: type"}, FingerprintShape},
  }) {
    spec.is_elementwise = !spec.shape && spec.inputs.size() == 1;
    if (!spec.shape) spec.shape = ShapeOfFirstGivenScalars;
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
