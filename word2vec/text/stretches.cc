#include "word2vec/text/stretches.h"

#include <utility>

#include <absl/strings/match.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "word2vec/text/words.h"

namespace sluice::word2vec {
namespace {

// Turns a file into UTF-8 a block at a time.
class Decoder {
 public:
  // No bytes mean the end.
  absl::StatusOr<std::string> Decode(absl::string_view bytes) {
    pending_.append(bytes.data(), bytes.size());
    if (std::exchange(is_start_, false)) {
      if (absl::StartsWith(pending_, "\xFF\xFE") || absl::StartsWith(pending_, "\xFE\xFF"))
        mark_ = pending_.substr(0, 2);
      pending_.erase(0, absl::StartsWith(pending_, "\xEF\xBB\xBF") ? 3 : mark_.size());
    }
    if (mark_.empty()) return std::exchange(pending_, {});
    size_t whole = bytes.empty() ? pending_.size() : pending_.size() / 2 * 2;
    const size_t high_byte = mark_.front() == '\xFF' ? 1 : 2;
    const bool ends_in_half_a_pair = whole >= 2 && (pending_[whole - high_byte] & 0xFC) == 0xD8;
    if (ends_in_half_a_pair && !bytes.empty()) whole -= 2;
    const std::string block = mark_ + pending_.substr(0, whole);
    pending_.erase(0, whole);
    absl::StatusOr<std::string> text = DecodeText(block);
    if (!text.ok()) return InvalidArgument("it starts as UTF-16, but is cut short or damaged");
    return text;
  }

 private:
  bool is_start_ = true;
  std::string mark_;  // Of UTF-16.
  std::string pending_;
};

// Where the first stretch of `text` ends. A word as long as a stretch is cut between characters.
size_t EndOfStretch(std::string& text) {
  if (const size_t at = text.find_last_of("\n\r"); at != std::string::npos) return at + 1;
  MakeSpacesAscii(text);
  if (const size_t at = text.find_last_of(" \t\n\v\f"); at != std::string::npos) return at + 1;
  size_t end = text.size() - 1;
  while (end + 4 > text.size() && (text[end] & 0xC0) == 0x80) --end;
  return end;
}

}  // namespace

absl::Status ForEachStretch(NextBytes next, absl::FunctionRef<absl::Status(std::string)> take) {
  Decoder decoder;
  std::string text;
  while (true) {
    SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, next());
    SLUICE_ASSIGN_OR_RETURN(const std::string decoded, decoder.Decode(bytes));
    if (absl::StrContains(decoded, '\0')) {
      return InvalidArgument("it is not text: it has a zero byte. Unpack it, or save it as UTF-8.");
    }
    text += decoded;
    if (bytes.empty()) return take(std::move(text) + '\n');
    if (text.size() < kStretchSize) continue;
    const size_t end = EndOfStretch(text);
    SLUICE_RETURN_IF_ERROR(take(text.substr(0, end)));
    text.erase(0, end);
  }
}

}  // namespace sluice::word2vec
