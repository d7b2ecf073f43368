// Finding the word that someone means.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

namespace word2vec {

// Its position among `words`. The error offers close spellings, the most frequent first.
absl::StatusOr<int32_t> FindWord(absl::Span<const std::string> words, const std::string& word);

}  // namespace word2vec
