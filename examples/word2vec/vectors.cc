#include "word2vec/vectors.h"

#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "sluice/file.h"
#include "sluice/status.h"

namespace word2vec {
namespace {

void AppendBinary(absl::Span<const float> values, std::string& row) {
  static_assert(std::endian::native == std::endian::little);
  row += ' ';
  row.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

// The fewest digits that read back as the same number, whatever the locale.
void AppendText(absl::Span<const float> values, std::string& row) {
  std::array<char, 32> field = {' '};
  for (const float value : values) {
    row.append(field.data(), std::to_chars(&field[1], &field.back(), value).ptr);
  }
}

}  // namespace

absl::Status WriteVectors(const std::filesystem::path& path, const WordVectors& vectors) {
  const auto append = absl::EndsWithIgnoreCase(path.string(), ".bin") ? AppendBinary : AppendText;
  const sluice::Dim dimensions = vectors.values.dim(1);
  SLUICE_ASSIGN_OR_RETURN(sluice::FileWriter file, sluice::FileWriter::Open(path));
  file.Write(absl::StrCat(vectors.words.size(), " ", dimensions, "\n"));
  std::string row;
  for (size_t id = 0; id < vectors.words.size(); ++id) {
    row = vectors.words[id];
    append(vectors.values.values<float>().subspan(id * dimensions, dimensions), row);
    row += '\n';
    file.Write(row);
  }
  return std::move(file).Commit();
}

}  // namespace word2vec
