// Going through the elements of a dataset.
//
// A consumer pulls, and the work is done on its thread. An iterator never waits: if its next
// element depends on another thread, or the run must stop, it says so and keeps what it has. So all
// of its state is in its members between two calls, which is also what lets a checkpoint have it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <absl/functional/function_ref.h>

#include "kernels/data/dataset.h"

namespace sluice::internal {

// What has come of asking for an element.
class [[nodiscard]] Pulled {
 public:
  enum Outcome : uint8_t { kElement, kEnd, kNotYet, kError };

  // NOLINTBEGIN(*-explicit-constructor)
  Pulled(Outcome outcome) : outcome_(outcome) {}
  // An error that only says that the thread's run must stop is kNotYet, and OK is kElement.
  Pulled(absl::Status status);
  // NOLINTEND(*-explicit-constructor)

  bool operator==(Outcome outcome) const { return outcome_ == outcome; }
  const absl::Status& error() const { return error_; }

 private:
  Outcome outcome_;
  absl::Status error_;
};

// One thread at a time uses it, and not after its end. An error costs the element that it is about.
class Iterator {
 public:
  // `dataset` must outlive it.
  explicit Iterator(const Dataset& dataset) : dataset_(dataset) {}
  virtual ~Iterator() = default;

  virtual Pulled Next(Tuple& element) = 0;
  // Only a new iterator is loaded.
  virtual void Keep(Archive& archive) = 0;

 protected:
  const Dataset& dataset() const { return dataset_; }

 private:
  const Dataset& dataset_;
};

// For Stage::open.
template <typename T>
std::unique_ptr<Iterator> OpenAs(const Dataset& dataset) {
  return std::make_unique<T>(dataset);
}

// A consumer's hold on an iterator and its dataset. It may be asked again after the end.
class Cursor {
 public:
  explicit Cursor(DatasetPtr dataset)
      : dataset_(std::move(dataset)), iterator_(dataset_->stage->open(*dataset_)) {}

  Pulled Next(Tuple& element);
  // Passes the next element to `use`. If that gives kNotYet, it must have left the element as it
  // was, which then comes again.
  Pulled UseNext(Tuple& element, absl::FunctionRef<Pulled(Tuple&)> use);

  // Goes on with a new iterator.
  void Restart();
  // Goes to the end at once, and frees files and buffers.
  void Close() { iterator_.reset(); }
  bool has_ended() const { return iterator_ == nullptr; }

  void Keep(Archive& archive);
  // For the cursor that a dataset was made for: also what its iterators share.
  void KeepWithDataset(Archive& archive);

 private:
  DatasetPtr dataset_;
  std::unique_ptr<Iterator> iterator_;
  std::optional<Tuple> returned_;
};

}  // namespace sluice::internal
