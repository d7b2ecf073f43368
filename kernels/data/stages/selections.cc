// Datasets that pass on some of the elements of their input.
#include <set>

#include "core/warnings.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// For both of these, a negative count is all elements.
class TakeIterator final : public Transformer {
 public:
  explicit TakeIterator(const Dataset& dataset)
      : Transformer(dataset), left_(dataset.Integer("count")) {}

  Pulled Next(Tuple& element) override {
    if (left_ == 0) return Pulled::kEnd;
    Pulled pulled = input().Next(element);
    if (pulled == Pulled::kElement && left_ > 0) --left_;
    return pulled;
  }
  void Keep(Archive& archive) override { archive(input(), left_); }

 private:
  int64_t left_;
};

class SkipIterator final : public Transformer {
 public:
  explicit SkipIterator(const Dataset& dataset)
      : Transformer(dataset), left_(dataset.Integer("count")) {}

  Pulled Next(Tuple& element) override {
    if (left_ < 0) return Pulled::kEnd;
    for (; left_ > 0; --left_) {
      if (Pulled pulled = input().Next(element); pulled != Pulled::kElement) return pulled;
    }
    return input().Next(element);
  }
  void Keep(Archive& archive) override { archive(input(), left_); }

 private:
  int64_t left_;
};

int64_t CountTaken(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  const int64_t count = dataset.Integer("count");
  if (count < 0 || inputs[0] == kUnknownCount) return inputs[0];
  return inputs[0] == kEndless ? count : std::min(count, inputs[0]);
}

int64_t CountUnskipped(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  const int64_t count = dataset.Integer("count");
  if (inputs[0] < 0) return inputs[0];
  return count < 0 ? 0 : std::max<int64_t>(inputs[0] - count, 0);
}

class ShardIterator final : public Transformer {
 public:
  explicit ShardIterator(const Dataset& dataset)
      : Transformer(dataset),
        shards_(dataset.Integer("num_shards")),
        index_(dataset.Integer("index")) {}

  Pulled Next(Tuple& element) override {
    while (true) {
      Pulled pulled = input().Next(element);
      if (pulled != Pulled::kElement || dealt_++ % shards_ == index_) return pulled;
    }
  }
  void Keep(Archive& archive) override { archive(input(), dealt_); }

 private:
  const uint64_t shards_;
  const uint64_t index_;
  uint64_t dealt_ = 0;
};

// The elements are dealt out in rounds, one to each shard. A last round with too few is dealt again
// until all have one: to leave it out would lose the same elements in each pass.
class EvenShardIterator final : public Transformer {
 public:
  explicit EvenShardIterator(const Dataset& dataset)
      : Transformer(dataset),
        shards_(dataset.Integer("num_shards")),
        index_(dataset.Integer("index")) {}

  Pulled Next(Tuple& element) override {
    while (round_.size() < shards_) {
      Pulled pulled = input().Next(element);
      if (pulled == Pulled::kEnd && !round_.empty()) break;
      if (pulled != Pulled::kElement) return pulled;
      round_.push_back(std::move(element));
    }
    element = std::move(round_[index_ % round_.size()]);
    round_.clear();
    return Pulled::kElement;
  }
  void Keep(Archive& archive) override { archive(input(), round_); }

 private:
  const uint64_t shards_;
  const uint64_t index_;
  std::vector<Tuple> round_;
};

absl::Status PrepareShard(Dataset& dataset, const Site& /*site*/) {
  const int64_t shards = dataset.Integer("num_shards");
  const int64_t index = dataset.Integer("index");
  if (index >= 0 && index < shards) return absl::OkStatus();
  return InvalidArgument("there is no shard %d of %d", index, shards);
}

int64_t CountShard(const Dataset& dataset, absl::Span<const int64_t> inputs) {
  if (inputs[0] < 0) return inputs[0];
  return CountOfPieces(std::max<int64_t>(inputs[0] - dataset.Integer("index"), 0),
                       dataset.Integer("num_shards"));
}

class UniqueIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  Pulled Next(Tuple& element) override {
    while (true) {
      if (Pulled pulled = input().Next(element); pulled != Pulled::kElement) return pulled;
      Archive key;
      key(element);
      SLUICE_ASSIGN_OR_RETURN(std::string bytes, std::move(key).Finish());
      if (seen_.insert(std::move(bytes)).second) return Pulled::kElement;
    }
  }
  void Keep(Archive& archive) override {
    std::vector keys(seen_.begin(), seen_.end());
    archive(input(), keys);
    seen_.insert(keys.begin(), keys.end());
  }

 private:
  std::set<std::string> seen_;
};

class IgnoreErrorsIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  // A file that may not be read, or that has changed, is no bad element: to skip it would hide the
  // remedy.
  Pulled Next(Tuple& element) override {
    while (true) {
      Pulled pulled = input().Next(element);
      if (pulled != Pulled::kError || absl::IsPermissionDenied(pulled.error()) ||
          absl::IsFailedPrecondition(pulled.error())) {
        return pulled;
      }
      if (dataset().node->attrs.get<bool>("log_warning")) PrintWarning(pulled.error().message());
    }
  }
};

class AssertCountIterator final : public Transformer {
 public:
  explicit AssertCountIterator(const Dataset& dataset)
      : Transformer(dataset), wanted_(dataset.Integer("cardinality")) {}

  Pulled Next(Tuple& element) override {
    Pulled pulled = input().Next(element);
    const bool has_more = pulled == Pulled::kElement && count_++ == wanted_;
    if (!has_more && (pulled != Pulled::kEnd || count_ == wanted_)) return pulled;
    return dataset().Blamed(FailedPrecondition("its input must have %d elements, but has %s%d",
                                               wanted_, has_more ? "at least " : "", count_));
  }
  void Keep(Archive& archive) override { archive(input(), count_); }

 private:
  const int64_t wanted_;
  int64_t count_ = 0;
};

int64_t AssertedCount(const Dataset& dataset, absl::Span<const int64_t> /*inputs*/) {
  return std::max(dataset.Integer("cardinality"), kUnknownCount);
}

}  // namespace

const Stage kTakeStage = {OpenAs<TakeIterator>, nullptr, CountTaken};
const Stage kSkipStage = {OpenAs<SkipIterator>, nullptr, CountUnskipped};
const Stage kShardStage = {OpenAs<ShardIterator>, PrepareShard, CountShard};
const Stage kEvenShardStage = {OpenAs<EvenShardIterator>};
const Stage kUniqueStage = {OpenAs<UniqueIterator>};
const Stage kIgnoreErrorsStage = {OpenAs<IgnoreErrorsIterator>};
const Stage kAssertCountStage = {OpenAs<AssertCountIterator>, nullptr, AssertedCount};

}  // namespace sluice::internal
