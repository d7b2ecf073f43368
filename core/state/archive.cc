#include "core/state/archive.h"

#include <cstring>

namespace sluice::internal {

int64_t Archive::Number(int64_t number) {
  if (!unread_) {
    saved_.append(reinterpret_cast<const char*>(&number), sizeof number);
    return number;
  }
  Require(unread_->size() >= sizeof number);
  if (!ok()) return 0;
  std::memcpy(&number, unread_->data(), sizeof number);
  unread_->remove_prefix(sizeof number);
  return number;
}

size_t Archive::Count(size_t items) {
  items = static_cast<size_t>(Number(static_cast<int64_t>(items)));
  if (!unread_) return items;
  Require(items <= unread_->size());
  return ok() ? items : 0;
}

std::string Archive::Bytes(std::string bytes) {
  const size_t size = Count(bytes.size());
  if (unread_) {
    bytes.assign(unread_->data(), size);
    unread_->remove_prefix(size);
  } else {
    saved_ += bytes;
  }
  return bytes;
}

void Archive::Require(bool holds) {
  if (!holds) Fail(absl::DataLossError("the saved position is damaged, or is of another graph"));
}

absl::StatusOr<std::string> Archive::Finish() && {
  Require(!unread_ || unread_->empty());
  if (!ok()) return status_;
  return std::move(saved_);
}

void Keep(Archive& archive, std::string& text) { text = archive.Bytes(std::move(text)); }

void Keep(Archive& archive, absl::Status& status) {
  const auto code = static_cast<absl::StatusCode>(archive.Number(status.raw_code()));
  status = absl::Status(code, archive.Bytes(std::string(status.message())));
}

absl::StatusOr<std::string> Resumable::SaveState() const {
  Archive archive;
  Keep(archive);
  return std::move(archive).Finish();
}

absl::Status Resumable::LoadState(absl::string_view bytes) const {
  Archive archive(bytes);
  Keep(archive);
  return std::move(archive).Finish().status();
}

}  // namespace sluice::internal
