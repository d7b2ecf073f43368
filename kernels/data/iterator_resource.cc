#include "kernels/data/iterator_resource.h"

#include <utility>

#include "sluice/status.h"

namespace sluice::internal {

absl::Status IteratorResource::Start(const DatasetPtr& dataset,
                                     std::shared_ptr<Background> background) {
  Turnstile::Pass pass(turnstile_);
  if (!pass.is_granted() && pass.refusal().state == Progress::kStuck) {
    return FailedPrecondition("an iterator cannot be started by a function of its own dataset");
  }
  pass.Wait();
  if (cursor_) {
    // A turn that is still reading ahead for it could draw from the random ops of its functions.
    cursor_.reset();
    background_->Pause();
    background_->Resume();
  }
  background_ = std::move(background);
  dataset_ = ShardFor(replica_, dataset);
  fingerprint_.reset();
  if (position_to_load_.empty()) RewindFunctions(*dataset_);
  cursor_.emplace(dataset_);
  return absl::OkStatus();
}

absl::StatusOr<Progress> IteratorResource::TryNext(std::optional<Tuple>& element) {
  std::shared_ptr<Background> background;
  {
    const Turnstile::Pass pass(turnstile_);
    if (!pass.is_granted()) return pass.refusal();
    if (!cursor_) {
      return FailedPrecondition(
          "the iterator has no dataset yet. Run its initialiser, a MakeIterator node, first.");
    }
    if (!position_to_load_.empty()) SLUICE_RETURN_IF_ERROR(TakeUpPosition());
    const Pulled pulled = cursor_->Next(element.emplace());
    SLUICE_RETURN_IF_ERROR(pulled.error());
    if (pulled == Pulled::kEnd) element.reset();
    if (pulled != Pulled::kNotYet) return Progress{Progress::kDone};
    background = background_;
  }
  return HelpMeanwhile(*background);
}

void IteratorResource::Keep(Archive& archive) {
  Turnstile::Pass pass(turnstile_);
  // The thread that has it can only be saving the state of one of the dataset's functions.
  if (!pass.is_granted() && pass.refusal().state == Progress::kStuck) return;
  pass.Wait();
  if (archive.is_loading() || !position_to_load_.empty() || !cursor_) {
    archive(position_to_load_);
    if (archive.is_loading() && !position_to_load_.empty() && cursor_) cursor_->Close();
    return;
  }
  Archive own;
  KeepPosition(own);
  absl::StatusOr<std::string> position = std::move(own).Finish();
  archive.Fail(position.status());
  if (position.ok()) archive(*position);
}

void IteratorResource::KeepPosition(Archive& archive) {
  if (!fingerprint_) fingerprint_ = FingerprintOf(*dataset_);
  uint64_t saved = *fingerprint_;
  archive(saved);
  if (saved != *fingerprint_) {
    archive.Fail(FailedPrecondition(
        "the checkpoint has its position in other data, or in data that a random op without a seed "
        "has made. To read this data from its start, give --rewind, or RestoreOptions::rewind."));
    return;
  }
  cursor_->KeepWithDataset(archive);
}

absl::Status IteratorResource::TakeUpPosition() {
  cursor_.emplace(dataset_);
  Archive archive(position_to_load_);
  KeepPosition(archive);
  SLUICE_RETURN_IF_ERROR(std::move(archive).Finish());
  position_to_load_ = std::string();
  return absl::OkStatus();
}

}  // namespace sluice::internal
