// Showing what has been learnt: the nearest words of a few frequent ones.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/graph_builder.h"
#include "sluice/session.h"

namespace word2vec {

class NearestWords {
 public:
  // Adds the nodes that compare `vectors`, of shape [words, dimensions], with those of 16 words
  // that are spread evenly over the `among` most frequent.
  NearestWords(const sluice::Output& vectors, int64_t among);

  // For each of those words a line, "Nearest to WORD: ...", with the 8 nearest by cosine.
  absl::StatusOr<std::string> Describe(const sluice::Session& session,
                                       absl::Span<const std::string> words) const;

 private:
  std::vector<int32_t> queries_;
  sluice::Output similarity_;  // [queries, words]
};

}  // namespace word2vec
