#include "importers/samediff/listing.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include "core/words.h"
#include "sluice/status.h"
#include "sluice/text.h"

namespace sluice::internal {
namespace {

constexpr absl::string_view kSummaryTitle = "--- Summary ---";
constexpr absl::string_view kVariablesTitle = "--- Variables ---";
constexpr absl::string_view kFunctionsTitle = "--- Functions ---";
constexpr absl::string_view kNoProducer = "<none>";

struct Line {
  int number;
  std::string text;
};
using Lines = absl::Span<const Line>;

// Text from a web page has lost its columns, so all text is brought to that form.
std::vector<Line> CollapsedLines(absl::string_view text) {
  const std::string plain = absl::StrReplaceAll(text, {{"\t", " "}, {"\xC2\xA0", " "}});
  std::vector<Line> lines;
  int number = 0;
  for (const absl::string_view piece : SplitLines(plain)) {
    Line line = {++number, std::string(piece)};
    absl::RemoveExtraAsciiWhitespace(&line.text);
    if (!line.text.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

// A logger may have put a time before the title.
size_t FindTitle(Lines lines, absl::string_view title) {
  const auto is_title = [&](const Line& line) {
    return absl::EndsWithIgnoreCase(line.text, title);
  };
  return std::ranges::find_if(lines, is_title) - lines.begin();
}

std::vector<std::string> SplitNames(absl::string_view list) {
  return absl::StrSplit(list, ", ", absl::SkipEmpty());
}

absl::Status BadLine(const Line& line, absl::string_view expected) {
  return InvalidArgument("line %d of this SameDiff listing should be %s, but is %s", line.number,
                         expected, Quoted(absl::ClippedSubstr(line.text, 0, 200)));
}

absl::Status ReadHeading(Lines lines, Listing& listing) {
  static const LazyRE2 variables = {R"((?i)Variables: ?(\d+) ?\((\d+) with arrays\))"};
  static const LazyRE2 functions = {R"((?i)Functions: ?(\d+))"};
  static const LazyRE2 defs = {R"((?i)SameDiff Function Defs: ?(\d+))"};
  static const LazyRE2 losses = {R"((?i)Loss function variables: ?\[(.*)\])", RE2::Latin1};
  Listing::Heading& heading = listing.heading.emplace();
  for (const Line& line : lines) {
    if (std::string list; RE2::FullMatch(line.text, *losses, &list)) {
      listing.losses = SplitNames(list);
    } else if (!RE2::FullMatch(line.text, *variables, &heading.variables, &heading.with_arrays) &&
               !RE2::FullMatch(line.text, *functions, &heading.functions) &&
               !RE2::FullMatch(line.text, *defs, &heading.function_defs)) {
      return BadLine(line, "a count, or the list of loss variables");
    }
  }
  return absl::OkStatus();
}

std::optional<Listing::Function> ReadFunction(absl::string_view row, int64_t number) {
  static const LazyRE2 cells = {R"(([^\[]+) (\S+) (?:\[(.*?)\]|null) ?(?:\[(.*)\]|null))",
                                RE2::Latin1};
  // The column of numbers is five wide, and a longer one touches the name.
  if (!absl::ConsumePrefix(&row, absl::StrCat(number))) return std::nullopt;
  if (!absl::ConsumePrefix(&row, " ") && number < 10'000) return std::nullopt;
  Listing::Function function;
  std::string inputs;
  std::string outputs;
  if (!RE2::FullMatch(std::string(row), *cells, &function.name, &function.op, &inputs, &outputs)) {
    return std::nullopt;
  }
  function.inputs = SplitNames(inputs);
  function.outputs = SplitNames(outputs);
  return function;
}

// Nothing marks the table's end but a line that is not its next row.
absl::Status ReadFunctions(Lines lines, Listing& listing) {
  for (; !lines.empty(); lines.remove_prefix(1)) {
    auto function = ReadFunction(lines.front().text, std::ssize(listing.functions));
    if (!function) break;
    listing.functions.push_back(*std::move(function));
  }
  const int64_t count = std::ssize(listing.functions);
  if (listing.heading && count >= listing.heading->functions) return absl::OkStatus();
  for (const Line& line : lines.first(FindTitle(lines, kSummaryTitle))) {
    if (ReadFunction(line.text, count) || ReadFunction(line.text, count + 1)) {
      return BadLine(lines.front(), absl::StrCat("the row of function ", count));
    }
  }
  return absl::OkStatus();
}

std::optional<PartialShape> ReadShape(absl::string_view cell) {
  if (cell == "-") return PartialShape::Unknown();
  Dims dims;
  for (const absl::string_view size :
       absl::StrSplit(cell, absl::ByAnyChar("[, ]"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &dims.emplace_back())) return std::nullopt;
    dims.back() = std::max(dims.back(), kUnknownDim);
  }
  return PartialShape(std::move(dims));
}

// A name may hold what looks like the cells after it, as in "x - 1 - add - 2(add)". So each way to
// cut the row is tried, and the one that agrees best with the table of functions is taken.
class VariableReader {
 public:
  explicit VariableReader(const Listing& listing) : has_types_(listing.has_types) {
    for (const Listing::Function& function : listing.functions) {
      functions_[function.name] = &function;
      mentioned_.insert(function.inputs.begin(), function.inputs.end());
      mentioned_.insert(function.outputs.begin(), function.outputs.end());
    }
  }

  std::optional<Listing::Variable> Read(absl::string_view row) const {
    absl::string_view readers;
    if (const size_t open = row.rfind('[');
        absl::EndsWith(row, "]") && open != absl::string_view::npos) {
      readers = row.substr(open + 1, row.size() - open - 2);
      row = absl::StripTrailingAsciiWhitespace(row.substr(0, open));
    }
    std::optional<Listing::Variable> best;
    for (size_t cut = row.find(' '); cut < row.find('['); cut = row.find(' ', cut + 1)) {
      std::optional<Listing::Variable> reading = ReadCells(row.substr(0, cut), row.substr(cut + 1));
      if (reading && (!best || Agreement(*reading) > Agreement(*best))) best = std::move(reading);
    }
    if (best) best->input_to = SplitNames(readers);
    return best;
  }

 private:
  std::optional<Listing::Variable> ReadCells(absl::string_view name, absl::string_view rest) const {
    static const LazyRE2 shape_cell = {R"((?:(\[[-\d, ]*\]) ?|(-) ))"};
    static const LazyRE2 type_cells = {R"((\w+) (\S+) )"};
    re2::StringPiece cells(rest.data(), rest.size());
    std::string sizes;
    std::string dash;
    if (!RE2::Consume(&cells, *shape_cell, &sizes, &dash)) return std::nullopt;
    const std::optional<PartialShape> shape = ReadShape(sizes + dash);
    if (!shape) return std::nullopt;
    Listing::Variable variable = {.name = std::string(name), .shape = *shape};
    if (std::string kind; has_types_) {
      if (!RE2::Consume(&cells, *type_cells, &kind, &variable.dtype)) return std::nullopt;
      const auto found = std::ranges::find(kTensorKindNames, absl::AsciiStrToUpper(kind));
      if (found == kTensorKindNames.end()) return std::nullopt;
      variable.kind = static_cast<TensorKind>(found - kTensorKindNames.begin());
      absl::AsciiStrToUpper(&variable.dtype);
    }
    variable.output_of.assign(cells.data(), cells.size());
    const bool is_whole = absl::EqualsIgnoreCase(variable.output_of, kNoProducer) ||
                          variable.output_of.ends_with(')');
    return is_whole ? std::optional(variable) : std::nullopt;
  }

  int Agreement(const Listing::Variable& variable) const {
    const auto found = functions_.find(variable.output_of.substr(0, variable.output_of.rfind('(')));
    if (found == functions_.end()) return mentioned_.contains(variable.name) ? 1 : 0;
    return std::ranges::count(found->second->outputs, variable.name) > 0 ? 3 : 2;
  }

  bool has_types_;
  absl::flat_hash_map<absl::string_view, const Listing::Function*> functions_;
  absl::flat_hash_set<absl::string_view> mentioned_;
};

absl::Status ReadVariables(Lines lines, Listing& listing) {
  const VariableReader reader(listing);
  absl::flat_hash_set<std::string> names;
  for (const Line& line : lines) {
    std::optional<Listing::Variable> variable = reader.Read(line.text);
    if (!variable) return BadLine(line, "the row of a variable");
    if (!names.insert(variable->name).second) return BadLine(line, "the row of a new variable");
    listing.variables.push_back(*std::move(variable));
  }
  return absl::OkStatus();
}

}  // namespace

bool HoldsListing(absl::string_view text) {
  static const LazyRE2 title = {R"((?im)---[ \xC2\xA0]+Variables[ \xC2\xA0]+---[ \t]*(?:\r|$))",
                                RE2::Latin1};
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), *title);
}

absl::StatusOr<Listing> ParseListing(absl::string_view text) {
  const std::vector<Line> all = CollapsedLines(text);
  const Lines lines = all;
  const size_t variables = FindTitle(lines, kVariablesTitle);
  const size_t functions = FindTitle(lines, kFunctionsTitle);
  if (functions + 1 >= lines.size() || functions < variables + 2) {
    return InvalidArgument("it is a SameDiff listing that is cut short: it has no table %s",
                           Quoted(kFunctionsTitle));
  }
  for (const Line& columns : {lines[variables + 1], lines[functions + 1]}) {
    if (!absl::StrContains(absl::AsciiStrToLower(columns.text), "name -")) {
      return BadLine(columns, "the names of a table's columns");
    }
  }

  Listing listing;
  listing.has_types = absl::StrContains(absl::AsciiStrToLower(lines[variables + 1].text), "type");
  // Other output may have the same title, so it is the last before the table.
  Lines heading = lines.first(variables);
  for (size_t title = 0; (title = FindTitle(heading, kSummaryTitle)) < heading.size();) {
    heading.remove_prefix(title + 1);
  }
  if (heading.size() < variables) SLUICE_RETURN_IF_ERROR(ReadHeading(heading, listing));
  SLUICE_RETURN_IF_ERROR(ReadFunctions(lines.subspan(functions + 2), listing));
  SLUICE_RETURN_IF_ERROR(ReadVariables(lines.first(functions).subspan(variables + 2), listing));
  return listing;
}

}  // namespace sluice::internal
