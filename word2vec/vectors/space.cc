#include "word2vec/vectors/space.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <absl/strings/str_cat.h>

#include "sluice/ops.h"
#include "word2vec/text/words.h"

namespace sluice::word2vec {
namespace {

float InverseLength(absl::Span<const float> vector) {
  double square = 0;
  for (const double x : vector) square += x * x;
  const auto inverse = static_cast<float>(1 / std::sqrt(square));
  return std::isfinite(inverse) ? inverse : 0;
}

}  // namespace

absl::StatusOr<Space> Space::Of(const VectorTable& vectors, int64_t among, int threads) {
  const GraphBuilder graph;
  const Output queries = Placeholder(graph, DType::kFloat);
  const Output table = Placeholder(graph, DType::kFloat);
  const Output products = MatMul(queries, table, {.transpose_b = true});
  SLUICE_ASSIGN_OR_RETURN(const auto session, Session::Create(graph, {.threads = threads}));
  SLUICE_ASSIGN_OR_RETURN(Plan plan,
                          session.Compile({.feeds = {queries, table}, .fetches = {products}}));
  return Space(vectors, std::min<int64_t>(among, vectors.size()), std::move(plan));
}

Space::Space(const VectorTable& vectors, int64_t among, Plan products)
    : vectors_(&vectors),
      among_(among),
      products_(std::move(products)),
      inverse_lengths_(vectors.size()) {
  for (int32_t id = 0; id < vectors.size(); ++id)
    inverse_lengths_[id] = InverseLength(vectors.row(id));
}

std::vector<float> Space::Direction(absl::Span<const int32_t> plus,
                                    absl::Span<const int32_t> minus) const {
  std::vector<float> sum(vectors_->dimensions());
  for (const auto& [ids, sign] : {std::pair(plus, 1.0F), std::pair(minus, -1.0F)}) {
    for (const int32_t id : ids) {
      for (size_t i = 0; i < sum.size(); ++i)
        sum[i] += sign * inverse_lengths_[id] * vectors_->row(id)[i];
    }
  }
  return sum;
}

absl::StatusOr<std::vector<Neighbours>> Space::Nearest(absl::Span<const float> queries,
                                                       size_t count) const {
  constexpr int64_t kMostProducts = 1 << 22;
  const int64_t width = vectors_->dimensions();
  const Tensor table =
      Tensor::Borrow({among_, width}, vectors_->values.values<float>().first(among_ * width));
  std::vector<Neighbours> all;
  while (!queries.empty()) {
    const absl::Span<const float> batch =
        queries.subspan(0, std::max<int64_t>(kMostProducts / among_, 1) * width);
    const int64_t rows = std::ssize(batch) / width;
    SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                            products_.Run({Tensor::Borrow({rows, width}, batch), table}));
    for (int64_t row = 0; row < rows; ++row) {
      all.push_back(Best(fetched[0].values<float>().subspan(row * among_, among_),
                         InverseLength(batch.subspan(row * width, width)), count));
    }
    queries.remove_prefix(batch.size());
  }
  return all;
}

Neighbours Space::Best(absl::Span<const float> products, float scale, size_t count) const {
  Neighbours best;
  float bar = -2;
  for (int32_t id = 0; id < among_ && scale > 0; ++id) {
    const float cosine = products[id] * scale * inverse_lengths_[id];
    if (!(cosine > bar) || !has_direction(id)) continue;
    best.insert(std::ranges::upper_bound(best, cosine, std::greater(), &Neighbour::cosine),
                {id, cosine});
    if (best.size() > count) best.pop_back();
    if (best.size() == count) bar = best.back().cosine;
  }
  return best;
}

absl::StatusOr<std::string> DescribeSomeWords(const VectorTable& vectors, int64_t among,
                                              int threads) {
  constexpr int64_t kWords = 16;
  constexpr size_t kNeighbours = 8;
  SLUICE_ASSIGN_OR_RETURN(const Space space, Space::Of(vectors, vectors.size(), threads));
  among = std::min<int64_t>(among, vectors.size());
  const int64_t count = std::min(kWords, among);
  std::vector<int32_t> ids;
  std::vector<float> queries;
  for (int64_t i = 1; i <= count; ++i) {
    ids.push_back(static_cast<int32_t>((i * among / count) - 1));
    std::ranges::copy(vectors.row(ids.back()), std::back_inserter(queries));
  }
  SLUICE_ASSIGN_OR_RETURN(std::vector<Neighbours> nearest, space.Nearest(queries, kNeighbours + 1));
  std::string lines;
  for (int64_t i = 0; i < count; ++i) {
    std::erase_if(nearest[i], [&](const Neighbour& found) { return found.id == ids[i]; });
    absl::StrAppend(&lines, "Nearest to ", Printable(vectors.words[ids[i]]), ":");
    for (size_t rank = 0; rank < std::min(kNeighbours, nearest[i].size()); ++rank) {
      absl::StrAppend(&lines, rank == 0 ? " " : ", ",
                      Printable(vectors.words[nearest[i][rank].id]));
    }
    lines += '\n';
  }
  return lines;
}

}  // namespace sluice::word2vec
