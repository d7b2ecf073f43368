#include "word2vec/text/plain_text.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <absl/strings/match.h>
#include <re2/re2.h>

#include "sluice/status.h"
#include "word2vec/text/output_file.h"
#include "word2vec/text/words.h"

namespace sluice::word2vec {
namespace {

constexpr size_t kSampleSize = 1 << 16;

bool IsJson(const std::string& extension, absl::string_view sample) {
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return true;
  // A parser would not do, since the sample may end anywhere in a document.
  static constexpr LazyRE2 kStart = {
      R"re(^\s*(?:)re"
      R"re([\[\s]*\{\s*"(?:\\.|[^"\\\n])*"\s*:)re"                       // An object,
      R"re(|\[[\[\s]*"(?:\\.|[^"\\\n])*"\s*(?:,\s*"|\]\s*[,\]\r\n]))re"  // strings in an array,
      R"re(|\[[\[\s]*\d+(?:\s*,\s*\d+)+\s*\] *[,\]\r\n])re"              // numbers in one,
      R"re(|"[^"\n]*\\[nu"].*"\r?\n))re",                                // or an escaped string.
      RE2::Latin1};
  return RE2::PartialMatch({sample.data(), sample.size()}, *kStart);
}

// Prose has a space after a comma, but for the odd "1,000". A table has none, and its rows are
// either all as long, or hold little but short cells.
bool HasCells(absl::string_view sample, char separator) {
  constexpr size_t kMostSpacesInACell = 4;
  constexpr size_t kLeastEqualRows = 3;
  std::vector<size_t> rows;  // How many separators each has.
  size_t in_row = 0;
  size_t separators = 0;
  size_t spaces = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (sample[i] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (sample[i] == ' ') {
      ++spaces;
    } else if (sample[i] == separator && i + 1 < sample.size() &&
               !absl::ascii_isspace(sample[i + 1])) {
      ++in_row;
      ++separators;
    } else if (i > 0 && IsLineEnd(sample[i]) && !IsLineEnd(sample[i - 1])) {
      rows.push_back(std::exchange(in_row, 0));
    }
  }
  const auto rows_with_cells = rows.size() - std::ranges::count(rows, 0);
  if (separators == 0 || 2 * rows_with_cells < rows.size()) return false;
  return spaces <= kMostSpacesInACell * separators ||
         (rows.size() >= kLeastEqualRows &&
          std::ranges::adjacent_find(rows, std::not_equal_to()) == rows.end());
}

bool IsTable(const std::string& extension, absl::string_view sample) {
  const auto has = [&](char byte) { return absl::StrContains(sample, byte); };
  const bool is_named_so = extension == ".csv" || extension == ".tsv";
  // Tabs part words too, so they mislead only where a cell has several.
  if (is_named_so && has('\t') && has(' ')) return true;
  if (extension == ".csv" && std::ranges::any_of(absl::string_view(",;|\""), has)) return true;
  return HasCells(sample, ',') || HasCells(sample, ';');
}

// Whether much of the sample is in scripts that need no spaces, in runs too long to be words. Once
// segmented, a word of Chinese or Japanese has 2 characters on average, and one of Thai 4 letters.
bool IsUnsegmented(absl::string_view sample) {
  static constexpr LazyRE2 kSyllable = {R"([\p{Han}\p{Hiragana}])"};
  static constexpr LazyRE2 kLetter = {R"([\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"};
  constexpr int kLettersInASyllable = 3;
  constexpr int kMostLettersInAWord = 12;
  const auto count = [](absl::string_view word, const RE2& character) {
    int found = 0;
    for (re2::StringPiece rest(word.data(), word.size()); RE2::FindAndConsume(&rest, character);)
      ++found;
    return found;
  };
  int runs = 0;
  int letters = 0;
  size_t bytes = 0;
  const auto add = [&](absl::string_view word) {
    if (IsAscii(word)) return;
    const int own = (kLettersInASyllable * count(word, *kSyllable)) + count(word, *kLetter);
    if (own == 0) return;
    ++runs;
    letters += own;
    bytes += word.size();
  };
  Tokenize(sample, add, [] {});
  return bytes > sample.size() / 4 && letters > kMostLettersInAWord * runs;
}

absl::Status Refusal(absl::string_view what, absl::string_view remedy) {
  return InvalidArgument("it looks like %s.\n%s\nIf white space does part its words, add --as-is.",
                         what, remedy);
}

}  // namespace

absl::Status CheckIsPlainText(const std::string& name, absl::string_view start) {
  const std::string extension = FileName(name).extension;
  std::string sample(start.substr(0, kSampleSize));
  MakeSpacesAscii(sample);
  if (IsJson(extension, sample)) {
    return Refusal("JSON, whose keys and escapes would become words",
                   "Take its text out: jq -r .text FILE | sluice-word2vec train - -o OUTPUT");
  }
  if (IsTable(extension, sample)) {
    return Refusal("a table, whose cells would run together",
                   "Keep only its column of text, or make each cell a word: "
                   "tr ' ,' '_ ' <FILE | sluice-word2vec train - -o OUTPUT");
  }
  if (IsUnsegmented(sample)) {
    return Refusal("Chinese, Japanese or Thai with no spaces, whose sentences would become words",
                   "Run it through a word segmenter first.");
  }
  return absl::OkStatus();
}

}  // namespace sluice::word2vec
