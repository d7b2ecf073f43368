// Datasets with several inputs.
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// An input is opened when it is first needed, so one that many paths lead to costs no more than its
// elements do.
class Combiner : public Iterator {
 public:
  explicit Combiner(const Dataset& dataset) : Iterator(dataset), inputs_(dataset.inputs.size()) {}

  void Keep(Archive& archive) override {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (archive.Number(inputs_[i] ? 1 : 0) != 0) archive(input(i));
    }
  }

 protected:
  size_t num_inputs() const { return inputs_.size(); }
  Cursor& input(size_t i) {
    return inputs_[i] ? *inputs_[i] : inputs_[i].emplace(dataset().inputs[i]);
  }

 private:
  std::vector<std::optional<Cursor>> inputs_;
};

// After an error it still takes an element from each input, so that they stay in step.
class ZipIterator final : public Combiner {
 public:
  using Combiner::Combiner;

  Pulled Next(Tuple& element) override {
    for (; next_ < num_inputs(); ++next_) {
      Pulled pulled = input(next_).Next(element);
      if (pulled == Pulled::kEnd || pulled == Pulled::kNotYet) return pulled;
      error_.Update(pulled.error());
      if (error_.ok()) std::ranges::move(element, std::back_inserter(zipped_));
    }
    next_ = 0;
    element = std::exchange(zipped_, {});
    return std::exchange(error_, {});
  }

  void Keep(Archive& archive) override {
    Combiner::Keep(archive);
    archive(next_, zipped_, error_);
  }

 private:
  size_t next_ = 0;
  Tuple zipped_;
  absl::Status error_;
};

int64_t CountZipped(const Dataset& /*dataset*/, absl::Span<const int64_t> inputs) {
  if (std::ranges::count(inputs, kUnknownCount) > 0) return kUnknownCount;
  // As an unsigned number, kEndless is the largest.
  return std::ranges::min(inputs, {}, [](int64_t count) { return static_cast<uint64_t>(count); });
}

class ConcatenateIterator final : public Combiner {
 public:
  using Combiner::Combiner;

  Pulled Next(Tuple& element) override {
    Pulled pulled = input(0).Next(element);
    if (pulled != Pulled::kEnd) return pulled;
    return input(1).Next(element);
  }
};

int64_t CountConcatenated(const Dataset& /*dataset*/, absl::Span<const int64_t> inputs) {
  if (inputs[0] == kEndless || inputs[1] == kEndless) return kEndless;
  return std::min(inputs[0], inputs[1]) < 0 ? kUnknownCount : AddDims(inputs[0], inputs[1]);
}

// The elements of the first input say which of the others gives the next one.
class ChooseIterator final : public Combiner {
 public:
  explicit ChooseIterator(const Dataset& dataset)
      : Combiner(dataset),
        ends_with_first_(dataset.node->attrs.get<bool>("stop_on_empty_dataset")),
        num_left_(std::ssize(dataset.inputs) - 1) {}

  Pulled Next(Tuple& element) override {
    bool has_found = false;
    const auto take = [&](Tuple& choice) -> Pulled {
      SLUICE_ASSIGN_OR_RETURN(Cursor* const chosen, Chosen(choice));
      if (chosen->has_ended()) return Pulled::kElement;
      Pulled pulled = chosen->Next(element);
      has_found = pulled == Pulled::kElement;
      if (pulled == Pulled::kEnd && !ends_with_first_ && --num_left_ > 0) return Pulled::kElement;
      return pulled;
    };
    for (Tuple choice;;) {
      Pulled pulled = input(0).UseNext(choice, take);
      if (has_found || pulled != Pulled::kElement) return pulled;
    }
  }

  void Keep(Archive& archive) override {
    Combiner::Keep(archive);
    archive(num_left_);
  }

 private:
  absl::StatusOr<Cursor*> Chosen(const Tuple& choice) {
    SLUICE_RETURN_IF_ERROR(dataset().Blamed(CheckTuple(choice, {DType::kInt64}, {PartialShape()})));
    const auto index = choice.front().scalar<int64_t>();
    if (static_cast<uint64_t>(index) < num_inputs() - 1) return &input(index + 1);
    return dataset().Blamed(
        InvalidArgument("there is no dataset %d of %d", index, num_inputs() - 1));
  }

  const bool ends_with_first_;
  int64_t num_left_;
};

}  // namespace

const Stage kZipStage = {OpenAs<ZipIterator>, nullptr, CountZipped};
const Stage kConcatenateStage = {OpenAs<ConcatenateIterator>, nullptr, CountConcatenated};
const Stage kChooseStage = {OpenAs<ChooseIterator>};

}  // namespace sluice::internal
