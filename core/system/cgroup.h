// The limits of a Linux control group, such as a container's.
#pragma once

#include <filesystem>
#include <limits>

namespace sluice::internal {

struct CgroupLimits {
  // The tightest among this process's group and the groups around it, in version 1 or 2. `root`
  // is the folder that has proc/ and sys/.
  static CgroupLimits Read(const std::filesystem::path& root = "/");

  double cores = std::numeric_limits<double>::infinity();  // CPU time over elapsed time.
  double memory_bytes = std::numeric_limits<double>::infinity();
};

}  // namespace sluice::internal
