// Kernels between strings and numbers.
#include "kernels/text/convert.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "core/words.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

// Such as "%08.3f".
absl::StatusOr<std::string> PrintfFormat(const KernelContext& c, DType dtype) {
  constexpr int64_t kWidest = 1 << 20;
  const auto fill = AttrOf<std::string>(c, "fill");
  const auto width = AttrOf<int64_t>(c, "width");
  const auto precision = AttrOf<int64_t>(c, "precision");
  const auto is_scientific = AttrOf<bool>(c, "scientific");
  const auto is_shortest = AttrOf<bool>(c, "shortest");
  if (fill.size() > 1 || fill.find_first_not_of(" +-0#") != std::string::npos) {
    return InvalidArgument("fill is %s, but must be one of printf's flags", Quoted(fill));
  }
  if (std::max(width, precision) > kWidest)
    return InvalidArgument("width or precision is too large");
  if (is_scientific && is_shortest)
    return InvalidArgument("it cannot be both scientific and shortest");
  std::string format = absl::StrCat("%", fill, width > 0 ? absl::StrCat(width) : "");
  if (!IsFloating(dtype) && !IsComplex(dtype)) {
    if (precision >= 0 || is_scientific || is_shortest) {
      return InvalidArgument("precision, scientific and shortest are not for %s", dtype);
    }
    if (dtype == DType::kString) return format + "s";
    return format + (dtype == DType::kUInt64 ? "u" : "d");
  }
  if (precision >= 0) absl::StrAppend(&format, ".", precision);
  if (is_shortest) return format + "g";
  return format + (is_scientific ? "e" : "f");
}

// The type that each kind of element is printed as.
DType PrintedType(DType dtype) {
  if (IsComplex(dtype)) return DType::kComplex128;
  if (IsFloating(dtype)) return DType::kDouble;
  if (VisitDType(dtype, kSignedIntegerTypes, []<typename T>() {})) return DType::kInt64;
  return IsInteger(dtype) ? DType::kUInt64 : dtype;
}

absl::Status PrintElements(KernelContext& c) {
  const DType dtype = PrintedType(c.input(0).dtype());
  SLUICE_ASSIGN_OR_RETURN(const std::string pattern, PrintfFormat(c, dtype));
  SLUICE_ASSIGN_OR_RETURN(const Tensor x,
                          dtype == DType::kString ? c.input(0) : c.input(0).Cast(dtype));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const auto print = [format = absl::UntypedFormatSpec(pattern)](const auto& value) {
    std::string text;
    return absl::FormatUntyped(&text, format, {absl::FormatArg(value)}) ? text : "";
  };
  auto* next = MutableElements<std::string>(*output);
  using Printed = Types<double, std::complex<double>, int64_t, uint64_t, bool, std::string>;
  return WithElementType(dtype, Printed(), [&]<typename T>() {
    for (const T& value : x.values<T>()) {
      if constexpr (Complex<T>) {
        *next++ = absl::StrCat("(", print(value.real()), ",", print(value.imag()), ")");
      } else if constexpr (std::is_same_v<T, bool>) {
        *next++ = value ? "true" : "false";
      } else {
        *next++ = print(value);
      }
    }
    return absl::OkStatus();
  });
}

bool ParseNumber(absl::string_view text, float* number) { return absl::SimpleAtof(text, number); }
bool ParseNumber(absl::string_view text, double* number) { return absl::SimpleAtod(text, number); }
bool ParseNumber(absl::string_view text, std::integral auto* number) {
  return absl::SimpleAtoi(text, number);
}

absl::Status ReadNumbers(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const ElementPointer numbers = MutableElements(*output);
  for (int64_t i = 0; const std::string& text : StringsOf(c.input(0))) {
    SLUICE_RETURN_IF_ERROR(ReadNumber(text, output->dtype(), numbers + i++));
  }
  return absl::OkStatus();
}

// With a second input, each string is cut or padded with zeros to that length.
absl::Status DecodeRaw(KernelContext& c) {
  const DType dtype = OutputType(c, 0);
  if (!IsPlain(dtype))
    return InvalidArgument("out_type is %s, but must be a type of numbers", dtype);
  const absl::Span<const std::string> strings = StringsOf(c.input(0));
  const bool pads = c.num_inputs() > 1;
  size_t length = strings.empty() ? 0 : strings.front().size();
  if (pads) length = c.output_shape(0).dim(-1) * DTypeSize(dtype);
  if (length % DTypeSize(dtype) != 0) {
    return InvalidArgument("%d bytes are no whole number of %s", length, dtype);
  }
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(std::ssize(strings), "strings", {static_cast<Dim>(length)}));
  std::string bytes;
  for (const std::string& text : strings) {
    if (text.size() != length && !pads)
      return InvalidArgument("its strings have %d and %d bytes", length, text.size());
    bytes.append(text, 0, length).append(length - std::min(length, text.size()), '\0');
  }
  const size_t width = DTypeSize(dtype) / (IsComplex(dtype) ? 2 : 1);
  if (!AttrOf<bool>(c, "little_endian")) SwapBytes(bytes, width);
  const Dims dims =
      JoinDims({c.input(0).shape().dims(), {static_cast<Dim>(length / DTypeSize(dtype))}});
  return SetOutput(c, 0, TensorFromBytes(dtype, Shape(dims), bytes));
}

absl::Status EncodeBase64(KernelContext& c) {
  return MapStrings<std::string>(c, [pad = AttrOf<bool>(c, "pad")](const std::string& bytes) {
    std::string text = absl::WebSafeBase64Escape(bytes);
    while (pad && text.size() % 4 != 0) text.push_back('=');
    return text;
  });
}

absl::Status DecodeBase64(KernelContext& c) {
  return MapStrings<std::string>(c, [](const std::string& text) -> absl::StatusOr<std::string> {
    if (std::string bytes; absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
    return InvalidArgument("a string is not base64 of the form that has '-' and '_'");
  });
}

}  // namespace

absl::Status ReadNumber(absl::string_view text, DType dtype, void* number) {
  bool is_read = false;
  VisitDType(dtype, kWideFloatTypes + Types<int32_t, int64_t, uint32_t, uint64_t>(),
             [&]<typename T>() { is_read = ParseNumber(text, static_cast<T*>(number)); });
  if (is_read) return absl::OkStatus();
  return InvalidArgument("%s cannot be read as %s", Quoted(text), dtype);
}

void RegisterStringConversionKernels(KernelRegistry& kernels) {
  kernels.Add("AsString", PrintElements);
  kernels.Add("StringToNumber", ReadNumbers);
  kernels.Add("DecodeRaw", DecodeRaw);
  kernels.Add("DecodePaddedRaw", DecodeRaw);
  kernels.Add("EncodeBase64", EncodeBase64);
  kernels.Add("DecodeBase64", DecodeBase64);
}

}  // namespace sluice::internal
