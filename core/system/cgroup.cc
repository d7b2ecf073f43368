#include "core/system/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>

namespace sluice::internal {
namespace {

// The numbers that a file starts with. Where there is no limit, the file is absent, or says "max"
// or -1.
std::vector<double> NumbersIn(const std::filesystem::path& file) {
  std::vector<double> numbers;
  std::ifstream in(file);
  for (double number = 0; in >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void Tighten(CgroupLimits& limits, const std::filesystem::path& group) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    for (const double bytes : NumbersIn(group / file)) {
      limits.memory_bytes = std::min(limits.memory_bytes, bytes);
    }
  }
  std::vector<double> quota_and_period;
  for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    std::ranges::copy(NumbersIn(group / file), std::back_inserter(quota_and_period));
  }
  if (quota_and_period.size() == 2) {
    limits.cores = std::min(limits.cores, quota_and_period[0] / quota_and_period[1]);
  }
}

}  // namespace

CgroupLimits CgroupLimits::Read(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "number:controllers:path". Version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    for (const absl::string_view controller : absl::StrSplit(fields[1], ',')) {
      if (!controller.empty() && controller != "cpu" && controller != "memory") continue;
      // A container may have its own group at the top, whatever the path says.
      std::filesystem::path group = root / "sys/fs/cgroup" / std::string(controller);
      Tighten(limits, group);
      for (const std::filesystem::path& part : std::filesystem::path(fields[2]).relative_path()) {
        Tighten(limits, group /= part);
      }
    }
  }
  return limits;
}

}  // namespace sluice::internal
