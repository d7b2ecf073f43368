#include "storage/checkpoint/locate.h"

#include <algorithm>
#include <optional>
#include <string>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::vector<fs::path> FilesMatching(const fs::path& folder, const std::string& pattern) {
  const RE2 name(pattern, RE2::Latin1);
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const fs::path file = entry.path().filename();
    if (RE2::FullMatch(file.string(), name)) files.push_back(folder / file);
  }
  std::ranges::sort(files);
  return files;
}

std::optional<CheckpointFiles> WithPrefix(const fs::path& prefix) {
  if (IsFile(prefix.string() + ".index")) return CheckpointFiles{prefix};
  std::vector<fs::path> shards = FilesMatching(
      prefix.parent_path(), RE2::QuoteMeta(prefix.filename().string()) + R"(-\d{5}-of-\d{5})");
  if (shards.empty()) return std::nullopt;
  return CheckpointFiles{prefix, std::move(shards)};
}

std::optional<CheckpointFiles> Named(const fs::path& path) {
  if (auto files = WithPrefix(path)) return files;
  std::string prefix = path.string();
  if (RE2::Replace(&prefix, R"((\.index|\.meta|(\.data)?-[\d?]{5}-of-\d{5})$)", "")) {
    if (auto files = WithPrefix(prefix)) return files;
  }
  return IsFile(prefix) ? std::optional(CheckpointFiles{prefix, {prefix}}) : std::nullopt;
}

std::string TextOf(const fs::path& file) {
  return DecodeText(ReadFile(file).value_or("")).value_or("");
}

// A saver notes its latest checkpoint in this file, often by a path on another machine.
std::optional<CheckpointFiles> LatestIn(const fs::path& state_file) {
  if (!IsFile(state_file)) return std::nullopt;
  const std::string text = TextOf(state_file);
  std::string escaped;
  std::string latest;
  if (!RE2::PartialMatch(text, R"re((?m)^\s*model_checkpoint_path:\s*"(.*)")re", &escaped) ||
      !absl::CUnescape(escaped, &latest)) {
    return std::nullopt;
  }
  std::ranges::replace(latest, '\\', '/');
  if (auto files = Named(state_file.parent_path() / fs::path(latest).filename())) return files;
  return Named(state_file.parent_path() / latest);
}

// Sluice does not write the state file, so that knows nothing of what Sluice has saved beside it.
absl::Status CheckIsStillLatest(const fs::path& folder, const CheckpointFiles& noted) {
  const fs::path state_file = folder / "checkpoint";
  const std::string state = TextOf(state_file);
  std::error_code unknown;
  for (const fs::path& index : FilesMatching(folder, R"(.*\.index)")) {
    if (index.stem() != noted.prefix.filename() &&
        !absl::StrContains(state, index.stem().string() + '"') &&
        fs::last_write_time(index, unknown) > fs::last_write_time(state_file, unknown)) {
      return InvalidArgument(
          "%s: its file 'checkpoint' names %s, but %s is later. Name one of them.", folder.string(),
          noted.prefix.string(), (folder / index.stem()).string());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CheckpointFiles> InFolder(const fs::path& folder) {
  if (auto files = LatestIn(folder / "checkpoint")) {
    SLUICE_RETURN_IF_ERROR(CheckIsStillLatest(folder, *files));
    return *std::move(files);
  }
  if (auto files = WithPrefix(folder / "variables" / "variables")) return *std::move(files);
  std::vector<std::string> prefixes;
  for (const fs::path& index : FilesMatching(folder, R"(.*\.index)")) {
    prefixes.push_back((folder / index.stem()).string());
  }
  if (prefixes.size() == 1) return CheckpointFiles{prefixes.front()};
  if (prefixes.empty()) return NotFound("%s: there is no checkpoint in it", folder.string());
  return InvalidArgument("%s: it has several checkpoints. Name %s.", folder.string(),
                         ListOf(prefixes, "or"));
}

}  // namespace

absl::StatusOr<CheckpointFiles> LocateCheckpoint(const fs::path& path) {
  if (path.filename() == "checkpoint") {
    if (auto files = LatestIn(path)) return *std::move(files);
  }
  if (auto files = Named(path)) return *std::move(files);
  if (std::error_code absent; fs::is_directory(path, absent)) return InFolder(path);
  return NotFound("there is no checkpoint %s: its .index file is missing", path.string());
}

}  // namespace sluice::internal
