#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "sluice/file.h"
#include "sluice/graph_io.h"
#include "sluice/status.h"
#include "word2vec/text/words.h"
#include "word2vec/vectors/gguf.h"
#include "word2vec/vectors/lookup_graph.h"
#include "word2vec/vectors/vectors.h"

namespace word2vec {
namespace {

namespace fs = std::filesystem;

// The fewest digits that read back as the same number, whatever the locale.
void AppendNumbers(absl::Span<const float> values, char separator, std::string& line) {
  std::array<char, 32> field = {separator};
  for (const float value : values) {
    line.append(field.data(), std::to_chars(&field[1], &field.back(), value).ptr);
  }
}

absl::Status WriteLines(const fs::path& path, absl::string_view header, int32_t count,
                        absl::FunctionRef<std::string(int32_t)> line) {
  SLUICE_ASSIGN_OR_RETURN(sluice::FileWriter file, sluice::FileWriter::Open(path));
  file.Write(header);
  for (int32_t id = 0; id < count; ++id) file.Write(line(id) + '\n');
  return std::move(file).Commit();
}

absl::Status WriteWord2vec(const fs::path& path, const WordVectors& vectors, bool is_binary) {
  static_assert(std::endian::native == std::endian::little);
  return WriteLines(path, absl::StrCat(vectors.size(), " ", vectors.dimensions(), "\n"),
                    vectors.size(), [&](int32_t id) {
                      std::string line = OneField(vectors.words[id]);
                      const absl::Span<const float> row = vectors.row(id);
                      if (is_binary) {
                        line.append(" ").append(reinterpret_cast<const char*>(row.data()),
                                                row.size() * sizeof(float));
                      } else {
                        AppendNumbers(row, ' ', line);
                      }
                      return line;
                    });
}

absl::Status WriteProjectorFolder(const fs::path& folder, const WordVectors& vectors) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    return absl::ErrnoToStatus(error.value(), folder.string() + ": cannot make the folder");
  SLUICE_RETURN_IF_ERROR(WriteLines(folder / "vectors.tsv", "", vectors.size(), [&](int32_t id) {
    std::string line;
    AppendNumbers(vectors.row(id), '\t', line);
    return line.substr(1);
  }));
  SLUICE_RETURN_IF_ERROR(WriteLines(folder / "metadata.tsv", "", vectors.size(),
                                    [&](int32_t id) { return OneField(vectors.words[id]); }));
  return sluice::WriteFile(
      folder / "projector_config.pbtxt",
      "embeddings {\n  tensor_name: \"words\"\n  tensor_path: \"vectors.tsv\"\n"
      "  metadata_path: \"metadata.tsv\"\n}\n");
}

}  // namespace

Format FormatFor(const fs::path& path, Format format) {
  if (format != Format::kByName) return format;
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".bin") return Format::kBinary;
  if (extension == ".gguf") return Format::kGguf;
  return extension == ".pb" || extension == ".pbtxt" ? Format::kGraph : Format::kText;
}

absl::Status WriteVectors(const fs::path& path, const WordVectors& vectors, Format format,
                          const std::string& quantize) {
  format = FormatFor(path, format);
  if (format == Format::kGguf) return WriteGguf(path, vectors, quantize.empty() ? "f32" : quantize);
  if (format == Format::kProjector) return WriteProjectorFolder(path, vectors);
  if (format != Format::kGraph) return WriteWord2vec(path, vectors, format == Format::kBinary);
  SLUICE_ASSIGN_OR_RETURN(const sluice::Graph graph, LookupGraph(vectors));
  return SaveGraph(graph, path);
}

}  // namespace word2vec
