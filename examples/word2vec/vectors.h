// Word vectors, and word2vec's two file formats for them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "sluice/tensor.h"

namespace word2vec {

struct WordVectors {
  std::vector<std::string> words;
  sluice::Tensor values;  // float32 [words, dimensions]
};

// A name that ends in ".bin" gets the binary format, and any other the text format.
absl::Status WriteVectors(const std::filesystem::path& path, const WordVectors& vectors);

}  // namespace word2vec
