// What each op that names functions stands for. Conditionals and loops become dataflow control
// around calls, and a call becomes its function's body.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

struct CallSite {
  const Node& node;
  const std::string& scope;  // No name starts with this and a slash yet.
  FunctionLibrary& library;  // An expansion may add to it.
  const OpRegistry& ops;
};

struct Expansion {
  // The last node has the name and the outputs of the one that they replace.
  absl::StatusOr<std::vector<Node>> (*expand)(const CallSite& site);
  const char* function_attr;
  bool is_loop = false;
};

// Adds the function that a SymbolicGradient with these attrs calls. Gradients are the business of
// ops/, so it is defined there, as GlobalOps is.
absl::StatusOr<FunctionAttr> DefineSymbolicGradient(const Attrs& attrs, FunctionLibrary& library,
                                                    const OpRegistry& ops);

// Null for an op that names no function, unless it is one of compounds.h.
const Expansion* FindExpansion(absl::string_view op);

}  // namespace sluice::internal
