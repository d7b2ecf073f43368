// GGUF, the format of llama.cpp's models: named tensors, which may be quantised, and metadata.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice {

// Numbers and bools are a Tensor of rank 0, or of rank 1 for an array.
using GgufValue = std::variant<Tensor, std::string, std::vector<std::string>>;
using GgufMetadata = std::map<std::string, GgufValue>;

struct GgufTensor {
  Tensor data;
  // If set, `data` is uint8, and its last axis holds blocks of this format, such as "q8_0". The op
  // BlockDequantize gives their values.
  std::string format = {};
};

// A file that is mapped into memory. Copies are handles to the same mapping.
class GgufFile {
 public:
  // Reads the metadata, but for arrays of arrays, and none of the tensors.
  static absl::StatusOr<GgufFile> Open(const std::filesystem::path& path);

  const GgufMetadata& metadata() const;
  std::vector<std::string> tensor_names() const;  // Sorted.
  // The data is borrowed from the mapping, which must outlive it.
  absl::StatusOr<GgufTensor> tensor(const std::string& name) const;

 private:
  class Impl;
  explicit GgufFile(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const Impl> impl_;
};

absl::Status SaveGguf(const GgufMetadata& metadata,
                      const std::map<std::string, GgufTensor>& tensors,
                      const std::filesystem::path& path);

// How many values a block of `format` holds. A row must be a multiple of that.
absl::StatusOr<int64_t> ValuesPerBlock(absl::string_view format);

}  // namespace sluice
