// Printing the answers to queries, for people or for programs.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/types/span.h>

#include "sluice/word_vectors.h"

namespace sluice::word2vec {

enum class Style : uint8_t { kPlain, kTsv, kJson };

// A word, a sentence, a pair or the three words of an analogy, as the user gave them.
using Query = std::vector<std::string>;

class Answers {
 public:
  Answers(Style style, std::ostream& out) : style_(style), out_(out) {}

  // `heading` is the line that comes before them in the plain style, unless it is empty.
  void AddNeighbours(const Query& query, const std::string& heading, const WordNeighbours& found,
                     absl::Span<const std::string> words);
  void AddSimilarity(const Query& query, float cosine);
  void AddVector(const Query& query, absl::Span<const float> vector);
  void AddFailure(const Query& query, const absl::Status& cause);

  // The causes of the first failures, each after the name of the vectors.
  absl::Status Failures(const std::string& file) const;

 private:
  void AddJson(const Query& query, const char* key, const std::string& value);

  Style style_;
  std::ostream& out_;
  std::vector<absl::Status> first_failures_;
  int64_t num_failures_ = 0;
};

}  // namespace sluice::word2vec
