// The types of tensor elements.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>

#include <absl/strings/str_format.h>
#include <absl/strings/string_view.h>

namespace sluice {

// The numbers are those of TensorFlow's DataType. A graph may hold other numbers too; tensors of
// those types cannot be made.
enum class DType : uint8_t {
  kInvalid = 0,
  kFloat = 1,
  kDouble = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kBFloat16 = 14,
  kUInt16 = 17,
  kComplex128 = 18,
  kHalf = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
};

// NumPy's spelling: "float32", "int64".
std::string DTypeName(DType dtype);

// Bytes of one element in memory; 0 for a type of which no tensor can be made.
size_t DTypeSize(DType dtype);

bool IsFloating(DType dtype);  // Not complex.
bool IsInteger(DType dtype);

// The DType of a C++ type. kHalf and kBFloat16 have none: reach them by Tensor::data, or by Cast.
template <typename T>
inline constexpr DType kDTypeOf = DType::kInvalid;
// clang-format off
template <> inline constexpr DType kDTypeOf<float> = DType::kFloat;
template <> inline constexpr DType kDTypeOf<double> = DType::kDouble;
template <> inline constexpr DType kDTypeOf<std::complex<float>> = DType::kComplex64;
template <> inline constexpr DType kDTypeOf<std::complex<double>> = DType::kComplex128;
template <> inline constexpr DType kDTypeOf<int8_t> = DType::kInt8;
template <> inline constexpr DType kDTypeOf<int16_t> = DType::kInt16;
template <> inline constexpr DType kDTypeOf<int32_t> = DType::kInt32;
template <> inline constexpr DType kDTypeOf<int64_t> = DType::kInt64;
template <> inline constexpr DType kDTypeOf<uint8_t> = DType::kUInt8;
template <> inline constexpr DType kDTypeOf<uint16_t> = DType::kUInt16;
template <> inline constexpr DType kDTypeOf<uint32_t> = DType::kUInt32;
template <> inline constexpr DType kDTypeOf<uint64_t> = DType::kUInt64;
template <> inline constexpr DType kDTypeOf<bool> = DType::kBool;
template <> inline constexpr DType kDTypeOf<std::string> = DType::kString;
// clang-format on

template <typename T>
concept Element = kDTypeOf<T> != DType::kInvalid;

// A list of element types, for templates that are instantiated once for each.
template <typename... Ts>
struct Types {};

// What AbslFormatConvert returns for a type that prints with %s.
using FormatsAsString = absl::FormatConvertResult<absl::FormatConversionCharSet::kString>;

FormatsAsString AbslFormatConvert(DType dtype, const absl::FormatConversionSpec& spec,
                                  absl::FormatSink* sink);
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace sluice
