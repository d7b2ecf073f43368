// Datasets that call a function on each element in turn.
#include "kernels/data/stages/stages.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// A function of TensorFlow 1 may end the data with the error that stands for its end.
absl::Status ErrorOfFunction(const Dataset& dataset, const absl::Status& error) {
  if (!absl::IsOutOfRange(error) || !dataset.node->attrs.get<bool>("preserve_cardinality")) {
    return error;
  }
  return absl::InvalidArgumentError(error.message());
}

class MapIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  Pulled Next(Tuple& element) override {
    return input().UseNext(element, [&](Tuple& next) { return MapElement(dataset(), next); });
  }
};

template <bool kEndsAtFirstMiss>
class FilterIterator final : public Transformer {
 public:
  using Transformer::Transformer;

  Pulled Next(Tuple& element) override {
    bool passes = false;
    const auto test = [&](Tuple& next) -> Pulled {
      SLUICE_ASSIGN_OR_RETURN(const Tuple answer, dataset().function()(next));
      SLUICE_RETURN_IF_ERROR(
          dataset().Blamed(CheckTuple(answer, {DType::kBool}, {PartialShape()})));
      passes = answer.front().template scalar<bool>();
      return !passes && kEndsAtFirstMiss ? Pulled::kEnd : Pulled::kElement;
    };
    while (true) {
      Pulled pulled = input().UseNext(element, test);
      if (passes || pulled != Pulled::kElement) return pulled;
    }
  }
};

// The function takes a state and an element, and gives the next of both.
class ScanIterator final : public Transformer {
 public:
  explicit ScanIterator(const Dataset& dataset)
      : Transformer(dataset),
        state_(dataset.List("initial_state").begin(), dataset.List("initial_state").end()) {}

  Pulled Next(Tuple& element) override {
    return input().UseNext(element, [&](Tuple& next) {
      absl::StatusOr<Tuple> results = dataset().function()(state_, next);
      if (!results.ok()) return ErrorOfFunction(dataset(), results.status());
      if (results->size() < state_.size()) {
        return dataset().Blamed(InvalidArgument("its function gives less than a state"));
      }
      const auto end_of_state = results->begin() + std::ssize(state_);
      std::move(results->begin(), end_of_state, state_.begin());
      results->erase(results->begin(), end_of_state);
      next = *std::move(results);
      return absl::OkStatus();
    });
  }
  void Keep(Archive& archive) override { archive(input(), state_); }

 private:
  Tuple state_;
};

}  // namespace

absl::Status MapElement(const Dataset& dataset, Tuple& element) {
  absl::StatusOr<Tuple> mapped = dataset.function()(element);
  if (!mapped.ok()) return ErrorOfFunction(dataset, mapped.status());
  element = *std::move(mapped);
  return absl::OkStatus();
}

const Stage kMapStage = {OpenAs<MapIterator>, nullptr, CountOfInput, /*passes_shards=*/true};
const Stage kFilterStage = {OpenAs<FilterIterator<false>>};
const Stage kTakeWhileStage = {OpenAs<FilterIterator<true>>};
const Stage kScanStage = {OpenAs<ScanIterator>, nullptr, CountOfInput};

}  // namespace sluice::internal
