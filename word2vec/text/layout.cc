#include "word2vec/text/layout.h"

#include <csv.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "sluice/status.h"
#include "sluice/text.h"
#include "word2vec/text/json.h"

namespace sluice::word2vec {
namespace {

// A cell may be quoted, as in CSV.
absl::StatusOr<std::vector<std::string>> SplitCells(absl::string_view line,
                                                    const std::string& separator) {
  // libcsv takes one byte. No text has a zero byte, so that can stand for a longer separator.
  const absl::string_view delimiter =
      separator.size() == 1 ? separator : absl::string_view("\0", 1);
  const std::string row = absl::StrReplaceAll(line, {{separator, delimiter}});
  csv_parser parser{};
  csv_init(&parser, 0);
  const absl::Cleanup release = [&] { csv_free(&parser); };
  csv_set_delim(&parser, delimiter.front());
  std::vector<std::string> cells;
  const auto add = [](void* cell, size_t size, void* all) {
    if (size > 0)
      static_cast<std::vector<std::string>*>(all)->emplace_back(static_cast<char*>(cell), size);
  };
  if (csv_parse(&parser, row.data(), row.size(), add, nullptr, &cells) != row.size())
    return absl::ResourceExhaustedError("out of memory");
  // Strict only now, since a quote within a cell, as in 12" pizza, is harmless.
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, add, nullptr, &cells) != 0)
    return InvalidArgument("an item starts with a quotation mark, but does not end with one");
  for (std::string& cell : cells) absl::StrReplaceAll({{delimiter, separator}}, &cell);
  return cells;
}

// Gathers the words of records.
class RecordReader {
 public:
  RecordReader(const Layout& layout, const Reading& reading) : layout_(layout), reading_(reading) {}

  absl::Status Add(absl::string_view line) {
    if (absl::StripAsciiWhitespace(line).empty()) return absl::OkStatus();
    if (layout_.field.empty()) return AddRow(line);
    SLUICE_ASSIGN_OR_RETURN(JsonField field, ReadJsonField(line, layout_.field));
    if (!field.items.empty()) {
      AddItems(std::move(field.items));
    } else if (layout_.separator.empty()) {
      absl::StrAppend(&prose_, field.text, "\n");
    } else {
      for (const absl::string_view row : SplitLines(field.text))
        SLUICE_RETURN_IF_ERROR(AddRow(row));
    }
    return absl::OkStatus();
  }

  std::string Finish() && {
    FlushProse();
    return std::move(words_);
  }

 private:
  absl::Status AddRow(absl::string_view row) {
    SLUICE_ASSIGN_OR_RETURN(std::vector<std::string> cells, SplitCells(row, layout_.separator));
    AddItems(std::move(cells));
    return absl::OkStatus();
  }

  void AddItems(std::vector<std::string> items) {
    FlushProse();
    for (std::string& item : items) {
      MakeSpacesAscii(item);
      const std::string normalized = Normalized(item, reading_.normalization);
      absl::StrAppend(&words_, absl::StrJoin(WordsIn(normalized), {&kSpaceInWord, 1}), " ");
    }
    words_ += '\n';
  }

  // Prose is read in bulk, since one record is too little to tell whether it needs segmenting.
  void FlushProse() {
    if (!prose_.empty()) words_ += AsProse(std::exchange(prose_, {}), reading_);
  }

  const Layout& layout_;
  const Reading& reading_;
  std::string prose_;
  std::string words_;
};

absl::StatusOr<std::string> ReadRecords(absl::string_view stretch, int64_t line,
                                        const Layout& layout, const Reading& reading) {
  RecordReader records(layout, reading);
  for (const absl::string_view record : SplitLines(stretch)) {
    if (const absl::Status status = records.Add(record); !status.ok())
      return WithContext(absl::StrCat("line ", line), status);
    ++line;
  }
  return std::move(records).Finish();
}

// Each line gets its words once, in one order.
std::string AsSets(absl::string_view text) {
  std::string sets;
  std::vector<absl::string_view> line;
  const auto end_line = [&] {
    std::ranges::sort(line);
    absl::StrAppend(&sets, absl::StrJoin(line.begin(), std::ranges::unique(line).begin(), " "),
                    "\n");
    line.clear();
  };
  Tokenize(text, [&](absl::string_view word) { line.push_back(word); }, end_line);
  return sets;
}

}  // namespace

absl::StatusOr<std::string> ExtractWords(std::string stretch, int64_t first_line,
                                         const Layout& layout, const Reading& reading) {
  SLUICE_ASSIGN_OR_RETURN(std::string words, layout.has_records()
                                                 ? ReadRecords(stretch, first_line, layout, reading)
                                                 : AsProse(std::move(stretch), reading));
  words = reading.phrases.Joined(std::move(words));
  return layout.has_sets ? AsSets(words) : std::move(words);
}

}  // namespace sluice::word2vec
