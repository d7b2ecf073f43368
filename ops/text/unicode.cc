// Ops between encoded text and Unicode's code points.
#include "ops/op_kit.h"
#include "ops/sparse/sparse_rules.h"
#include "ops/text/registration.h"

namespace sluice::internal {
namespace {

absl::Status CheckReplacement(const ShapeContext& c) {
  const auto code = c.attr<int64_t>("replacement_char");
  if (code >= 0 && code <= 0x10FFFF) return absl::OkStatus();
  return InvalidArgument("replacement_char is %d, which is no code point", code);
}

absl::Status UnicodeDecodeShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckReplacement(c));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  return c.set_output(0, {AddDims(ElementCount(c.input(0)), 1)});
}

absl::Status UnicodeEncodeShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckReplacement(c));
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const Dim rows, RowsOfSplits(c, 1));
  return c.set_output(0, {rows});
}

absl::Status UnicodeTranscodeShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckReplacement(c));
  return UnchangedShape(c);
}

}  // namespace

void RegisterUnicodeOps(OpRegistry& ops) {
  const std::string from = "input_encoding: string";
  const std::string to = "output_encoding: {UTF-8, UTF-16-BE, UTF-32-BE}";
  const std::string errors = "errors: {strict, replace, ignore} = replace";
  const std::string replacement = "replacement_char: int = 65533";
  const std::string controls = "replace_control_characters: bool = false";
  const std::string splits = "Tsplits: index = int64";
  const std::vector<std::string> decoding = {from, errors, replacement, controls, splits};
  // clang-format off
  ops.Add({"UnicodeDecode", "The code points of each string, as a ragged tensor.", {"input: string"},
           {"row_splits: Tsplits", "char_values: int32"}, decoding, UnicodeDecodeShape});
  ops.Add({"UnicodeDecodeWithOffsets", "UnicodeDecode, and the byte at which each character starts.",
           {"input: string"}, {"row_splits: Tsplits", "char_values: int32", "char_to_byte_starts: int64"},
           decoding, UnicodeDecodeShape});
  ops.Add({"UnicodeEncode", "A string of each row of a ragged tensor of code points.",
           {"input_values: int32", "input_splits: Tsplits"}, {"output: string"},
           {to, errors, replacement, splits}, UnicodeEncodeShape});
  ops.Add({"UnicodeTranscode", "Each string in another encoding.", {"input: string"},
           {"output: string"}, {from, to, errors, replacement, controls}, UnicodeTranscodeShape});
  // clang-format on
  ops.Add({.name = "UnicodeScript",
           .summary = "ICU's number for the script of each code point.",
           .inputs = {"input: int32"},
           .outputs = {"output: int32"},
           .is_elementwise = true});
}

}  // namespace sluice::internal
