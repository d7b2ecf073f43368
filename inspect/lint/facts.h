// What can be said of a model's wiring, whether or not it is a fault.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inspect/outline/outline.h"

namespace sluice::internal {

struct Edge {
  int value;
  int node;
};

// The most runs that the functions, but for upkeep and initialisers, can be cut into, such that
// all have the same ops and the same wiring, and none reads the outputs of another.
std::vector<Ids> EqualRuns(const Outline& outline);

// Groups of functions with one op and the same inputs.
std::vector<Ids> RepeatedFunctions(const Outline& outline);

// Those of a listing's edges that its table of variables does not have.
std::vector<Edge> UnlistedEdges(const Outline& outline);
std::vector<Edge> MixedDTypeEdges(const Outline& outline);

Ids UndefinedValues(const Outline& outline);
Ids UnusedPlaceholders(const Outline& outline);
Ids Trainables(const Outline& outline);
Ids UnusedTrainables(const Outline& outline);

}  // namespace sluice::internal
