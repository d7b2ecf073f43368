#include "sluice/dtype.h"

#include <memory>
#include <ostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"
#include "core/tensor/resource.h"
#include "proto/sluice_graph.pb.h"

namespace sluice {

std::string DTypeName(DType dtype) {
  if (dtype == DType::kFloat) return "float32";
  if (dtype == DType::kDouble) return "float64";
  if (dtype == DType::kHalf) return "float16";
  const int number = static_cast<int>(dtype);
  if (!proto::DataType_IsValid(number)) return absl::StrCat("dtype ", number);
  return absl::AsciiStrToLower(proto::DataType_Name(number).substr(sizeof("DT_") - 1));
}

size_t DTypeSize(DType dtype) {
  static constexpr auto kSizes = []<typename... Ts>(Types<Ts...> /*types*/) {
    std::array<uint8_t, UINT8_MAX + 1> sizes{};
    ((sizes[static_cast<uint8_t>(kDTypeOf<Ts>)] = sizeof(Ts)), ...);
    sizes[static_cast<uint8_t>(DType::kResource)] = sizeof(internal::ResourcePtr);
    sizes[static_cast<uint8_t>(DType::kVariant)] = sizeof(internal::ResourcePtr);
    for (const auto [quantized, stored_as] : internal::kQuantizedTypes) {
      sizes[static_cast<uint8_t>(quantized)] = sizes[static_cast<uint8_t>(stored_as)];
    }
    return sizes;
  }(internal::kDataTypes);
  return kSizes[static_cast<uint8_t>(dtype)];
}

bool IsFloating(DType dtype) {
  return internal::VisitDType(dtype, internal::kFloatTypes, []<typename T>() {});
}

bool IsInteger(DType dtype) {
  return internal::VisitDType(dtype, internal::kIntegerTypes, []<typename T>() {});
}

FormatsAsString AbslFormatConvert(DType dtype, const absl::FormatConversionSpec& /*spec*/,
                                  absl::FormatSink* sink) {
  sink->Append(DTypeName(dtype));
  return {true};
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << DTypeName(dtype); }

std::optional<DType> internal::ParseDType(absl::string_view name) {
  for (const DType dtype : {DType::kFloat, DType::kDouble, DType::kHalf}) {
    if (name == DTypeName(dtype)) return dtype;
  }
  proto::DataType parsed = proto::DT_INVALID;
  if (name != absl::AsciiStrToLower(name) ||
      !proto::DataType_Parse("DT_" + absl::AsciiStrToUpper(name), &parsed)) {
    return std::nullopt;
  }
  return static_cast<DType>(parsed);
}

}  // namespace sluice
