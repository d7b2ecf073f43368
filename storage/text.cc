#include <iconv.h>

#include <cstdint>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/unicode.h"

namespace sluice {

absl::StatusOr<std::string> internal::ToUtf8(absl::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Unimplemented("it is %s, which this system cannot decode. Save it as UTF-8.", encoding);
  }
  const absl::Cleanup close = [converter] { iconv_close(converter); };
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  if (in_left > 0) {
    return InvalidArgument("it starts as %s, but is cut short or damaged at byte %d", encoding,
                           bytes.size() - in_left);
  }
  text.resize(text.size() - out_left);
  return text;
}

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  constexpr absl::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (absl::StartsWith(bytes, "\xFF\xFE") || absl::StartsWith(bytes, "\xFE\xFF")) {
    return internal::ToUtf8(bytes, "UTF-16");  // It reads the byte-order mark.
  }
  if (absl::StartsWith(bytes, kUtf8Mark)) bytes.erase(0, kUtf8Mark.size());
  return bytes;
}

}  // namespace sluice
