#include "word2vec/memory_limit.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>

#include <absl/strings/numbers.h>

#include "sluice/file.h"
#include "sluice/status.h"

namespace word2vec {

absl::Status CheckFitsInMemory(double bytes) {
  struct sysinfo machine{};
  sysinfo(&machine);
  rlimit process{};
  getrlimit(RLIMIT_AS, &process);
  auto limit = static_cast<double>(
      std::min<uint64_t>(machine.totalram * machine.mem_unit, process.rlim_cur));
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double container = 0; absl::SimpleAtod(sluice::ReadFile(file).value_or(""), &container))
      limit = std::min(limit, container);
  }
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the vectors would take %.1f GB while they are trained, and there are %.1f. "
                      "Lower --dimensions or --max-vocab, or raise --min-count.",
                      bytes / 1e9, limit / 1e9));
}

}  // namespace word2vec
