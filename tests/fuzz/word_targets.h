// The fuzz targets for the readers of word2vec/.
#pragma once

#include <filesystem>

#include <absl/status/status.h>

namespace sluice::testing {

// As vectors in any format, which are then searched.
absl::Status ReadVectorFile(const std::filesystem::path& path);
// As a text to train on, perhaps packed, in each layout.
absl::Status ReadTrainingText(const std::filesystem::path& path);

}  // namespace sluice::testing
