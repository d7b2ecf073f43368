// Cutting a file into pieces of UTF-8 that can be worked on one by one.
#pragma once

#include <string>

#include "word2vec/text/input.h"

namespace sluice::word2vec {

// Stretches are about this long. They end at the end of a line, or in a longer line between words.
// The last ends with a line break.
inline constexpr size_t kStretchSize = size_t{1} << 20;

// Drops a byte-order mark, decodes UTF-16 that has one, and refuses what is not text.
absl::Status ForEachStretch(NextBytes next, absl::FunctionRef<absl::Status(std::string)> take);

}  // namespace sluice::word2vec
