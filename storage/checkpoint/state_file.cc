#include "storage/checkpoint/state_file.h"

#include <array>
#include <chrono>
#include <fstream>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/checkpoint/folder.h"

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

// A comment, or a field of protobuf's text form with a value in either kind of quotes or in none.
constexpr LazyRE2 kField = {
    R"re(#.*|(\w+)\s*:\s*(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|([-+.\w]+)))re",
    RE2::Latin1};

std::string PathField(const char* name, const std::string& path) {
  return absl::StrCat(name, ": \"", absl::Utf8SafeCEscape(path), "\"\n");
}

std::string TextOf(const StateFile& state) {
  std::string text = PathField("model_checkpoint_path", state.latest);
  for (const std::string& path : state.all) text += PathField("all_model_checkpoint_paths", path);
  for (const std::string& time : state.timestamps) {
    absl::StrAppend(&text, "all_model_checkpoint_timestamps: ", time, "\n");
  }
  if (!state.last_preserved_timestamp.empty()) {
    absl::StrAppend(&text, "last_preserved_timestamp: ", state.last_preserved_timestamp, "\n");
  }
  return text;
}

std::string Now() {
  const std::chrono::duration<double> time = std::chrono::system_clock::now().time_since_epoch();
  return absl::StrFormat("%.6f", time.count());
}

}  // namespace

bool StateFile::IsIn(const fs::path& folder) {
  if (std::error_code absent; !fs::is_regular_file(folder / kName, absent)) return false;
  std::array<char, 4096> start{};
  const auto size =
      std::ifstream(folder / kName, std::ios::binary).read(start.data(), start.size()).gcount();
  std::string text(start.data(), size);
  std::erase(text, '\0');  // Of UTF-16.
  return text.empty() || absl::StrContains(text, "model_checkpoint_path");
}

absl::StatusOr<StateFile> StateFile::Read(const fs::path& folder) {
  const std::string file = (folder / kName).string();
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  SLUICE_ASSIGN_OR_RETURN(const std::string text, WithContext(file, DecodeText(std::move(bytes))));
  StateFile state;
  re2::StringPiece rest = text;
  std::string name;
  std::array<std::string, 3> forms;  // Only one is not empty.
  auto& [double_quoted, single_quoted, bare] = forms;
  while (RE2::FindAndConsume(&rest, *kField, &name, &double_quoted, &single_quoted, &bare)) {
    const std::string written = absl::StrCat(double_quoted, single_quoted, bare);
    std::string value;
    if (!absl::CUnescape(written, &value)) value = written;  // A Windows path, typed as it is.
    if (name == "model_checkpoint_path") state.latest = value;
    if (name == "all_model_checkpoint_paths") state.all.push_back(value);
    if (name == "all_model_checkpoint_timestamps") state.timestamps.push_back(value);
    if (name == "last_preserved_timestamp") state.last_preserved_timestamp = value;
  }
  if (state.latest.empty()) return InvalidArgument("%s: it names no latest checkpoint", file);
  return state;
}

absl::Status NoteAsLatest(const fs::path& prefix) {
  const fs::path folder = prefix.parent_path();
  StateFile earlier;
  if (StateFile::IsIn(folder)) {
    earlier = StateFile::Read(folder).value_or(StateFile());
  } else if (std::error_code absent; fs::exists(folder / StateFile::kName, absent) ||
                                     FilesMatching(folder, R"(.*\.index)").size() < 2) {
    return absl::OkStatus();
  }
  StateFile state = {.latest = prefix.filename().string(),
                     .all = {},
                     .timestamps = {},
                     .last_preserved_timestamp = earlier.last_preserved_timestamp};
  const bool has_times = !earlier.all.empty() && earlier.timestamps.size() == earlier.all.size();
  for (size_t i = 0; i < earlier.all.size(); ++i) {
    if (fs::path(earlier.all[i]).filename() == state.latest) continue;
    state.all.push_back(earlier.all[i]);
    if (has_times) state.timestamps.push_back(earlier.timestamps[i]);
  }
  state.all.push_back(state.latest);
  if (has_times) state.timestamps.push_back(Now());
  return WriteFile(folder / StateFile::kName, TextOf(state));
}

}  // namespace sluice::internal
