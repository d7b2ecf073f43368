// What reading and writing GGUF share.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "sluice/gguf.h"
#include "sluice/status.h"

namespace sluice::internal::gguf {

static_assert(std::endian::native == std::endian::little);

inline constexpr absl::string_view kMagic = "GGUF";
inline constexpr uint32_t kVersion = 3;  // Version 2 differs only in having no big-endian form.
inline constexpr uint32_t kStringValue = 8;
inline constexpr uint32_t kArrayValue = 9;

// By the number that a file has for the type of a value.
inline constexpr std::array kValueTypes = {
    DType::kUInt8,  DType::kInt8,  DType::kUInt16, DType::kInt16,  DType::kUInt32,
    DType::kInt32,  DType::kFloat, DType::kBool,   DType::kString, DType::kInvalid,
    DType::kUInt64, DType::kInt64, DType::kDouble};

struct PlainTensorType {
  uint32_t number;
  DType dtype;
};
inline constexpr auto kPlainTensorTypes = std::to_array<PlainTensorType>({{0, DType::kFloat},
                                                                          {1, DType::kHalf},
                                                                          {24, DType::kInt8},
                                                                          {25, DType::kInt16},
                                                                          {26, DType::kInt32},
                                                                          {27, DType::kInt64},
                                                                          {28, DType::kDouble}});

inline absl::StatusOr<uint64_t> AlignmentOf(const GgufMetadata& metadata) {
  const auto found = metadata.find("general.alignment");
  if (found == metadata.end()) return 32;
  const Tensor* value = std::get_if<Tensor>(&found->second);
  const uint32_t alignment = value == nullptr ? 0 : value->scalar<uint32_t>();
  if (alignment > 0) return alignment;
  return InvalidArgument("general.alignment must be a uint32 above 0");
}

inline uint64_t PaddingAfter(uint64_t size, uint64_t alignment) {
  return (alignment - (size % alignment)) % alignment;
}

}  // namespace sluice::internal::gguf
