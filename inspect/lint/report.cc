// Running the rules, and their findings as text.

#include <algorithm>
#include <array>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/words.h"
#include "inspect/lint/facts.h"
#include "inspect/lint/rules.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kLongestName = 48;
constexpr size_t kNodesShown = 3;
constexpr size_t kFindingsInVerdict = 2;

// A cause comes before what it may explain.
constexpr std::array kRules = {
    FindIncompleteListing, FindUndefinedReferences, FindCycles,
    FindDisconnectedLoss,  FindModelBuiltTwice,     FindFaultyNodes,
    FindBlockedGradients,  FindOpsWithoutGradient,  FindUninitializedVariables,
    FindUnorderedAccesses, FindMissingOps,          FindUnusedPlaceholders,
    FindDeadNodes,         FindStaleReaders,
};

std::string Indented(absl::string_view paragraph) {
  std::string text;
  std::string line = " ";
  for (const absl::string_view word : absl::StrSplit(paragraph, ' ', absl::SkipEmpty())) {
    if (line.size() > 1 && line.size() + 1 + word.size() > kLineWidth) {
      absl::StrAppend(&text, std::exchange(line, " "), "\n");
    }
    absl::StrAppend(&line, " ", Printable(word));
  }
  return line.size() > 1 ? absl::StrCat(text, line, "\n") : text;
}

std::string FindingToText(const Finding& finding, bool lists_all) {
  std::string text = absl::StrFormat("%s: %s [%s]\n", finding.is_error ? "error" : "warning",
                                     Printable(finding.title), finding.rule);
  std::vector<std::string> details = absl::StrSplit(finding.detail, '\n');
  if (!lists_all && details.size() > kNodesShown + 1) {
    details[kNodesShown] = absl::StrFormat("and %d more (--all)", details.size() - kNodesShown);
    details.resize(kNodesShown + 1);
  }
  for (const std::string& detail : details) text += Indented(detail);
  std::vector<std::string> names;
  for (const std::string& node : finding.nodes) {
    if (lists_all) absl::StrAppend(&text, "    ", Printable(node), "\n");
    names.push_back(Brief(node));
  }
  if (!lists_all && !names.empty()) {
    size_t shown = kNodesShown;
    while (shown > 1 && ListOf(names, "and", shown).size() + 6 > kLineWidth) --shown;
    absl::StrAppend(&text, "  at: ", ListOf(names, "and", shown), "\n");
  }
  return text + Indented("remedy: " + finding.remedy);
}

}  // namespace

Findings Lint(const Outline& outline) {
  Findings findings;
  if (outline.HasImportFaults()) {
    // The other rules would report the gaps that the import has left.
    FindFaultyNodes(outline, findings);
    return findings;
  }
  for (const auto rule : kRules) rule(outline, findings);
  std::ranges::stable_partition(findings, &Finding::is_error);
  return findings;
}

std::string LintToText(const Outline& outline, const std::string& source, const Findings& findings,
                       bool lists_all) {
  std::vector<std::string> worst;
  std::string body;
  for (const Finding& finding : findings) {
    if (worst.size() < kFindingsInVerdict) worst.push_back(finding.title);
    body += FindingToText(finding, lists_all);
  }
  std::string verdict = findings.empty() ? "no faults found" : absl::StrJoin(worst, "; ");
  if (findings.size() > worst.size()) {
    absl::StrAppend(&verdict, "; ", findings.size() - worst.size(), " more");
  }
  if (outline.losses.empty() && !outline.HasImportFaults() && !Trainables(outline).empty()) {
    body += "No loss is known, so gradients were not checked. Name one with --loss.\n";
  }
  return absl::StrCat(Printable(source), source.empty() ? "" : ": ", Printable(verdict), "\n",
                      findings.empty() ? "" : "\n", body);
}

std::string Brief(absl::string_view name) {
  if (name.size() <= kLongestName) return Quoted(name);
  name.remove_prefix(name.size() - kLongestName / 2);
  while (!name.empty() && (name.front() & 0xC0) == 0x80) name.remove_prefix(1);  // Within UTF-8.
  return Quoted(absl::StrCat("...", name));
}

std::string Counted(size_t count, absl::string_view noun, absl::string_view singular_verb,
                    absl::string_view plural_verb) {
  return absl::StrCat(CountOf(static_cast<int64_t>(count), noun), " ",
                      count == 1 ? singular_verb : plural_verb);
}

}  // namespace sluice::internal
