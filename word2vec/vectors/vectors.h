// Word vectors, and the files that hold them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/tensor.h"
#include "word2vec/vectors/subword_model.h"

namespace sluice::word2vec {

struct VectorTable {
  int32_t size() const { return static_cast<int32_t>(words.size()); }
  int64_t dimensions() const { return subwords ? subwords->dimensions : values.dim(1); }
  bool has_subwords() const { return subwords != nullptr && subwords->ngrams.exist(); }
  absl::Span<const float> row(int32_t id) const {
    return values.values<float>().subspan(id * dimensions(), dimensions());
  }

  Tensor BorrowRows(int64_t first, int64_t count) const {
    return Tensor::Borrow({count, dimensions()}, values.values<float>().subspan(
                                                     first * dimensions(), count * dimensions()));
  }

  std::vector<std::string> words;
  Tensor values;                                      // float32 [words, dimensions]
  std::shared_ptr<const SubwordModel> subwords = {};  // What `values` are composed of, or null.
};

// All of what VectorFile::Open opens.
absl::StatusOr<VectorTable> ReadVectors(const std::filesystem::path& path, std::ostream& messages);

enum class Format : uint8_t { kByName, kBinary, kText, kGraph, kProjector, kGguf, kNpy, kFastText };

// By name, ".bin" is binary, or with subwords fastText's; ".pb" and ".pbtxt" a graph, ".gguf" GGUF,
// ".npy" NumPy's, and any other text. ".gz" may follow.
Format FormatFor(const std::filesystem::path& path, Format format, bool has_subwords = false);
inline bool HoldsSubwords(Format format) {
  return format == Format::kFastText || format == Format::kGraph;
}
// Fails if the name promises a format or a compression that would not be written.
absl::Status CheckVectorsName(const std::filesystem::path& path, Format format);
// The file beside a NumPy array that has the word of each row on a line.
std::filesystem::path WordsFileOf(const std::filesystem::path& array);

// A word as `format` holds it. Where a space, a tab or a line break would end it, it has "_", "\t"
// or "\n".
std::string SpellingIn(Format format, const std::string& word);

// `quantize` is the type in which GGUF holds the numbers, if not f32. It fails if two words would
// be spelled alike.
absl::Status WriteVectors(const std::filesystem::path& path, const VectorTable& vectors,
                          Format format = Format::kByName, const std::string& quantize = "");

}  // namespace sluice::word2vec
