// Datasets whose function makes further datasets, and whose elements are those of the latter.
#include <deque>
#include <map>

#include "core/system/machine.h"
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// A cursor over the dataset that a function has made. It is saved as the arguments of that call,
// and the call is repeated to load it.
class InnerCursor {
 public:
  bool is_open() const { return cursor_.has_value(); }

  // It leaves the arguments as they are if it fails.
  absl::Status Open(const Dataset& outer, const BoundFunction& function, Tuple& arguments) {
    const Callable& callable = *function.callable;
    if (callable.depends_on_order()) {
      SLUICE_ASSIGN_OR_RETURN(random_state_, callable.SaveState());
    }
    SLUICE_ASSIGN_OR_RETURN(const Tuple results, function(arguments));
    const absl::StatusOr<DatasetPtr> inner =
        Dataset::In(results.size() == 1 ? results.front() : Tensor());
    if (!inner.ok()) return outer.Blamed(inner.status());
    cursor_.emplace(*inner);
    arguments_ = std::move(arguments);
    return absl::OkStatus();
  }

  // It closes at its end.
  Pulled Next(Tuple& element) {
    Pulled pulled = cursor_->Next(element);
    if (pulled == Pulled::kEnd) {
      cursor_.reset();
      arguments_.clear();
    }
    return pulled;
  }

  void Keep(Archive& archive, const Dataset& outer, const BoundFunction& function) {
    bool has_cursor = is_open();
    archive(has_cursor);
    if (!has_cursor) return;
    archive(arguments_, random_state_);
    if (archive.is_loading() && archive.ok()) archive.Fail(OpenAgain(outer, function));
    if (archive.ok()) cursor_->KeepWithDataset(archive);
  }

 private:
  // The function draws the numbers that it drew before, and then goes on from where it is now.
  absl::Status OpenAgain(const Dataset& outer, const BoundFunction& function) {
    const Callable& callable = *function.callable;
    Tuple arguments = arguments_;
    if (!callable.depends_on_order()) return Open(outer, function, arguments);
    SLUICE_ASSIGN_OR_RETURN(const std::string latest, callable.SaveState());
    SLUICE_RETURN_IF_ERROR(callable.LoadState(random_state_));
    absl::Status status = Open(outer, function, arguments);
    status.Update(callable.LoadState(latest));
    return status;
  }

  Tuple arguments_;
  std::string random_state_;
  std::optional<Cursor> cursor_;
};

// Where the length is left to TensorFlow, it takes it from the number of cores.
int64_t CycleLengthOf(const Dataset& dataset) {
  constexpr int64_t kThreadsPerParallelInput = 3;
  const int64_t length = dataset.Integer("cycle_length", /*otherwise=*/1);
  if (length > 0) return length;
  static const auto cores = std::max<int64_t>(std::ssize(CoresOfThisThread()), 1);
  const int64_t calls = dataset.Integer("num_parallel_calls", cores);
  return calls > 0 ? std::min(calls, cores) : DivideRoundingUp(cores, kThreadsPerParallelInput);
}

// A flat map is an interleave with a cycle of one.
class InterleaveIterator final : public Transformer {
 public:
  explicit InterleaveIterator(const Dataset& dataset)
      : Transformer(dataset),
        cycle_length_(CycleLengthOf(dataset)),
        block_length_(dataset.Integer("block_length", /*otherwise=*/1)) {}

  Pulled Next(Tuple& element) override {
    while (!input().has_ended() || num_open_ > 0) {
      // The cycle has only the places that have been used, however long it may be.
      if (place_ == cycle_.size()) cycle_.emplace_back();
      InnerCursor& inner = cycle_[place_];
      if (!inner.is_open()) {
        if (Pulled opened = Open(inner); opened != Pulled::kElement) return opened;
        continue;
      }
      Pulled pulled = inner.Next(element);
      if (pulled == Pulled::kEnd) {
        --num_open_;
        GoToNextPlace();
        continue;
      }
      if (pulled == Pulled::kElement && ++taken_in_block_ >= block_length_) GoToNextPlace();
      return pulled;
    }
    return Pulled::kEnd;
  }

  void Keep(Archive& archive) override {
    archive(input(), cycle_length_, place_, taken_in_block_);
    cycle_.resize(archive.Count(cycle_.size()));
    archive.Require(place_ <= cycle_.size() && cycle_.size() <= cycle_length_);
    for (InnerCursor& inner : cycle_) inner.Keep(archive, dataset(), dataset().function());
    num_open_ = std::ranges::count_if(cycle_, &InnerCursor::is_open);
  }

