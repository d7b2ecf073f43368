#include "word2vec/memory_limit.h"

#include <sys/resource.h>

#include <algorithm>

#include "sluice/device.h"
#include "sluice/status.h"

namespace sluice::word2vec {

absl::Status CheckFitsInMemory(double bytes) {
  rlimit process{};
  getrlimit(RLIMIT_AS, &process);
  const auto limit = static_cast<double>(std::min<uint64_t>(UsableMemory(), process.rlim_cur));
  if (bytes <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the vectors would take %.1f GB while they are trained, and there are %.1f. "
                      "Lower --dimensions or --max-vocab, or raise --min-count.",
                      bytes / 1e9, limit / 1e9));
}

}  // namespace sluice::word2vec
