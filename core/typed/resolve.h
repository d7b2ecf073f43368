// From a Graph, and what a run asks of it, to a TypedGraph.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/typed/prune.h"
#include "core/typed/typed_graph.h"
#include "core/warnings.h"
#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

struct Request {
  std::vector<std::string> feeds = {};
  std::vector<std::string> fetches = {};
  std::vector<std::string> targets = {};
  std::string signature = {};  // As in a RunSpec.

  friend auto operator<=>(const Request&, const Request&) = default;
};

// Puts the names of tensors in place of a signature's keys.
absl::StatusOr<Request> WithoutKeys(const Graph& graph, Request request);

// Prunes a graph, which has been through Lower, to the request, puts feeds in place of fed tensors,
// and checks what is left.
absl::StatusOr<TypedGraph> Resolve(const Graph& graph, const Request& request,
                                   const OpRegistry& ops);

// The nodes among `needed` whose ops are not registered, all in one error.
absl::Status CheckOpsAreKnown(const Graph& graph, const NeededNodes& needed, const OpRegistry& ops);

}  // namespace sluice::internal
