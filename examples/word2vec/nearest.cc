#include "word2vec/nearest.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include <absl/strings/str_cat.h>

#include "sluice/ops.h"

namespace word2vec {
namespace {

constexpr int64_t kQueries = 16;
constexpr int64_t kNeighbours = 8;

std::vector<int32_t> NearestTo(int32_t query, absl::Span<const float> similarity) {
  std::vector<int32_t> ids;
  for (int32_t id = 0; id < std::ssize(similarity); ++id) {
    if (id != query && !std::isnan(similarity[id])) ids.push_back(id);
  }
  const auto end = ids.begin() + std::min(kNeighbours, std::ssize(ids));
  std::ranges::partial_sort(ids, end, std::greater(), [&](int32_t id) { return similarity[id]; });
  return {ids.begin(), end};
}

}  // namespace

NearestWords::NearestWords(const sluice::Output& vectors, int64_t among) {
  among = std::min(among, vectors.shape().dim(0));
  const int64_t count = std::min(kQueries, among);
  for (int64_t i = 1; i <= count; ++i) {
    queries_.push_back(static_cast<int32_t>((i * among / count) - 1));
  }
  // A query's own length does not change the order of its neighbours.
  const auto scope = vectors.graph().NameScope("similarity");
  const sluice::Output asked = Gather(vectors, sluice::Tensor::Vector<int32_t>(queries_));
  similarity_ = MatMul(asked, vectors, {.transpose_b = true}) * Rsqrt(Sum(Square(vectors), 1));
}

absl::StatusOr<std::string> NearestWords::Describe(const sluice::Session& session,
                                                   absl::Span<const std::string> words) const {
  SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {similarity_}));
  absl::Span<const float> rows = fetched[0].values<float>();
  std::string lines;
  for (const int32_t query : queries_) {
    absl::StrAppend(&lines, "Nearest to ", words[query], ":");
    const char* separator = " ";
    for (const int32_t id : NearestTo(query, rows.first(words.size()))) {
      absl::StrAppend(&lines, std::exchange(separator, ", "), words[id]);
    }
    lines += '\n';
    rows.remove_prefix(words.size());
  }
  return lines;
}

}  // namespace word2vec
