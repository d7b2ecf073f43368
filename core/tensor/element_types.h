// The C++ types behind each DType, and going from a DType to its type.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include <Eigen/Core>
#include <absl/strings/string_view.h>

#include "sluice/dtype.h"

namespace sluice {

template <>
inline constexpr DType kDTypeOf<Eigen::half> = DType::kHalf;
template <>
inline constexpr DType kDTypeOf<Eigen::bfloat16> = DType::kBFloat16;

namespace internal {

template <typename... As, typename... Bs>
constexpr Types<As..., Bs...> operator+(Types<As...> /*a*/, Types<Bs...> /*b*/) {
  return {};
}

inline constexpr Types<float, double> kWideFloatTypes;
inline constexpr auto kFloatTypes = kWideFloatTypes + Types<Eigen::half, Eigen::bfloat16>();
inline constexpr Types<int8_t, int16_t, int32_t, int64_t> kSignedIntegerTypes;
inline constexpr auto kIntegerTypes =
    kSignedIntegerTypes + Types<uint8_t, uint16_t, uint32_t, uint64_t>();
inline constexpr auto kSignedTypes = kFloatTypes + kSignedIntegerTypes;
inline constexpr auto kNumericTypes = kFloatTypes + kIntegerTypes;
inline constexpr Types<std::complex<float>, std::complex<double>> kComplexTypes;
inline constexpr auto kPlainTypes = kNumericTypes + kComplexTypes + Types<bool>();
inline constexpr auto kDataTypes = kPlainTypes + Types<std::string>();

template <typename T>
concept NarrowFloat = std::is_same_v<T, Eigen::half> || std::is_same_v<T, Eigen::bfloat16>;

template <typename T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

// The type in which arithmetic on T is done.
template <typename T>
using Wide = std::conditional_t<NarrowFloat<T>, float, T>;

// Calls `visitor.operator()<T>()` for the T that `dtype` stands for. False if that is not in the
// list.
template <typename... Ts, typename Visitor>
bool VisitDType(DType dtype, Types<Ts...> /*types*/, const Visitor& visitor) {
  return ((dtype == kDTypeOf<Ts> && (visitor.template operator()<Ts>(), true)) || ...);
}

inline bool IsNarrowFloat(DType dtype) {
  return dtype == DType::kHalf || dtype == DType::kBFloat16;
}

inline bool IsComplex(DType dtype) {
  return dtype == DType::kComplex64 || dtype == DType::kComplex128;
}

// Whether elements are pointers to objects; see resource.h.
inline bool IsHandle(DType dtype) { return dtype == DType::kResource || dtype == DType::kVariant; }

// Whether elements can be copied as bytes.
inline bool IsPlain(DType dtype) {
  return IsFloating(dtype) || IsInteger(dtype) || IsComplex(dtype) || dtype == DType::kBool;
}

// Reads NumPy's spelling ("float32") or TensorFlow's ("float").
std::optional<DType> ParseDType(absl::string_view name);

}  // namespace internal
}  // namespace sluice
