// What is fuzzed. tools/fuzz runs these, and the tests replay what that has found.
#pragma once

#include <map>
#include <string>

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

#include "sluice/graph.h"
#include "tests/fuzz/mutator.h"

namespace sluice::testing {

struct FuzzTarget {
  // Any error will do but an internal one, which is an exception that was caught far from its
  // cause.
  absl::Status (*run)(const std::string& input);
  void (*mutate)(std::string& input, Mutator& mutator);
  void (*cross)(std::string& input, const std::string& other, Mutator& mutator) = nullptr;
};

const std::map<std::string, FuzzTarget>& FuzzTargets();

inline constexpr int64_t kFuzzMemoryLimit = 1 << 18;

// Inspects, runs and differentiates a model of any format.
absl::Status ExerciseModel(const std::string& input);

void MutateGraph(std::string& input, Mutator& mutator);
// Adds the nodes of `other`, one of which then reads a tensor of `input`.
void CrossGraphs(std::string& input, const std::string& other, Mutator& mutator);

}  // namespace sluice::testing
