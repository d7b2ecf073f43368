#include <iconv.h>

#include <cstdint>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>

#include "sluice/file.h"
#include "sluice/status.h"

namespace sluice {
namespace {

absl::StatusOr<std::string> DecodeUtf16(std::string bytes) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");  // It reads the byte-order mark.
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Unimplemented("it is UTF-16, which this system cannot decode. Save it as UTF-8.");
  }
  const absl::Cleanup close = [converter] { iconv_close(converter); };
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  if (in_left > 0) {
    return InvalidArgument("it starts as UTF-16, but is cut short or damaged at byte %d",
                           bytes.size() - in_left);
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  constexpr absl::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (absl::StartsWith(bytes, "\xFF\xFE") || absl::StartsWith(bytes, "\xFE\xFF")) {
    return DecodeUtf16(std::move(bytes));
  }
  if (absl::StartsWith(bytes, kUtf8Mark)) bytes.erase(0, kUtf8Mark.size());
  return bytes;
}

}  // namespace sluice
