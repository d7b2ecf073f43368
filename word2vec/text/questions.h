// Files of word pairs or analogies, which vectors are scored on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace sluice::word2vec {

struct Question {
  std::vector<std::string> words;  // Two or four, as Caseless gives them.
  double similarity = 0;           // Of a pair.
  std::vector<int32_t> ids = {};   // Left for the caller to fill.
};

// At least one, and all of a kind. Skips a heading, and lines that start with '#' or ':'.
absl::StatusOr<std::vector<Question>> ReadQuestions(const std::filesystem::path& file);

}  // namespace sluice::word2vec
