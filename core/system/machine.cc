#include "core/system/machine.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/system/cgroup.h"
#include "sluice/device.h"

namespace sluice {
namespace {

const internal::CgroupLimits& OwnCgroup() {
  static const internal::CgroupLimits limits = internal::CgroupLimits::Read();
  return limits;
}

}  // namespace

int UsableCores() {
  const auto allowed = static_cast<double>(internal::CoresOfThisThread().size());
  return static_cast<int>(std::max(std::min(allowed, std::ceil(OwnCgroup().cores)), 1.0));
}

int64_t UsableMemory() {
  static const auto bytes = [] {
    struct sysinfo machine{};
    sysinfo(&machine);
    const auto installed = static_cast<double>(machine.totalram + machine.totalswap);
    return static_cast<int64_t>(std::min(installed * machine.mem_unit, OwnCgroup().memory_bytes));
  }();
  return bytes;
}

namespace internal {

std::vector<int> CoresOfThisThread() {
  cpu_set_t set = {};
  sched_getaffinity(0, sizeof(set), &set);
  std::vector<int> cores;
  for (int core = 0, count = CPU_COUNT(&set); std::ssize(cores) < count; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

void BindThisThread(absl::Span<const int> cores) {
  cpu_set_t set = {};
  for (const int core : cores) CPU_SET(core, &set);
  sched_setaffinity(0, sizeof(set), &set);
}

int64_t AnonymousMemoryInUse() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  int64_t file_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages >> file_pages;
  return (resident_pages - file_pages) * sysconf(_SC_PAGESIZE);
}

}  // namespace internal
}  // namespace sluice
