// Turning a model into one graph that needs no other file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/session.h"

namespace sluice::internal {

struct FreezeOptions {
  std::vector<std::string> outputs;
  std::filesystem::path checkpoint = {};  // A SavedModel needs none.
  SessionOptions session = {};            // Of the session that gives the values.
};

// What the outputs need of `model`, with calls and control flow spelled out, and with constants for
// the variables and for the contents of the tables. It needs no initialiser.
absl::StatusOr<Graph> Freeze(Graph model, const FreezeOptions& options);

}  // namespace sluice::internal
