#include "placer/logs/log_reader.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "placer/logs/json_logs.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

#define SLUICE_DEVICE_PATTERN R"(/job:([\w-]+)/replica:(\d+)/task:(\d+)/(?:device:)?(\w+):(\d+))"

// Latin-1, so that they match across bytes that are not UTF-8. A record must end its line: one that
// does not may have been torn inside its last number.
constexpr LazyRE2 kRecord = {R"(([\w./-]+):\s+(?:\(([^\s()]+)\):?\s*)?)" SLUICE_DEVICE_PATTERN "$",
                             RE2::Latin1};
constexpr LazyRE2 kExecution = {R"(Executing op (\S+) in device )" SLUICE_DEVICE_PATTERN "$",
                                RE2::Latin1};
constexpr LazyRE2 kUnplaced = {
    R"(Cannot assign a device (?:to node|for operation) \\?'?([\w./-]+)\\?'?:?\s*(.*))",
    RE2::Latin1};
constexpr LazyRE2 kDeviceList = {R"([a-z] devices: /job:\S+$)", RE2::Latin1};
constexpr LazyRE2 kTornDevice = {R"(/(?:job|replica|task|device|cpu|gpu|device:\w+):$)",
                                 RE2::Latin1};
constexpr LazyRE2 kPieceOfRecord = {R"(job:|replica:|task:|device:[A-Z]|[cg]pu:\d+$)", RE2::Latin1};
constexpr LazyRE2 kSourceLine = {R"(:\d+\] $)", RE2::Latin1};
constexpr LazyRE2 kTerminalCode = {"\x1b\\[[0-9;?]*[A-Za-z]", RE2::Latin1};
constexpr LazyRE2 kLoss = {
    R"((?i)\bloss(?: at step\s+\d+)?\s*[:= ]\s*([-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))\b)",
    RE2::Latin1};
constexpr LazyRE2 kStep = {R"((?i)(?:step|iter|iteration)\s*[:=]?\s*(\d+))", RE2::Latin1};

// Matches a pattern whose last groups are those of a device.
template <typename... Groups>
bool MatchWithDevice(const std::string& line, const RE2& pattern, DeviceName& device,
                     Groups*... groups) {
  auto& [job, replica, task, type, index] = device.parts;
  if (!RE2::PartialMatch(line, pattern, groups..., &job, &replica, &task, &type, &index)) {
    return false;
  }
  absl::AsciiStrToUpper(&type);
  return true;
}

// Finds the runs among the records of one output stream.
class RunFinder {
 public:
  void Add(const PlacementLog::Node& node) {
    if (!is_in_run_ || runs_.back().devices.contains(node.name)) {
      runs_.push_back({.first_line = node.line});
    }
    is_in_run_ = true;
    runs_.back().last_line = node.line;
    runs_.back().devices[node.name] = node.device;
    histories_[node.name].push_back(node.device);
    ++num_records_;
  }

  void EndRun() { is_in_run_ = false; }

  std::vector<DeviceName>& HistoryOf(const std::string& name) { return histories_[name]; }

  // The stream with more records shows the runs better. Of two with as many, it is the one that
  // other output has cut more often.
  std::pair<int, size_t> reliability() const { return {num_records_, runs_.size()}; }
  const std::vector<PlacementLog::Run>& runs() const { return runs_; }

 private:
  std::vector<PlacementLog::Run> runs_;
  absl::flat_hash_map<std::string, std::vector<DeviceName>> histories_;
  bool is_in_run_ = false;
  int num_records_ = 0;
};

class LogReader {
 public:
  void Read(std::string line, int number) {
    if (absl::StrContains(line, '\x1b')) RE2::GlobalReplace(&line, *kTerminalCode, "");
    absl::StripTrailingAsciiWhitespace(&line);
    ReadFailure(line);
    if (ReadRecord(line, number)) return;

    if (PlacementLog::Execution run; MatchWithDevice(line, *kExecution, run.device, &run.op)) {
      log_.executions.push_back(std::move(run));
    } else if (std::ranges::none_of(line, absl::ascii_isalpha) ||
               RE2::PartialMatch(line, *kPieceOfRecord)) {
      return;
    } else if (std::string value; RE2::PartialMatch(line, *kLoss, &value)) {
      log_.losses.push_back({.line = number, .step = "", .value = value});
      RE2::PartialMatch(line, *kStep, &log_.losses.back().step);
    }
    stdout_runs_.EndRun();
    stderr_runs_.EndRun();
  }

