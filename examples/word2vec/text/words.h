// What a word is.
#pragma once

#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/string_view.h>

namespace word2vec {

// Replaces the rest of Unicode's white space.
void MakeSpacesAscii(std::string& text);

// By Unicode's rules. Bytes that are not UTF-8 are kept.
std::string LowerCase(absl::string_view text);
// Lower case, with spaces for punctuation.
std::string Normalized(absl::string_view text);

// With escapes for the control characters, which would garble a terminal.
std::string Printable(const std::string& word);
// With '_' for what another reader would take for its end. A model's tokens may be anything.
std::string OneField(std::string word);

bool IsUtf8(absl::string_view text);

// Calls `on_word` for each run between ASCII spaces, and `on_line_end` for each CR or LF.
void Tokenize(absl::string_view text, auto on_word, auto on_line_end) {
  for (const char* next = text.begin(); next != text.end();) {
    if (absl::ascii_isspace(*next)) {
      if (*next == '\n' || *next == '\r') on_line_end();
      ++next;
    } else {
      const char* const first = next;
      while (next != text.end() && !absl::ascii_isspace(*next)) ++next;
      on_word(absl::string_view(first, next - first));
    }
  }
}

}  // namespace word2vec
