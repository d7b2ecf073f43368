// The words of a text, and how often each occurs.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include "word2vec/text/text.h"

namespace word2vec {

// By id: most frequent first, and equally frequent ones in the order in which they appear.
struct Vocabulary {
  int32_t size() const { return static_cast<int32_t>(words.size()); }

  std::vector<std::string> words;
  std::vector<int64_t> counts;
};

// Whenever it holds more than `capacity` words, it forgets the rarest. Those that come again are
// then counted too low.
absl::StatusOr<Vocabulary> CountWords(Text& text, size_t capacity);

// The pairs, such as "new york", whose count less `min_count` is more than `threshold` times what
// chance would give.
struct PhraseOptions {
  int64_t min_count;
  double threshold;
  size_t capacity;
};
absl::StatusOr<absl::flat_hash_set<std::string>> FindPhrases(Text& text,
                                                             const PhraseOptions& options);

// The `most` most frequent of the words that occur `min_count` times.
Vocabulary Trimmed(Vocabulary vocabulary, int64_t min_count, int64_t most);
// The words of both, with the sums of their counts.
Vocabulary Merged(const Vocabulary& a, const Vocabulary& b);

// Whether many of its words have capitals, or punctuation at their ends.
bool LooksRaw(const Vocabulary& vocabulary);

// A word and its count on each line.
absl::StatusOr<Vocabulary> ReadVocabulary(const std::filesystem::path& path);
absl::Status WriteVocabulary(const std::filesystem::path& path, const Vocabulary& vocabulary);

}  // namespace word2vec
