#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <ostream>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "word2vec/text/input.h"
#include "word2vec/text/lines.h"
#include "word2vec/text/words.h"
#include "word2vec/vectors/gguf.h"
#include "word2vec/vectors/vectors.h"

namespace word2vec {
namespace {

using sluice::InvalidArgument;

constexpr size_t kSampleSize = 1 << 16;  // What the format is told from.
constexpr size_t kMostGuessedDimensions = 4096;

struct Header {
  size_t count;
  size_t dimensions;
};

struct Rows {
  std::vector<std::string> words = {};
  std::vector<float> values = {};
};

bool IsControl(char byte) { return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte); }

bool IsNumber(absl::string_view field) {
  float unused = 0;
  return absl::SimpleAtof(field, &unused);
}

// Leaves `content` after it.
std::optional<Header> ConsumeHeader(absl::string_view& content) {
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(content);
  const absl::string_view line = start.substr(0, start.find_first_of("\r\n"));
  Fields fields;
  Tokenize(line, [&](absl::string_view field) { fields.push_back(field); }, [] {});
  Header header{};
  if (fields.size() != 2 || !absl::SimpleAtoi(fields[0], &header.count) ||
      !absl::SimpleAtoi(fields[1], &header.dimensions)) {
    return std::nullopt;
  }
  content = start.substr(line.size());
  return header;
}

// How many numbers most of the first rows end in, if they are text.
size_t UsualRowLength(absl::string_view body) {
  std::map<size_t, int> rows_by_length;
  ForEachLine(body.substr(0, body.find('\n', kSampleSize)), [&](const Fields& fields) {
    ++rows_by_length[std::find_if_not(fields.rbegin(), fields.rend() - 1, IsNumber) -
                     fields.rbegin()];
    return absl::OkStatus();
  }).IgnoreError();
  size_t usual = 0;
  for (const auto& [length, rows] : rows_by_length) {
    if (usual == 0 || rows >= rows_by_length.at(usual)) usual = length;
  }
  return usual;
}

// A word in text may be in another encoding, or hold a stray byte, but its numbers give it away.
bool IsBinary(absl::string_view body) {
  const absl::string_view sample = body.substr(0, kSampleSize);
  const auto odd = std::ranges::count_if(
      sample, [](char byte) { return IsControl(byte) || !absl::ascii_isascii(byte); });
  return std::ranges::any_of(sample, IsControl)
             ? odd > std::ssize(sample) / 8
             : odd > 0 && UsualRowLength(body) == 0 && !IsUtf8(sample);
}

// A word may have spaces in it, so the numbers are the last fields.
absl::StatusOr<Rows> ParseText(absl::string_view content, bool has_header, size_t dimensions) {
  Rows rows;
  SLUICE_RETURN_IF_ERROR(ForEachLine(content, [&](const Fields& fields) {
    if (std::exchange(has_header, false)) return absl::OkStatus();
    const size_t first = fields.size() - std::min(dimensions, fields.size());
    const bool has_more =
        first > 1 && absl::StrContains(fields[first - 1], '.') && IsNumber(fields[first - 1]);
    if (first == 0 || has_more) {
      return InvalidArgument("it has %d numbers after its word, but the vectors have %d",
                             fields.size() - 1, dimensions);
    }
    rows.words.emplace_back(Spanning(fields, 0, first - 1));
    for (const absl::string_view field : absl::MakeSpan(fields).subspan(first)) {
      if (absl::SimpleAtof(field, &rows.values.emplace_back())) continue;
      return InvalidArgument("'%s' is not a number", absl::Utf8SafeCHexEscape(field.substr(0, 40)));
    }
    return absl::OkStatus();
  }));
  return rows;
}

// Where records end in a line break, that tells a space inside a word from the one after it.
absl::StatusOr<Rows> ParseBinary(absl::string_view body, size_t dimensions) {
  constexpr size_t kLongestPhrase = 200;
  Rows rows;
  const size_t size = dimensions * sizeof(float);
  bool has_line_breaks = false;
  for (body = absl::StripLeadingAsciiWhitespace(body); !body.empty();) {
    const auto ends_record = [&](size_t space) {
      return space + 1 + size >= body.size() || body[space + 1 + size] == '\n';
    };
    size_t space = body.find(' ');
    while (has_line_breaks && space < kLongestPhrase && !ends_record(space))
      space = body.find(' ', space + 1);
    const absl::string_view word = body.substr(0, space);
    if (word.empty() || std::ranges::any_of(word, IsControl)) {
      return InvalidArgument(
          "vector %d has no word: the file is damaged, or its vectors do not have %d numbers",
          rows.words.size() + 1, dimensions);
    }
    if (space == absl::string_view::npos || body.size() - space - 1 < size) {
      return InvalidArgument("it is cut short in vector %d", rows.words.size() + 1);
    }
    if (rows.words.empty()) has_line_breaks = ends_record(space);
    rows.words.emplace_back(word);
    rows.values.resize(rows.values.size() + dimensions);
    std::memcpy(&rows.values[rows.values.size() - dimensions], &body[space + 1], size);
    body = absl::StripLeadingAsciiWhitespace(body.substr(space + 1 + size));
  }
  return rows;
}

// The fewest dimensions with which all of the file makes sense.
absl::StatusOr<Rows> ParseBinaryWithoutHeader(absl::string_view body) {
  for (size_t dimensions = 1; dimensions <= kMostGuessedDimensions; ++dimensions) {
    absl::StatusOr<Rows> rows = ParseBinary(body, dimensions);
    if (rows.ok() && rows->words.size() > 1 && std::ranges::all_of(rows->words, IsUtf8))
      return rows;
  }
  return InvalidArgument(
      "it is not a file of vectors, or is a binary one that has no header and is cut short");
}

absl::StatusOr<Rows> Parse(std::string bytes) {
  if (StartsAsGguf(bytes))
    return InvalidArgument("GGUF is mapped into memory, so it must be a plain file: unpack it");
  SLUICE_ASSIGN_OR_RETURN(const std::string content, sluice::DecodeText(std::move(bytes)));
  absl::string_view body = content;
  const std::optional<Header> header = ConsumeHeader(body);
  if (!header && IsBinary(body)) return ParseBinaryWithoutHeader(body);
  const size_t dimensions = header ? header->dimensions : UsualRowLength(body);
  if (dimensions == 0 || dimensions > content.size())
    return InvalidArgument("it has no vectors: no word is followed by numbers");
  absl::StatusOr<Rows> rows = IsBinary(body) ? ParseBinary(body, dimensions)
                                             : ParseText(content, header.has_value(), dimensions);
  if (!rows.ok()) return rows.status();
  if (header && header->count != rows->words.size()) {
    return InvalidArgument("its header says %d vectors, but it has %d", header->count,
                           rows->words.size());
  }
  if (rows->words.empty()) return InvalidArgument("it has no vectors");
  return rows;
}

}  // namespace

