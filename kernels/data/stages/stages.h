// The kinds of dataset. Each takes the arguments of TensorFlow's op of that kind.
#pragma once

#include <cstdint>

#include "kernels/data/iterator.h"

namespace sluice::internal {

// sources.cc
extern const Stage kListStage;
extern const Stage kTensorStage;
extern const Stage kRangeStage;
extern const Stage kRandomStage;
extern const Stage kMatchingFilesStage;

// records.cc
extern const Stage kTfRecordStage;
extern const Stage kTextLineStage;
extern const Stage kFixedLengthStage;
extern const Stage kCsvStage;

// functions.cc
extern const Stage kMapStage;
extern const Stage kFilterStage;
extern const Stage kTakeWhileStage;
extern const Stage kScanStage;

// read_ahead.cc
extern const Stage kPrefetchStage;
extern const Stage kParallelMapStage;

// examples.cc
extern const Stage kParseExampleStage;

// nested.cc
extern const Stage kInterleaveStage;
extern const Stage kGroupStage;

// batches.cc
extern const Stage kBatchStage;
extern const Stage kUnbatchStage;
extern const Stage kWindowStage;

// epochs.cc
extern const Stage kShuffleStage;
extern const Stage kRepeatStage;
extern const Stage kCacheStage;

// selections.cc
extern const Stage kTakeStage;
extern const Stage kSkipStage;
extern const Stage kShardStage;
extern const Stage kEvenShardStage;  // Its shards are equally long.
extern const Stage kUniqueStage;
extern const Stage kIgnoreErrorsStage;
extern const Stage kAssertCountStage;

// combinations.cc
extern const Stage kZipStage;
extern const Stage kConcatenateStage;
extern const Stage kChooseStage;

// For Stage::count.
inline int64_t CountOfInput(const Dataset& /*dataset*/, absl::Span<const int64_t> inputs) {
  return inputs.front();
}
// How many pieces of `size` it takes to hold `count` elements, which may be endless or unknown.
inline int64_t CountOfPieces(int64_t count, int64_t size) {
  return count <= 0 ? count : ((count - 1) / size) + 1;
}

// Replaces an element by what the dataset's function makes of it, or else leaves it as it is.
absl::Status MapElement(const Dataset& dataset, Tuple& element);

// An iterator over the elements of the dataset's first input.
class Transformer : public Iterator {
 public:
  explicit Transformer(const Dataset& dataset) : Iterator(dataset), input_(dataset.input()) {}

  void Keep(Archive& archive) override { archive(input_); }

 protected:
  Cursor& input() { return input_; }

 private:
  Cursor input_;
};

}  // namespace sluice::internal
