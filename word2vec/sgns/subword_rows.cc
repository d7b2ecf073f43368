#include "word2vec/sgns/subword_rows.h"

#include <algorithm>

#include "word2vec/vectors/subword_model.h"

namespace sluice::word2vec {

SubwordRows::SubwordRows(absl::Span<const std::string> words, const NGrams& ngrams)
    : row_of_input(words.size() + ngrams.buckets, SubwordModel::kNoRow) {
  const auto use = [&](size_t input) {
    if (row_of_input[input] == SubwordModel::kNoRow) row_of_input[input] = num_rows++;
    rows.push_back(row_of_input[input]);
  };
  std::vector<int32_t> buckets;
  for (size_t id = 0; id < words.size(); ++id) {
    use(id);
    ngrams.FindBuckets(words[id], buckets);
    for (const int32_t bucket : buckets) use(words.size() + bucket);
    starts.push_back(std::ssize(rows));
  }
}

int32_t UsualBuckets(int64_t num_words) {
  constexpr int64_t kBucketsPerWord = 25;
  constexpr int64_t kFastTextsBuckets = 2'000'000;
  return static_cast<int32_t>(std::min(kBucketsPerWord * num_words, kFastTextsBuckets));
}

}  // namespace sluice::word2vec