absl::StatusOr<WordVectors> ReadVectors(const std::filesystem::path& path, std::ostream& messages) {
  if (IsGguf(path)) {
    SLUICE_ASSIGN_OR_RETURN(const GgufVectors mapped, GgufVectors::Open(path));
    SLUICE_ASSIGN_OR_RETURN(sluice::Tensor values, mapped.Decode(0, std::ssize(mapped.words())));
    return WordVectors{mapped.words(), std::move(values)};
  }
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadUnpacked(path));
  SLUICE_ASSIGN_OR_RETURN(Rows rows, sluice::WithContext(path.string(), Parse(std::move(bytes))));
  const auto dimensions = static_cast<int64_t>(rows.values.size() / rows.words.size());
  WordVectors vectors;
  absl::flat_hash_set<absl::string_view> seen;
  std::vector<absl::string_view> repeated;
  for (int64_t row = 0; row < std::ssize(rows.words); ++row) {
    if (!seen.insert(rows.words[row]).second) {
      repeated.emplace_back(rows.words[row]);
      continue;
    }
    std::memmove(&rows.values[vectors.size() * dimensions], &rows.values[row * dimensions],
                 dimensions * sizeof(float));
    vectors.words.push_back(rows.words[row]);
  }
  if (!repeated.empty()) {
    messages << absl::StrFormat(
        "warning: %s: words are repeated (%d times; first '%s'). The first of each is kept.\n",
        path.string(), repeated.size(), absl::Utf8SafeCHexEscape(repeated.front()));
  }
  rows.values.resize(vectors.size() * dimensions);
  vectors.values = sluice::Tensor::Of<float>({vectors.size(), dimensions}, rows.values);
  if (!vectors.values.has_value()) return absl::ResourceExhaustedError("out of memory");
  return vectors;
}

}  // namespace word2vec
