// NumPy's strings, which are padded with zeros to one length: "S5" has bytes, and "U5" UTF-32.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice::internal {

struct NpyStrings {
  static std::optional<NpyStrings> OfTypeCode(absl::string_view code);
  // Bytes, as many as the longest string has.
  static NpyStrings For(const Tensor& strings);

  // UTF-32 becomes UTF-8.
  absl::StatusOr<Tensor> Decode(const Shape& shape, absl::string_view bytes) const;
  // Fails for a string that ends in a zero, which would be taken for padding.
  absl::StatusOr<std::string> Encode(const Tensor& strings) const;

  size_t character_size = 1;
  uint32_t length = 1;
};

}  // namespace sluice::internal