  PlacementLog Finish() && {
    const bool prefers_stdout = stdout_runs_.reliability() > stderr_runs_.reliability();
    RunFinder& reliable = prefers_stdout ? stdout_runs_ : stderr_runs_;
    RunFinder& other = prefers_stdout ? stderr_runs_ : stdout_runs_;
    log_.runs = reliable.runs();
    for (PlacementLog::Node& node : log_.nodes) {
      std::vector<DeviceName>& own = reliable.HistoryOf(node.name);
      std::vector<DeviceName>& second = other.HistoryOf(node.name);
      // Its record is torn or missing in the one stream, so it joins the run that it stands in.
      if (own.empty()) {
        const auto next = std::ranges::upper_bound(log_.runs.begin() + 1, log_.runs.end(),
                                                   node.line, {}, &PlacementLog::Run::first_line);
        std::prev(next)->devices[node.name] = node.device;
      }
      node.history = std::move(own.size() >= second.size() ? own : second);
      // The two streams may not be copies of one log, but the logs of two programs.
      if (node.history.back() != node.device) node.history.push_back(node.device);
    }
    return std::move(log_);
  }

 private:
  void ReadFailure(const std::string& line) {
    PlacementLog::Failure failure;
    if (!RE2::PartialMatch(line, *kUnplaced, &failure.node, &failure.reason) ||
        !unplaced_.insert(failure.node).second) {
      return;
    }
    // What follows "[[" only repeats the node.
    const absl::string_view reason = failure.reason;
    failure.reason = std::string(absl::StripAsciiWhitespace(reason.substr(0, reason.find("[["))));
    if (failure.reason.empty()) failure.reason = "the log gives no reason";
    log_.unplaced.push_back(std::move(failure));
  }

  bool ReadRecord(const std::string& line, int number) {
    PlacementLog::Node node;
    re2::StringPiece name;
    if (!MatchWithDevice(line, *kRecord, node.device, &name, &node.op) ||
        RE2::PartialMatch(line, *kDeviceList)) {
      return false;
    }
    // After a torn device there is no telling where the name starts. The other stream has a copy.
    const re2::StringPiece before(line.data(), name.data() - line.data());
    if (name[0] == '/' || RE2::PartialMatch(before, *kTornDevice)) return false;

    node.name = std::string(name);
    node.line = number;
    (RE2::PartialMatch(before, *kSourceLine) ? stderr_runs_ : stdout_runs_).Add(node);
    const auto [entry, is_new] = position_.try_emplace(node.name, log_.nodes.size());
    PlacementLog::Node& known = is_new ? log_.nodes.emplace_back() : log_.nodes[entry->second];
    if (node.op.empty()) node.op = known.op;
    known = std::move(node);
    return true;
  }

  PlacementLog log_;
  absl::flat_hash_map<std::string, size_t> position_;  // In log_.nodes.
  absl::flat_hash_set<std::string> unplaced_;
  RunFinder stdout_runs_;
  RunFinder stderr_runs_;
};

}  // namespace

absl::StatusOr<PlacementLog> ParsePlacementLog(std::string bytes) {
  SLUICE_ASSIGN_OR_RETURN(std::string text, DecodeText(std::move(bytes)));
  // Web pages leave no-break spaces, and UTF-16 that has lost its mark leaves zero bytes.
  absl::StrReplaceAll({{"\xC2\xA0", " "}, {absl::string_view("\0", 1), ""}}, &text);
  if (std::optional<std::string> inner = UnwrapJson(text)) text = *std::move(inner);
  LogReader reader;
  int number = 0;
  for (const absl::string_view line : SplitLines(text, LoneCr::kIsData)) {
    ++number;
    // A message in JSON may hold several lines, and a progress bar draws over its line after a CR.
    const std::optional<std::string> message = UnwrapJson(line);
    for (const absl::string_view piece :
         absl::StrSplit(message ? *message : line, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
      reader.Read(std::string(piece), number);
    }
  }
  return std::move(reader).Finish();
}

}  // namespace sluice::internal
