// What a request is compiled to.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/runtime/executor.h"

namespace sluice::internal {

// By the name of a node that declares the variable.
using VariableValues = absl::flat_hash_map<std::string, Tensor>;

// What a program may take for granted. The more that is, the faster it gets.
struct Assumptions {
  std::optional<std::vector<Shape>> feed_shapes = {};
  VariableValues variables = {};
};

// A graph with its kernels, ready to run. It never changes.
struct Program {
  const TypedGraph& graph() const { return executor.plan().graph; }

  std::vector<int> device_of;  // For each node.
  Executor executor;
};

// A step of the trace is a node of the program's graph.
struct TracedRun {
  std::shared_ptr<const Program> program;
  Trace trace;
};

}  // namespace sluice::internal
