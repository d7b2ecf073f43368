// Finding the word that someone means.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace sluice::word2vec {

// What the tokens that start a word begin with, if `words` are a language model's. There "the" is
// the end of a word such as "bathe", and the word itself is "▁the" or "Ġthe".
absl::string_view WordStartMark(absl::Span<const std::string> words);

// Its position among `words`, with that mark if they have it so. The error offers close spellings,
// the most frequent first.
absl::StatusOr<int32_t> FindWord(absl::Span<const std::string> words, const std::string& word);

}  // namespace sluice::word2vec
