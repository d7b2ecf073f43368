// Refusing a job that the system would kill later.
#pragma once

#include <absl/status/status.h>

namespace sluice::word2vec {

// Against the machine's memory, and the limits of the process and of its container.
absl::Status CheckFitsInMemory(double bytes);

}  // namespace sluice::word2vec
