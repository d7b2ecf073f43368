#include "word2vec/text/questions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "sluice/status.h"
#include "word2vec/text/lines.h"
#include "word2vec/text/words.h"

namespace word2vec {
namespace {

// A spreadsheet puts commas or semicolons between cells, and may quote them.
Fields CellsOf(const Fields& fields) {
  const absl::string_view line = Spanning(fields, 0, fields.size() - 1);
  Fields cells = absl::StrSplit(line, absl::StrContains(line, ';') ? ';' : ',');
  if (cells.size() < 3 || absl::StrContains(line, '\t')) cells = fields;
  for (absl::string_view& cell : cells) {
    cell = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(cell), "\""), "\"");
  }
  return cells;
}

absl::StatusOr<Question> QuestionOf(Fields cells) {
  Question question;
  if (cells.size() == 3) {
    if (!absl::SimpleAtod(cells[2], &question.similarity) || !std::isfinite(question.similarity)) {
      return sluice::InvalidArgument("it ends in '%s', which is not a number such as 7.5",
                                     cells[2]);
    }
    cells.pop_back();
  } else if (cells.size() != 4) {
    return sluice::InvalidArgument("it must be two words and a number, or four words");
  }
  for (const absl::string_view word : cells) question.words.push_back(LowerCase(word));
  return question;
}

bool NamesAColumn(absl::string_view cell) {
  return std::ranges::any_of(cell, absl::ascii_isalpha) && !absl::EqualsIgnoreCase(cell, "nan") &&
         !absl::EqualsIgnoreCase(cell, "n/a");
}

}  // namespace

absl::StatusOr<std::vector<Question>> ReadQuestions(const std::filesystem::path& file) {
  std::vector<Question> questions;
  bool is_first = true;
  SLUICE_RETURN_IF_ERROR(ForEachLineOf(file, [&](const Fields& fields) {
    if (fields[0].front() == '#' || fields[0].front() == ':') return absl::OkStatus();
    const Fields cells = CellsOf(fields);
    const bool may_be_heading = std::exchange(is_first, false) && NamesAColumn(cells.back());
    absl::StatusOr<Question> question = QuestionOf(cells);
    if (!question.ok()) return may_be_heading ? absl::OkStatus() : question.status();
    if (!questions.empty() && question->words.size() != questions.front().words.size()) {
      return sluice::InvalidArgument("it has %d words, but the lines before it have %d",
                                     question->words.size(), questions.front().words.size());
    }
    questions.push_back(*std::move(question));
    return absl::OkStatus();
  }));
  if (questions.empty()) {
    return sluice::InvalidArgument("%s: it has no pairs and no analogies", file.string());
  }
  return questions;
}

}  // namespace word2vec
