#include "storage/npy_strings.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {

std::optional<NpyStrings> NpyStrings::OfTypeCode(absl::string_view code) {
  if (code.empty() || (code.front() != 'S' && code.front() != 'U')) return std::nullopt;
  NpyStrings form = {.character_size = code.front() == 'U' ? sizeof(char32_t) : 1};
  if (!absl::SimpleAtoi(code.substr(1), &form.length) || form.length == 0) return std::nullopt;
  return form;
}

NpyStrings NpyStrings::For(const Tensor& strings) {
  NpyStrings form;
  for (const std::string& text : strings.values<std::string>()) {
    form.length = std::max<uint32_t>(form.length, text.size());
  }
  return form;
}

absl::StatusOr<Tensor> NpyStrings::Decode(const Shape& shape, absl::string_view bytes) const {
  const size_t size = character_size * length;
  if (bytes.size() % size != 0 || std::cmp_not_equal(bytes.size() / size, shape.num_elements())) {
    return InvalidArgument("it has %d bytes for %d strings of %d", bytes.size(),
                           shape.num_elements(), size);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(DType::kString, shape));
  TextDecoder decoder("UTF-32LE");
  for (std::string& text : tensor.mutable_values<std::string>()) {
    const absl::string_view stored = bytes.substr(0, size);
    SLUICE_ASSIGN_OR_RETURN(
        text, character_size == 1 ? std::string(stored) : decoder.Decode(stored, /*is_last=*/true));
    text.resize(text.find_last_not_of('\0') + 1);
    bytes.remove_prefix(size);
  }
  return tensor;
}

absl::StatusOr<std::string> NpyStrings::Encode(const Tensor& strings) const {
  std::string bytes;
  for (const std::string& text : strings.values<std::string>()) {
    if (text.ends_with('\0'))
      return Unimplemented("a .npy file cannot hold a string that ends in a zero byte");
    bytes.append(text).append(length - text.size(), '\0');
  }
  return bytes;
}

}  // namespace sluice::internal
