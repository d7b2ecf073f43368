// A file of vectors that is searched a part at a time, so that GGUF is never decoded whole.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <variant>

#include "word2vec/vectors/gguf.h"
#include "word2vec/vectors/space.h"

namespace sluice::word2vec {

class VectorFile {
 public:
  static absl::StatusOr<VectorFile> Open(const std::filesystem::path& path, std::ostream& messages);

  const std::vector<std::string>& words() const;
  // The vector of a word, scaled to a length of 1.
  absl::StatusOr<std::vector<float>> Direction(int32_t id) const;
  // As Space::Nearest does, among the first `among` words.
  absl::StatusOr<std::vector<Neighbours>> Nearest(absl::Span<const float> queries, size_t count,
                                                  int64_t among, int threads) const;

 private:
  using Content = std::variant<VectorTable, GgufVectors>;
  explicit VectorFile(Content content) : content_(std::move(content)) {}

  absl::StatusOr<VectorTable> Part(int64_t first, int64_t count) const;

  Content content_;
};

}  // namespace sluice::word2vec
