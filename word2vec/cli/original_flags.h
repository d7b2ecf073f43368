// The command line of the original word2vec tool, so that scripts for it carry over.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace sluice::word2vec {

// If `arguments` have "-train", the same job, with that tool's defaults, in the flags of
// `sluice-word2vec train`. Otherwise they stay as they are.
absl::StatusOr<std::vector<std::string>> WithoutOriginalFlags(std::vector<std::string> arguments);

}  // namespace sluice::word2vec
