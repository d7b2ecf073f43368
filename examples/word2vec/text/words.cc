#include "word2vec/text/words.h"

#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <new>

#include <absl/strings/escaping.h>

namespace word2vec {
namespace {

const uint8_t* Bytes(absl::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

bool IsAscii(absl::string_view text) {
  char all = 0;
  for (const char byte : text) all = static_cast<char>(all | byte);
  return absl::ascii_isascii(all);
}

// Puts the byte that `replacement` gives, unless that is 0, in the place of each character.
std::string Replaced(absl::string_view text, char (*replacement)(ucs4_t)) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    ucs4_t character = static_cast<uint8_t>(text.front());
    const int size =
        absl::ascii_isascii(text.front()) ? 1 : u8_mbtoucr(&character, Bytes(text), text.size());
    if (const char other = size > 0 ? replacement(character) : '\0'; other != '\0') {
      result.push_back(other);
    } else {
      std::copy_n(text.begin(), std::max(size, 1), std::back_inserter(result));
    }
    text.remove_prefix(std::max(size, 1));
  }
  return result;
}

}  // namespace

void MakeSpacesAscii(std::string& text) {
  if (IsAscii(text)) return;
  text = Replaced(text, [](ucs4_t character) {
    if (character == U'\u0085' || character == U'\u2028' || character == U'\u2029') return '\n';
    // A byte-order mark inside a text is where files were joined.
    return character > 0x7F && (uc_is_property_white_space(character) || character == U'\uFEFF')
               ? ' '
               : '\0';
  });
}

std::string LowerCase(absl::string_view text) {
  if (IsAscii(text)) return absl::AsciiStrToLower(text);
  std::string result;
  while (!text.empty()) {
    const uint8_t* invalid = u8_check(Bytes(text), text.size());
    const size_t valid = invalid == nullptr ? text.size() : invalid - Bytes(text);
    size_t size = 0;
    const std::unique_ptr<uint8_t, decltype(&std::free)> lower(
        u8_tolower(Bytes(text), valid, nullptr, nullptr, nullptr, &size), std::free);
    if (lower == nullptr) throw std::bad_alloc();
    result.append(reinterpret_cast<const char*>(lower.get()), size)
        .append(std::string(text.substr(valid, 1)));
    text = absl::ClippedSubstr(text, valid + 1);
  }
  return result;
}

std::string Normalized(absl::string_view text) {
  return Replaced(LowerCase(text), [](ucs4_t character) {
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_P) ? ' ' : '\0';
  });
}

std::string Printable(const std::string& word) {
  return std::ranges::any_of(word, absl::ascii_iscntrl) ? absl::Utf8SafeCHexEscape(word) : word;
}

std::string OneField(std::string word) {
  std::ranges::replace_if(
      word, [](char byte) { return byte == ' ' || absl::ascii_iscntrl(byte); }, '_');
  return word.empty() ? "_" : word;
}

bool IsUtf8(absl::string_view text) {
  return IsAscii(text) || u8_check(Bytes(text), text.size()) == nullptr;
}

}  // namespace word2vec
