#include "sluice/text.h"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "sluice/file.h"
#include "sluice/status.h"

namespace sluice {

std::optional<ByteOrderMark> FindByteOrderMark(absl::string_view text) {
  // The first starts as the fourth does.
  static constexpr auto kMarks = std::to_array<ByteOrderMark>({{{"\xFF\xFE\0\0", 4}, "UTF-32"},
                                                               {{"\0\0\xFE\xFF", 4}, "UTF-32"},
                                                               {"\xEF\xBB\xBF", "UTF-8"},
                                                               {"\xFF\xFE", "UTF-16"},
                                                               {"\xFE\xFF", "UTF-16"}});
  for (const ByteOrderMark& mark : kMarks) {
    if (absl::StartsWith(text, mark.bytes)) return mark;
  }
  return std::nullopt;
}

absl::StatusOr<std::string> TextDecoder::Decode(absl::string_view block, bool is_last) {
  pending_.append(block.data(), block.size());
  if (!has_started_) {
    if (pending_.size() < ByteOrderMark::kLongest && !is_last) return "";
    SLUICE_RETURN_IF_ERROR(Start());
    has_started_ = true;
  }
  if (converter_ == nullptr) return std::exchange(pending_, {});
  return ConvertPending(is_last);
}

absl::Status TextDecoder::Start() {
  if (encoding_.empty()) {
    const std::optional<ByteOrderMark> mark = FindByteOrderMark(pending_);
    if (mark && mark->is_of_utf8()) pending_.erase(0, mark->bytes.size());
    if (!mark || mark->is_of_utf8()) return absl::OkStatus();
    encoding_ = mark->encoding;  // iconv reads the mark, and drops it.
  }
  iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Unimplemented("this system cannot decode %s. `iconv --list` names what it can.",
                         encoding_);
  }
  converter_.reset(converter, iconv_close);
  return absl::OkStatus();
}

absl::StatusOr<std::string> TextDecoder::ConvertPending(bool is_last) {
  std::string text;
  char* in = pending_.data();
  size_t in_left = pending_.size();
  int error = E2BIG;
  while (error == E2BIG) {
    size_t out_left = (2 * in_left) + BUFSIZ;
    text.resize(text.size() + out_left);
    char* out = &text[text.size() - out_left];
    error = iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX ? errno : 0;
    // Some encodings hold a letter back, in case an accent follows.
    if (error == 0 && is_last) iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
    text.resize(text.size() - out_left);
  }
  bytes_converted_ += in - pending_.data();
  pending_.erase(0, in - pending_.data());
  const bool ends_inside_a_character = error == EINVAL;
  if (error == 0 || (ends_inside_a_character && !is_last)) return text;
  return InvalidArgument("it starts as %s, but is cut short or damaged at byte %d", encoding_,
                         bytes_converted_);
}

absl::StatusOr<std::string> DecodeText(std::string bytes) {
  if (!FindByteOrderMark(bytes)) return bytes;
  return TextDecoder().Decode(bytes, /*is_last=*/true);
}

std::vector<absl::string_view> SplitLines(absl::string_view text, LoneCr lone_cr) {
  if (text.empty()) return {};
  absl::ConsumeSuffix(&text, "\n");
  const bool splits_at_cr = lone_cr == LoneCr::kEndsLine || !absl::StrContains(text, '\n');
  std::vector<absl::string_view> lines;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    absl::ConsumeSuffix(&line, "\r");
    if (splits_at_cr) {
      for (const absl::string_view piece : absl::StrSplit(line, '\r')) lines.push_back(piece);
    } else {
      lines.push_back(line);
    }
  }
  return lines;
}

}  // namespace sluice
