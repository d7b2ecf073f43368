#include "kernels/data/iterator.h"

#include "core/guard.h"
#include "core/threads/run_limits.h"

namespace sluice::internal {

Pulled::Pulled(absl::Status status) : outcome_(status.ok() ? kElement : kError) {
  if ((absl::IsCancelled(status) || absl::IsDeadlineExceeded(status)) && !RunLimits::Check().ok()) {
    outcome_ = kNotYet;
  } else {
    error_ = std::move(status);
  }
}

// Every loop of every stage comes through here, so this is where they all heed the limits.
Pulled Cursor::Next(Tuple& element) {
  if (!RunLimits::Check().ok() || Background::ShouldYield()) return Pulled::kNotYet;
  if (returned_) {
    element = *std::exchange(returned_, std::nullopt);
    return Pulled::kElement;
  }
  if (has_ended()) return Pulled::kEnd;
  Pulled pulled = CatchExceptions([&] { return iterator_->Next(element); });
  if (pulled == Pulled::kEnd) Close();
  return pulled;
}

Pulled Cursor::UseNext(Tuple& element, absl::FunctionRef<Pulled(Tuple&)> use) {
  if (Pulled pulled = Next(element); pulled != Pulled::kElement) return pulled;
  Pulled used = use(element);
  if (used == Pulled::kNotYet) returned_ = std::move(element);
  return used;
}

void Cursor::Restart() {
  Close();
  iterator_ = dataset_->stage->open(*dataset_);
}

void Cursor::Keep(Archive& archive) {
  bool is_over = has_ended();
  archive(returned_, is_over);
  if (is_over || !archive.ok()) {
    if (archive.is_loading()) Close();
    return;
  }
  iterator_->Keep(archive);
}

// The shared state comes last, since to open an iterator may change it.
void Cursor::KeepWithDataset(Archive& archive) {
  Keep(archive);
  for (const Dataset* dataset : DatasetsWithin(*dataset_)) {
    if (dataset->state != nullptr) dataset->state->Keep(archive);
  }
}

}  // namespace sluice::internal
