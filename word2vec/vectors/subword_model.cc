#include "word2vec/vectors/subword_model.h"

#include <algorithm>

#include "sluice/status.h"
#include "word2vec/threads.h"
#include "word2vec/vectors/row_loops.h"

namespace sluice::word2vec {
namespace {

// Finds the rows of one word after another, and averages them.
class Composer {
 public:
  explicit Composer(const SubwordModel& model) : model_(model) {}

  void Compose(absl::string_view word, std::optional<int32_t> id, float* vector) {
    model_.ngrams.FindBuckets(word, buckets_);
    rows_.clear();
    if (id) rows_.push_back(model_.InputRow(*id));
    for (const int32_t bucket : buckets_)
      rows_.push_back(model_.InputRow(model_.num_words() + bucket));
    const float share = 1 / static_cast<float>(std::max<size_t>(rows_.size(), 1));
    std::erase(rows_, nullptr);
    loops_.add_up(rows_.data(), std::ssize(rows_), model_.dimensions, share, vector);
  }

 private:
  const SubwordModel& model_;
  const RowLoops loops_ = ActiveRowLoops();
  std::vector<int32_t> buckets_;
  std::vector<const char*> rows_;
};

}  // namespace

UnalignedRows UnalignedRows::Of(const Tensor& matrix) {
  return {.bytes = reinterpret_cast<const char*>(matrix.values<float>().data()),
          .stride = matrix.dim(1) * int64_t{sizeof(float)},
          .owner = std::make_shared<Tensor>(matrix)};
}

const char* SubwordModel::InputRow(int64_t input) const {
  const int64_t row = row_of_input.empty() ? input : row_of_input[input];
  return row == kNoRow ? nullptr : inputs.row(row);
}

void SubwordModel::Compose(absl::string_view word, std::optional<int32_t> id,
                           absl::Span<float> vector) const {
  Composer(*this).Compose(word, id, vector.data());
}

absl::StatusOr<Tensor> SubwordModel::Compose(absl::Span<const std::string> words, int64_t first,
                                             int threads) const {
  constexpr int64_t kWordsPerTask = 256;
  SLUICE_ASSIGN_OR_RETURN(Tensor table,
                          Tensor::Allocate(DType::kFloat, {std::ssize(words), dimensions}));
  float* const vectors = table.mutable_values<float>().data();
  ForEachRange(std::ssize(words), kWordsPerTask, threads, [&](int64_t i, int64_t end) {
    for (Composer composer(*this); i < end; ++i)
      composer.Compose(words[i], static_cast<int32_t>(first + i), vectors + (i * dimensions));
  });
  return table;
}

}  // namespace sluice::word2vec
