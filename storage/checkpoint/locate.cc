#include "storage/checkpoint/locate.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include <re2/re2.h>

#include "core/words.h"
#include "sluice/status.h"
#include "storage/checkpoint/folder.h"
#include "storage/checkpoint/state_file.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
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

fs::path AsPath(std::string noted) {
  std::ranges::replace(noted, '\\', '/');
  return noted;
}

// Where a checkpoint that the state file of `folder` names may be. If the name is not one within
// the folder, then the folder has been copied, or the name is relative to where the saver ran.
std::vector<fs::path> PlacesOf(const fs::path& noted, const fs::path& folder) {
  std::error_code unknown;
  const fs::path home = fs::weakly_canonical(fs::absolute(folder / ".", unknown), unknown);
  const bool is_absolute = noted.is_absolute() || noted.begin()->string().ends_with(':');
  const bool may_be_here =
      is_absolute ? !ReadableFiles({home}).Check(noted).ok()
                  : fs::equivalent(home / ".." / noted.parent_path().filename(), home, unknown);
  const fs::path here = folder / noted.filename();
  if (!may_be_here) return {folder / noted};
  return is_absolute ? std::vector{here, noted} : std::vector{folder / noted, here};
}

// A save that was killed at its very end leaves the state file behind the times, as do programs
// that do not write it.
absl::Status CheckIsStillLatest(const fs::path& folder, const StateFile& state,
                                const fs::path& latest) {
  std::set<fs::path> known = {latest.filename()};
  for (const std::string& noted : state.all) known.insert(AsPath(noted).filename());
  std::error_code unknown;
  const auto noted_at = fs::last_write_time(folder / StateFile::kName, unknown);
  for (const fs::path& index : FilesMatching(folder, R"(.*\.index)")) {
    if (!known.contains(index.stem()) && fs::last_write_time(index, unknown) > noted_at) {
      return InvalidArgument(
          "%s: its file 'checkpoint' names %s, but %s is later. Name one of them.", folder.string(),
          latest.string(), (folder / index.stem()).string());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CheckpointFiles> LatestIn(const fs::path& folder, const ReadableFiles& readable) {
  const FolderLock lock = FolderLock::ForReading(folder);
  const std::string state_file = (folder / StateFile::kName).string();
  SLUICE_ASSIGN_OR_RETURN(const StateFile state, StateFile::Read(folder));
  for (const fs::path& place : PlacesOf(AsPath(state.latest), folder)) {
    std::optional<CheckpointFiles> files = Named(place);
    if (!files) continue;
    SLUICE_RETURN_IF_ERROR(
        WithContext(state_file, readable.WithFolder(folder).Check(files->prefix.parent_path())));
    SLUICE_RETURN_IF_ERROR(CheckIsStillLatest(folder, state, files->prefix));
    return *std::move(files);
  }
  return NotFound("%s: the checkpoint that it names, %s, is missing. Name another by its prefix.",
                  state_file, Quoted(state.latest));
}

absl::StatusOr<CheckpointFiles> InFolder(const fs::path& folder, const ReadableFiles& readable) {
  if (StateFile::IsIn(folder)) return LatestIn(folder, readable);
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

absl::Status NoSuchCheckpoint(const fs::path& path) {
  return NotFound("there is no checkpoint %s: its .index file is missing", path.string());
}

}  // namespace

absl::StatusOr<CheckpointFiles> LocateCheckpoint(const fs::path& path,
                                                 const ReadableFiles& readable) {
  // "checkpoint" may be a prefix as well.
  if (auto files = WithPrefix(path)) return *std::move(files);
  if (path.filename() == StateFile::kName && StateFile::IsIn(path.parent_path())) {
    return LatestIn(path.parent_path(), readable);
  }
  if (auto files = Named(path)) return *std::move(files);
  if (std::error_code absent; fs::is_directory(path, absent)) return InFolder(path, readable);
  return NoSuchCheckpoint(path);
}

absl::StatusOr<CheckpointFiles> CheckpointWithPrefix(const fs::path& prefix) {
  if (auto files = Named(prefix)) return *std::move(files);
  return NoSuchCheckpoint(prefix);
}

}  // namespace sluice::internal
