// The rules of `sluice lint`. docs/inspecting.md says when each fires.
#pragma once

#include <string>
#include <vector>

#include "inspect/outline/outline.h"
#include "sluice/inspect.h"

namespace sluice::internal {

using Findings = std::vector<Finding>;

Findings Lint(const Outline& outline);
std::string LintToText(const Outline& outline, const std::string& source, const Findings& findings,
                       bool lists_all);

// Quoted, and with only the end of a name too long for a line.
std::string Brief(absl::string_view name);
// "1 variable has", "2 variables have".
std::string Counted(size_t count, absl::string_view noun, absl::string_view singular_verb,
                    absl::string_view plural_verb);

// structure_rules.cc
void FindIncompleteListing(const Outline& outline, Findings& findings);
void FindUndefinedReferences(const Outline& outline, Findings& findings);
void FindCycles(const Outline& outline, Findings& findings);
void FindFaultyNodes(const Outline& outline, Findings& findings);
void FindModelBuiltTwice(const Outline& outline, Findings& findings);
void FindUnusedPlaceholders(const Outline& outline, Findings& findings);
void FindStaleReaders(const Outline& outline, Findings& findings);

// support_rules.cc
void FindMissingOps(const Outline& outline, Findings& findings);

// loss_rules.cc
void FindDisconnectedLoss(const Outline& outline, Findings& findings);
void FindBlockedGradients(const Outline& outline, Findings& findings);
void FindOpsWithoutGradient(const Outline& outline, Findings& findings);
void FindDeadNodes(const Outline& outline, Findings& findings);

// state_rules.cc
void FindUninitializedVariables(const Outline& outline, Findings& findings);
void FindUnorderedAccesses(const Outline& outline, Findings& findings);

}  // namespace sluice::internal
