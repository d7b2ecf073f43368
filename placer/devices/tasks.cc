#include "placer/devices/tasks.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

constexpr int kMaxTasks = 4096;

}  // namespace

absl::StatusOr<std::vector<std::string>> ParseJobs(absl::string_view jobs) {
  std::vector<std::string> tasks;
  std::set<std::string> seen;
  for (const absl::string_view entry : absl::StrSplit(jobs, ',')) {
    const std::pair<std::string, std::string> job =
        absl::StrSplit(absl::StripAsciiWhitespace(entry), absl::MaxSplits(':', 1));
    const absl::StatusOr<DeviceName> name = DeviceName::Parse("/job:" + job.first);
    int count = 0;
    if (!name.ok() || name->parts[DeviceName::kJob] != job.first ||
        !seen.insert(job.first).second || !absl::SimpleAtoi(job.second, &count) || count < 1 ||
        count > kMaxTasks - std::ssize(tasks)) {
      return InvalidArgument(
          "%s is not a cluster. Name each job once, as in ps:1,worker:2, with at most %d tasks in "
          "all.",
          Quoted(jobs), kMaxTasks);
    }
    for (int task = 0; task < count; ++task) {
      tasks.push_back(absl::StrCat(name->ToString(), "/replica:0/task:", task));
    }
  }
  return tasks;
}

std::vector<PlacerDevice> OnEachTask(absl::Span<const PlacerDevice> local,
                                     absl::Span<const std::string> tasks) {
  std::vector<PlacerDevice> devices;
  for (int rank = 0; rank < std::ssize(tasks); ++rank) {
    const DeviceName task = DeviceName::Parse(tasks[rank]).value();
    for (PlacerDevice device : local) {
      std::copy_n(task.parts.begin(), DeviceName::kType, device.name.parts.begin());
      device.rank = rank;
      devices.push_back(std::move(device));
    }
  }
  std::ranges::stable_sort(devices, {}, [](const PlacerDevice& device) {
    return std::pair(device.is_cpu(), device.name.parts[DeviceName::kJob] != "worker");
  });
  return devices;
}

}  // namespace sluice::internal
