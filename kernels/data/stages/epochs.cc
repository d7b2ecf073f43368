// Datasets that shape the passes over their input: shuffling, repeating and caching.
#include <deque>
#include <mutex>

#include "kernels/data/seeds.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

class ShuffleIterator final : public Transformer {
 public:
  explicit ShuffleIterator(const Dataset& dataset)
      : Transformer(dataset),
        size_(dataset.Integer("buffer_size")),
        words_(SeedSource::NextOf(dataset)) {}

  Pulled Next(Tuple& element) override {
    while (!input().has_ended() && (size_ == kUnknownCount || std::ssize(buffer_) < size_)) {
      Pulled pulled = input().Next(element);
      if (pulled == Pulled::kEnd) break;
      if (pulled != Pulled::kElement) return pulled;
      buffer_.push_back(std::move(element));
    }
    if (buffer_.empty()) return Pulled::kEnd;
    // As in TensorFlow, the oldest element takes the place of the one that is drawn.
    std::swap(buffer_.front(), buffer_[words_.Next() % buffer_.size()]);
    element = std::move(buffer_.front());
    buffer_.pop_front();
    return Pulled::kElement;
  }

  void Keep(Archive& archive) override { archive(input(), words_, buffer_); }

 private:
  const int64_t size_;  // kUnknownCount is all of the input.
  SeededWords words_;
  std::deque<Tuple> buffer_;
};

absl::Status PrepareShuffle(Dataset& dataset, const Site& site) {
  SeedSource::Attach(dataset, site,
                     dataset.node->attrs.get<bool>("reshuffle_each_iteration", true));
  if (dataset.Integer("buffer_size") == kUnknownCount) return absl::OkStatus();
  return dataset.RequireAtLeast("buffer_size", 1);
}

class RepeatIterator final : public Transformer {
 public:
  explicit RepeatIterator(const Dataset& dataset)
      : Transformer(dataset), passes_left_(dataset.Integer("count")) {}

  Pulled Next(Tuple& element) override {
    while (passes_left_ != 0) {
      Pulled pulled = input().Next(element);
      is_pass_empty_ &= pulled != Pulled::kElement;
      if (pulled != Pulled::kEnd) return pulled;
      if (passes_left_ < 0 ? is_pass_empty_ : --passes_left_ == 0) break;
      is_pass_empty_ = true;
      input().Restart();
    }
    return Pulled::kEnd;
  }

  void Keep(Archive& archive) override { archive(input(), passes_left_, is_pass_empty_); }

 private:
  int64_t passes_left_;  // If negative, there is no end but an empty pass.
  bool is_pass_empty_ = true;
};

int64_t CountRepeated(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  const int64_t passes = dataset.Integer("count");
  if (passes == 0 || inputs[0] == 0) return 0;
  if (passes < 0) return kEndless;
  return inputs[0] < 0 ? inputs[0] : MultiplyDims(inputs[0], passes);
}

using CachedElements = std::shared_ptr<std::vector<Tuple>>;

// It has the elements once an iterator has come to their end, and they never change after that.
class ElementCache final : public DatasetState {
 public:
  CachedElements elements() {
    const std::scoped_lock lock(mutex_);
    return elements_;
  }
  void Fill(std::vector<Tuple> all) {
    const std::scoped_lock lock(mutex_);
    if (elements_ == nullptr) elements_ = std::make_shared<std::vector<Tuple>>(std::move(all));
  }

  void Keep(Archive& archive) override {
    const std::scoped_lock lock(mutex_);
    const bool is_filled = archive.Number(elements_ != nullptr ? 1 : 0) != 0;
    if (archive.is_loading())
      elements_ = is_filled ? std::make_shared<std::vector<Tuple>>() : nullptr;
    if (is_filled) archive(*elements_);
  }

 private:
  std::mutex mutex_;
  CachedElements elements_;
};

class CacheIterator final : public Iterator {
 public:
  explicit CacheIterator(const Dataset& dataset)
      : Iterator(dataset), cache_(static_cast<ElementCache&>(*dataset.state)) {
    if (cache_.elements() == nullptr) input_.emplace(dataset.input());
  }

  Pulled Next(Tuple& element) override {
    if (input_) return NextOfInput(element);
    if (cached_ == nullptr) cached_ = cache_.elements();
    if (cached_ == nullptr || next_ >= cached_->size()) return Pulled::kEnd;
    element = (*cached_)[next_++];
    return Pulled::kElement;
  }

  void Keep(Archive& archive) override {
    archive(next_, gathered_);
    if (archive.Number(input_ ? 1 : 0) == 0) {
      input_.reset();
    } else {
      archive(input_ ? *input_ : input_.emplace(dataset().input()));
    }
  }

 private:
  Pulled NextOfInput(Tuple& element) {
    Pulled pulled = input_->Next(element);
    if (pulled == Pulled::kElement) gathered_.push_back(element);
    if (pulled == Pulled::kEnd) cache_.Fill(std::move(gathered_));
    return pulled;
  }

  ElementCache& cache_;
  std::optional<Cursor> input_;  // If the cache was empty at the start.
  std::vector<Tuple> gathered_;
  CachedElements cached_;
  uint64_t next_ = 0;
};

absl::Status PrepareCache(Dataset& dataset, const Site& site) {
  if (!dataset.Text("filename").empty()) {
    site.services.Warn(absl::StrFormat("%s: a graph writes no file, so it caches in memory",
                                       DescribeNode(dataset.node->name, dataset.node->op)));
  }
  dataset.state = std::make_shared<ElementCache>();
  return absl::OkStatus();
}

}  // namespace

const Stage kShuffleStage = {OpenAs<ShuffleIterator>, PrepareShuffle, CountOfInput,
                             /*passes_shards=*/true};
const Stage kRepeatStage = {OpenAs<RepeatIterator>, nullptr, CountRepeated, /*passes_shards=*/true};
const Stage kCacheStage = {OpenAs<CacheIterator>, PrepareCache, CountOfInput,
                           /*passes_shards=*/true};

}  // namespace sluice::internal
