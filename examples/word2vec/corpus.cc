#include "word2vec/corpus.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "sluice/file.h"
#include "sluice/status.h"

namespace word2vec {
namespace {

// These are all that have Unicode's White_Space property, beyond ASCII.
void MakeSpacesAscii(std::string& text) {
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements = {
      {"\u0085", "\n"}, {"\u2028", "\n"}, {"\u2029", "\n"}};
  for (const char* space :
       {"\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
        "\u2007", "\u2008", "\u2009", "\u200A", "\u202F", "\u205F", "\u3000"}) {
    replacements.emplace_back(space, " ");
  }
  absl::StrReplaceAll(replacements, &text);
}

// Calls `on_word` for each word, and `on_line_end` for each CR or LF.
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

// Word `order[i]` becomes word i. Those that are not listed become word 0.
Corpus Renumbered(Corpus corpus, const std::vector<int32_t>& order) {
  Corpus result = {.words = {}, .counts = {}, .text = std::move(corpus.text)};
  std::vector<int32_t> new_ids(corpus.words.size());
  for (const int32_t id : order) {
    new_ids[id] = static_cast<int32_t>(result.words.size());
    result.words.push_back(std::move(corpus.words[id]));
    result.counts.push_back(corpus.counts[id]);
  }
  for (int32_t& id : result.text) {
    if (id != kLineEnd) id = new_ids[id];
  }
  return result;
}

}  // namespace

absl::StatusOr<Corpus> ParseCorpus(std::string text) {
  if (const size_t at = text.find('\0'); at != absl::string_view::npos) {
    return sluice::InvalidArgument(
        "it is not text: byte %d is zero. Unpack it, or save it as UTF-8.", at);
  }
  MakeSpacesAscii(text);

  Corpus corpus;
  absl::flat_hash_map<absl::string_view, int32_t> ids;
  const auto add_word = [&](absl::string_view word) {
    const auto [entry, is_new] = ids.try_emplace(word, ids.size());
    if (is_new) corpus.words.emplace_back(word);
    corpus.text.push_back(entry->second);
  };
  const auto end_line = [&] {
    if (!corpus.text.empty() && corpus.text.back() != kLineEnd) corpus.text.push_back(kLineEnd);
  };
  Tokenize(text, add_word, end_line);
  end_line();
  if (ids.empty()) return sluice::InvalidArgument("it has no words");

  corpus.counts.resize(ids.size());
  for (const int32_t id : corpus.text) {
    if (id != kLineEnd) ++corpus.counts[id];
  }
  std::vector<int32_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int32_t id) { return corpus.counts[id]; });
  return Renumbered(std::move(corpus), order);
}

absl::StatusOr<Corpus> ReadCorpus(const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, sluice::ReadFile(path));
  SLUICE_ASSIGN_OR_RETURN(std::string text,
                          sluice::WithContext(path.string(), sluice::DecodeText(std::move(bytes))));
  return sluice::WithContext(path.string(), ParseCorpus(std::move(text)));
}

absl::StatusOr<Corpus> WithoutRareWords(Corpus corpus, int64_t min_count) {
  const auto size = std::ranges::count_if(corpus.counts, [&](int64_t n) { return n >= min_count; });
  if (size == 0) {
    return sluice::InvalidArgument(
        "no word occurs %d times; the most frequent has a count of %d. "
        "Use a longer text, or lower --min-count.",
        min_count, corpus.counts.front());
  }
  corpus.words.resize(size);
  corpus.counts.resize(size);
  std::erase_if(corpus.text, [&](int32_t id) { return id >= size; });
  return corpus;
}

Corpus WithUnknownWord(Corpus corpus, int32_t size) {
  constexpr absl::string_view kUnknown = "UNK";
  const auto unknown = static_cast<int32_t>(corpus.words.size());
  std::vector<int32_t> order = {unknown};
  for (int32_t id = 0; id < unknown && std::ssize(order) < size; ++id) {
    if (corpus.words[id] != kUnknown) order.push_back(id);
  }
  corpus.words.emplace_back(kUnknown);
  corpus.counts.push_back(0);
  std::erase(corpus.text, kLineEnd);

  Corpus result = Renumbered(std::move(corpus), order);
  result.counts.front() = std::ranges::count(result.text, 0);
  return result;
}

}  // namespace word2vec
