// Text as people save it: in several encodings, and with several kinds of line ends.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice {

struct ByteOrderMark {
  static constexpr size_t kLongest = 4;

  bool is_of_utf8() const { return absl::string_view(encoding) == "UTF-8"; }

  absl::string_view bytes;
  const char* encoding;
};
// The one that `text` starts with.
std::optional<ByteOrderMark> FindByteOrderMark(absl::string_view text);

// Turns text into UTF-8 a block at a time. For a whole file there is DecodeText, in sluice/file.h.
class TextDecoder {
 public:
  // `encoding` is one of iconv's names, such as "WINDOWS-1252". Without one, a byte-order mark
  // decides and is dropped, and text that has none is left as it is.
  explicit TextDecoder(std::string encoding = "") : encoding_(std::move(encoding)) {}

  // A block may end anywhere.
  absl::StatusOr<std::string> Decode(absl::string_view block, bool is_last);

 private:
  absl::Status Start();
  absl::StatusOr<std::string> ConvertPending(bool is_last);

  std::string encoding_;
  bool has_started_ = false;
  std::shared_ptr<void> converter_;  // Null for text that is left as it is.
  std::string pending_;
  int64_t bytes_converted_ = 0;
};

// What a CR that no LF follows is.
enum class LoneCr : uint8_t {
  kEndsLine,
  kIsData,  // But it still ends a line in a text that has no LF before its last byte.
};

// The lines of a text, without their LF, CRLF or CR. The end of the last line starts no other.
std::vector<absl::string_view> SplitLines(absl::string_view text,
                                          LoneCr lone_cr = LoneCr::kEndsLine);

}  // namespace sluice