 private:
  // Gives kElement if the caller can go on. Once the input has ended, the place is passed over.
  Pulled Open(InnerCursor& inner) {
    Tuple arguments;
    Pulled pulled = input().UseNext(
        arguments, [&](Tuple& next) { return inner.Open(dataset(), dataset().function(), next); });
    if (pulled == Pulled::kElement) ++num_open_;
    if (pulled != Pulled::kEnd) return pulled;
    GoToNextPlace();
    return Pulled::kElement;
  }

  void GoToNextPlace() {
    taken_in_block_ = 0;
    if (++place_ >= (input().has_ended() ? cycle_.size() : cycle_length_)) place_ = 0;
  }

  uint64_t cycle_length_;
  const int64_t block_length_;
  std::deque<InnerCursor> cycle_;
  uint64_t place_ = 0;
  int64_t taken_in_block_ = 0;
  int64_t num_open_ = 0;
};

absl::Status PrepareInterleave(Dataset& dataset, const Site& /*site*/) {
  constexpr int64_t kAutomatic = -1;
  if (dataset.Integer("cycle_length") != kAutomatic) {
    SLUICE_RETURN_IF_ERROR(dataset.RequireAtLeast("cycle_length", 1));
  }
  return dataset.RequireAtLeast("block_length", 1);
}

// Gathers elements by key, and has a function make a dataset of each group that is full. At the end
// of the input the others follow, in the order of their keys.
class GroupIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  Pulled Next(Tuple& element) override {
    while (true) {
      if (inner_.is_open()) {
        if (Pulled pulled = inner_.Next(element); pulled != Pulled::kEnd) return pulled;
      }
      if (Pulled found = FindFullGroup(); found != Pulled::kElement) return found;
      if (Pulled opened = OpenFullGroup(); opened != Pulled::kElement) return opened;
    }
  }

  void Keep(Archive& archive) override {
    std::vector<Group> groups;
    for (auto& [key, group] : std::exchange(groups_, {})) groups.push_back(std::move(group));
    archive(input(), groups, full_);
    for (Group& group : groups) groups_[group.key] = std::move(group);
    inner_.Keep(archive, dataset(), dataset().functions[kReduce]);
  }

 private:
  enum Function : uint8_t { kKey, kReduce, kWindowSize };

  struct Group {
    void Keep(Archive& archive) { archive(key, capacity, elements); }

    int64_t key = 0;
    int64_t capacity = 0;
    std::vector<Tuple> elements;
  };

  absl::StatusOr<int64_t> Ask(Function function, const Tuple& arguments) const {
    SLUICE_ASSIGN_OR_RETURN(const Tuple answer, dataset().functions[function](arguments));
    SLUICE_RETURN_IF_ERROR(dataset().Blamed(CheckTuple(answer, {DType::kInt64}, {PartialShape()})));
    return answer.front().scalar<int64_t>();
  }

  absl::Status AddToGroup(Tuple& element) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t key, Ask(kKey, element));
    if (!groups_.contains(key)) {
      SLUICE_ASSIGN_OR_RETURN(const int64_t size, Ask(kWindowSize, {Tensor::Scalar(key)}));
      if (size < 1) {
        return dataset().Blamed(InvalidArgument("the window of key %d has the size %d", key, size));
      }
      groups_[key] = {key, size, {}};
    }
    Group& group = groups_[key];
    group.elements.push_back(std::move(element));
    if (std::ssize(group.elements) >= group.capacity)
      full_ = std::move(groups_.extract(key).mapped());
    return absl::OkStatus();
  }

  Pulled FindFullGroup() {
    for (Tuple element; !full_;) {
      Pulled pulled = input().UseNext(element, [&](Tuple& next) { return AddToGroup(next); });
      if (pulled == Pulled::kEnd && !groups_.empty()) {
        full_ = std::move(groups_.extract(groups_.begin()).mapped());
      } else if (pulled != Pulled::kElement) {
        return pulled;
      }
    }
    return Pulled::kElement;
  }

  Pulled OpenFullGroup() {
    Tuple tensors;
    for (const Tuple& element : full_->elements) {
      tensors.insert(tensors.end(), element.begin(), element.end());
    }
    const int64_t width = tensors.empty() ? 1 : std::ssize(full_->elements.front());
    SLUICE_ASSIGN_OR_RETURN(Tensor window,
                            MakeHandle(ListDatasetOf(std::move(tensors), width), DType::kVariant));
    Tuple arguments = {Tensor::Scalar(full_->key), std::move(window)};
    Pulled opened = inner_.Open(dataset(), dataset().functions[kReduce], arguments);
    if (opened != Pulled::kNotYet) full_.reset();
    return opened;
  }

  std::map<int64_t, Group> groups_;
  std::optional<Group> full_;
  InnerCursor inner_;
};

}  // namespace

const Stage kInterleaveStage = {OpenAs<InterleaveIterator>, PrepareInterleave};
const Stage kGroupStage = {OpenAs<GroupIterator>};

}  // namespace sluice::internal
