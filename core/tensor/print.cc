#include "core/tensor/print.h"

#include <array>
#include <charconv>
#include <ostream>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"

namespace sluice {
namespace internal {
namespace {

template <typename T>
std::string Format(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return absl::StrCat("\"", absl::Utf8SafeCHexEscape(value), "\"");
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (Complex<T>) {
    const char* plus = std::signbit(value.imag()) ? "" : "+";
    return absl::StrCat(Format(value.real()), plus, Format(value.imag()), "j");
  } else {
    std::array<char, 32> digits{};
    const auto end = std::to_chars(digits.begin(), digits.end(), static_cast<Wide<T>>(value));
    return {digits.data(), end.ptr};
  }
}

// Appends the block that starts at `offset` and spans the axes from `axis` on, showing at most
// `edge` entries at each end of an axis.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxRank.
void AppendBlock(const Tensor& tensor, int axis, int64_t offset, Dim edge, std::string& out) {
  if (axis == tensor.rank()) {
    out += ElementToString(tensor, offset);
    return;
  }
  const auto [outer, size, stride] = tensor.shape().SplitAround(axis);
  out += '[';
  for (Dim i = 0; i < size; ++i) {
    if (i > 0) out += ' ';
    if (i == edge && size - edge > edge) {
      out += "... ";
      i = size - edge;
    }
    AppendBlock(tensor, axis + 1, offset + (i * stride), edge, out);
  }
  out += ']';
}

}  // namespace

std::string ElementToString(const Tensor& tensor, int64_t offset) {
  std::string text = absl::StrCat("<", DTypeName(tensor.dtype()), ">");
  VisitDType(StoredAs(tensor.dtype()), kDataTypes,
             [&]<typename T>() { text = Format(static_cast<const T*>(tensor.data())[offset]); });
  return text;
}

std::string PositionToString(const Shape& shape, int64_t offset) {
  Dims indices(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    indices[axis] = offset % shape.dim(axis);
    offset /= shape.dim(axis);
  }
  return absl::StrCat("[", absl::StrJoin(indices, ","), "]");
}

}  // namespace internal

std::string Tensor::ToString(int64_t max_elements) const {
  if (buffer_.get() != nullptr && !has_value())
    return absl::StrCat("no value: ", status().message());
  if (!has_value()) return "no value";
  std::string text = absl::StrFormat("%s%s ", dtype_, shape_);
  if (size() == 0) return text + "[]";
  constexpr Dim kCornerSize = 3;
  internal::AppendBlock(*this, 0, 0, size() > max_elements ? kCornerSize : size(), text);
  return text;
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tensor.ToString();
}

}  // namespace sluice
