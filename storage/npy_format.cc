#include "storage/npy_format.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/geometry/strided_walk.h"
#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"
#include "core/words.h"
#include "sluice/status.h"
#include "storage/npy_strings.h"

namespace sluice::internal {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";

constexpr std::array<std::pair<absl::string_view, DType>, 14> kTypeCodes = {{
    {"f2", DType::kHalf},
    {"f4", DType::kFloat},
    {"f8", DType::kDouble},
    {"c8", DType::kComplex64},
    {"c16", DType::kComplex128},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},
    {"u4", DType::kUInt32},
    {"u8", DType::kUInt64},
    {"b1", DType::kBool},
}};

struct Header {
  DType dtype = DType::kInvalid;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
  NpyStrings strings = {};
};

// The header is a Python dict with three known keys. Returns the text after `key` and its colon.
absl::string_view ValueOf(absl::string_view dict, absl::string_view key) {
  const size_t colon = dict.find(':', dict.find(key));
  if (colon == absl::string_view::npos) return {};
  return absl::StripLeadingAsciiWhitespace(dict.substr(colon + 1));
}

std::optional<Shape> ParseShape(absl::string_view text) {
  const size_t end = text.find(')');
  if (!absl::StartsWith(text, "(") || end == absl::string_view::npos) return std::nullopt;
  Dims dims;
  for (absl::string_view size :
       absl::StrSplit(text.substr(1, end - 1), ',', absl::SkipWhitespace())) {
    absl::ConsumeSuffix(&size, "L");  // Python 2 wrote its long integers so.
    if (!absl::SimpleAtoi(size, &dims.emplace_back())) return std::nullopt;
  }
  Shape shape(std::move(dims));
  return shape.is_valid() ? std::optional(shape) : std::nullopt;
}

absl::StatusOr<Header> ParseHeader(absl::string_view dict) {
  const absl::string_view descr = ValueOf(dict, "descr");
  const absl::string_view order = ValueOf(dict, "fortran_order");
  const std::optional<Shape> shape = ParseShape(ValueOf(dict, "shape"));
  const bool is_fortran_order = absl::StartsWith(order, "True");
  if (descr.empty() || !shape || (!is_fortran_order && !absl::StartsWith(order, "False"))) {
    return InvalidArgument("its header is damaged");
  }
  const absl::string_view type = descr.substr(1, descr.find_first_of("'\"]", 1) - 1);
  const absl::string_view code = type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [known_code, dtype] : kTypeCodes) {
    if (code != known_code) continue;
    return Header{.dtype = dtype,
                  .is_big_endian = absl::StartsWith(type, ">"),
                  .is_fortran_order = is_fortran_order,
                  .shape = *shape};
  }
  if (const std::optional<NpyStrings> strings = NpyStrings::OfTypeCode(code)) {
    return Header{.dtype = DType::kString,
                  .is_big_endian = absl::StartsWith(type, ">"),
                  .is_fortran_order = is_fortran_order,
                  .shape = *shape,
                  .strings = *strings};
  }
  return Unimplemented(
      "its dtype is %s, but only numbers, bools and strings of a fixed width can be read",
      descr[0] == '[' ? "a record" : Quoted(type));
}

// Leaves `bytes` at the data.
absl::StatusOr<absl::string_view> ConsumeHeader(absl::string_view& bytes) {
  if (bytes.empty()) return InvalidArgument("the file is empty");
  if (absl::StartsWith(bytes, "PK")) {
    return InvalidArgument("it is a .npz archive. Save each array with numpy.save.");
  }
  if (!absl::ConsumePrefix(&bytes, kMagic)) return InvalidArgument("it is not a .npy file");
  const auto cut_short = [] { return InvalidArgument("it is cut short in its header"); };
  if (bytes.empty()) return cut_short();
  const int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3) return Unimplemented("its .npy version %d is unknown", version);
  const size_t start = version == 1 ? 4 : 6;
  if (bytes.size() < start) return cut_short();
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 2, start - 2);
  if (bytes.size() - start < length) return cut_short();
  const absl::string_view dict = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return dict;
}

absl::StatusOr<Tensor> FromFortranOrder(const Tensor& stored) {
  const Dims& dims = stored.shape().dims();
  Dims strides = RowMajorStrides(Dims(dims.rbegin(), dims.rend()));
  std::ranges::reverse(strides);
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(stored.dtype(), stored.shape()));
  const StridedWalk walk(dims, {strides, RowMajorStrides(dims)});
  CopyAlong(walk, 0, walk.size(), stored.dtype(), stored.data(), result.mutable_data());
  return result;
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(absl::string_view bytes) {
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view dict, ConsumeHeader(bytes));
  SLUICE_ASSIGN_OR_RETURN(const Header header, ParseHeader(dict));
  const bool has_strings = header.dtype == DType::kString;
  const size_t width = has_strings ? header.strings.character_size
                                   : DTypeSize(header.dtype) / (IsComplex(header.dtype) ? 2 : 1);
  std::string swapped(header.is_big_endian ? bytes : "");
  SwapBytes(swapped, width);
  if (header.is_big_endian) bytes = swapped;
  SLUICE_ASSIGN_OR_RETURN(const Tensor tensor,
                          has_strings ? header.strings.Decode(header.shape, bytes)
                                      : TensorFromBytes(header.dtype, header.shape, bytes));
  return header.is_fortran_order ? FromFortranOrder(tensor) : tensor;
}

absl::StatusOr<std::string> NpyHeader(const Tensor& tensor) {
  const auto* const type = std::ranges::find(kTypeCodes, StoredAs(tensor.dtype()),
                                             &std::pair<absl::string_view, DType>::second);
  const bool has_strings = tensor.dtype() == DType::kString;
  if (type == kTypeCodes.end() && !has_strings) {
    return Unimplemented("a .npy file cannot hold a tensor of %s", tensor.dtype());
  }
  std::string dict = absl::StrFormat(
      "{'descr': '%c%s', 'fortran_order': False, 'shape': (%s%s), }",
      DTypeSize(tensor.dtype()) == 1 || has_strings ? '|' : '<',
      has_strings ? absl::StrCat("S", NpyStrings::For(tensor).length) : std::string(type->first),
      absl::StrJoin(tensor.shape().dims(), ", "), tensor.rank() == 1 ? "," : "");
  // The data starts at a multiple of 64 bytes, after a newline.
  constexpr size_t kAlignment = 64;
  const size_t unpadded = kMagic.size() + 4 + dict.size() + 1;
  dict.append((kAlignment - (unpadded % kAlignment)) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size() & 0xFF),
                                          static_cast<char>(dict.size() >> 8)};
  return absl::StrCat(kMagic, version_and_length, dict);
}

}  // namespace sluice::internal
