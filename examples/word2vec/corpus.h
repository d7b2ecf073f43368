// A text as a sequence of word ids.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace word2vec {

// Stands between the words of two lines.
inline constexpr int32_t kLineEnd = -1;

struct Corpus {
  // By id: most frequent first, and equally frequent ones in the order in which they appear.
  std::vector<std::string> words;
  std::vector<int64_t> counts;
  std::vector<int32_t> text;
};

// Words are split at white space. A text with no words is an error.
absl::StatusOr<Corpus> ParseCorpus(std::string text);
absl::StatusOr<Corpus> ReadCorpus(const std::filesystem::path& path);

// Takes the words that occur fewer than `min_count` times out of the vocabulary and the text.
absl::StatusOr<Corpus> WithoutRareWords(Corpus corpus, int64_t min_count);

// Keeps at most `size` words, of which the first is "UNK" and stands for all that are left out.
// Lines are joined.
Corpus WithUnknownWord(Corpus corpus, int32_t size);

}  // namespace word2vec
