// Saving the state of an object as bytes, and loading it again.
//
// One function lists the fields for both directions, so the two cannot disagree:
//   void Keep(Archive& archive) { archive(next_, buffer_); }
// The order of the fields is a part of the format of checkpoints.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

// It remembers the first error. From then on, all that is loaded is zero or empty.
class Archive {
 public:
  Archive() = default;  // For saving.
  // For loading. `bytes` must outlive it.
  explicit Archive(absl::string_view bytes) : unread_(bytes) {}

  bool is_loading() const { return unread_.has_value(); }

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (Keep(*this, fields), ...);
  }

  // Each of these returns what it is given when saving, and what it has read when loading.
  int64_t Number(int64_t number);
  size_t Count(size_t items);  // Of those that follow, each of which takes at least a byte.
  std::string Bytes(std::string bytes);

  // For what loaded values must satisfy.
  void Require(bool holds);
  void Fail(const absl::Status& error) { status_.Update(error); }
  bool ok() const { return status_.ok(); }

  // What was saved. After loading, it is an error if anything is left over.
  absl::StatusOr<std::string> Finish() &&;

 private:
  std::optional<absl::string_view> unread_;
  std::string saved_;
  absl::Status status_;
};

void Keep(Archive& archive, std::string& text);
void Keep(Archive& archive, absl::Status& status);

template <std::integral T>
void Keep(Archive& archive, T& number) {
  number = static_cast<T>(archive.Number(static_cast<int64_t>(number)));
}

template <typename T>
  requires requires(T& object, Archive& archive) { object.Keep(archive); }
void Keep(Archive& archive, T& object) {
  object.Keep(archive);
}

// NOLINTBEGIN(misc-no-recursion): whatever can hold itself limits the depth.
template <typename T>
void Keep(Archive& archive, std::optional<T>& value) {
  if (archive.Number(value.has_value() ? 1 : 0) == 0) {
    value.reset();
    return;
  }
  archive(value ? *value : value.emplace());
}

template <typename List>
  requires requires(List& list) { list.emplace_back(); }
void Keep(Archive& archive, List& list) {
  const size_t size = archive.Count(list.size());
  if (!archive.is_loading()) {
    for (auto& item : list) archive(item);
    return;
  }
  list.clear();
  while (list.size() < size && archive.ok()) archive(list.emplace_back());
}
// NOLINTEND(misc-no-recursion)

// A stateful kernel whose state is a part of a job's position.
class Resumable {
 public:
  virtual ~Resumable() = default;

  // It may save nothing, and is then not loaded.
  virtual void Keep(Archive& archive) const = 0;
  // Starts again, as the random ops in a dataset's functions do for each new iterator.
  virtual void Rewind() const {}

  absl::StatusOr<std::string> SaveState() const;
  absl::Status LoadState(absl::string_view bytes) const;
};

}  // namespace sluice::internal
