#include "core/state/readable_files.h"

#include <algorithm>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/graph/model_info.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// Empty if it cannot be told.
fs::path WithoutLinks(const fs::path& path) {
  // The system would read the name only up to there.
  if (absl::StrContains(path.native(), '\0')) return {};
  std::error_code unresolved;
  const fs::path absolute = fs::absolute(path.empty() ? "." : path, unresolved);
  // A pipe, such as /dev/stdin, has no path of its own.
  if (fs::is_fifo(absolute, unresolved) && fs::canonical(absolute, unresolved).empty()) {
    return fs::weakly_canonical(absolute.parent_path(), unresolved) / absolute.filename();
  }
  return fs::weakly_canonical(absolute, unresolved);
}

// Both are without links.
bool Holds(const fs::path& place, const fs::path& file) {
  const fs::path way = file.lexically_relative(place);
  return !place.empty() && !way.empty() && *way.begin() != "..";
}

// Stores file their contents under the first characters of a hash, or under all of it: "3f/9a41".
fs::path StoreOf(const fs::path& file, const fs::path& folder_of_links) {
  const auto is_pigeonhole = [&](const fs::path& folder) {
    return folder.filename().native().size() == 2 || folder.filename() == file.filename();
  };
  fs::path store = file.parent_path();
  while (is_pigeonhole(store) && !Holds(store.parent_path(), folder_of_links)) {
    store = store.parent_path();
  }
  return store;
}

}  // namespace

ReadableFiles::ReadableFiles(absl::Span<const fs::path> paths) {
  for (const fs::path& path : paths) {
    if (!path.empty()) places_.push_back(WithoutLinks(path));
  }
}

ReadableFiles ReadableFiles::WithFilesOf(const ModelInfo& model) const {
  if (model.file.empty()) return *this;
  std::vector<fs::path> files;
  files.reserve(model.assets.size());
  for (const auto& [tensor, asset] : model.assets) files.push_back(asset);
  if (!model.checkpoint.empty()) {
    const fs::path folder = model.checkpoint.parent_path();
    std::error_code unreadable;
    files.push_back(folder);
    files.insert(files.end(), fs::directory_iterator(folder, unreadable), {});
  }
  const ReadableFiles home = ReadableFiles().WithFolder(model.file.parent_path(), {model.file});
  ReadableFiles wider = *this;
  for (const fs::path& file : files) {
    if (home.Check(file).ok()) wider.places_.push_back(WithoutLinks(file));
  }
  return wider;
}

ReadableFiles ReadableFiles::WithFolder(const fs::path& folder,
                                        absl::Span<const fs::path> main_files) const {
  ReadableFiles wider = *this;
  const fs::path home = WithoutLinks(folder);
  wider.places_.push_back(home);
  if (main_files.empty()) return wider;
  const fs::path store = StoreOf(WithoutLinks(main_files.front()), home);
  // An archive can put a model's files beside its folder. That must not open up all else there.
  if (!Holds(store, home) && std::ranges::all_of(main_files, [&](const fs::path& file) {
        return Holds(store, WithoutLinks(file));
      })) {
    wider.places_.push_back(store);
  }
  return wider;
}

absl::Status ReadableFiles::Check(const fs::path& file) const {
  const fs::path target = WithoutLinks(file);
  if (std::ranges::any_of(places_, [&](const fs::path& place) { return Holds(place, target); })) {
    return absl::OkStatus();
  }
  std::error_code unknown;
  const bool is_linked =
      !target.empty() && target != fs::absolute(file, unknown).lexically_normal();
  return absl::PermissionDeniedError(
      absl::StrCat("it would read ", Quoted(file.string()),
                   is_linked ? ", which leads to " + Quoted(target.string()) : "",
                   ". Allow that with --allow-read, or with SessionOptions::readable_paths."));
}

}  // namespace sluice::internal
