// Writing a SavedModel, for TensorFlow and its servers as well as for Sluice. See
// docs/fine-tuning.md.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <absl/status/status.h>

#include "sluice/graph.h"
#include "sluice/session.h"

namespace sluice {

struct SavedModelOptions {
  // By name, such as "serving_default". If there are any, they take the place of the model's own.
  std::map<std::string, Signature> signatures = {};
};

// Writes `model` with the values that its variables and tables have in `session`, whose graph is
// that model or was built on it. The folder must be new or empty, and appears only when complete.
//
// A loaded SavedModel that keeps its signatures keeps its functions, assets and object graph too.
// Of any other model, what the signatures need is written, in the layout of TensorFlow 1.
absl::Status WriteSavedModel(const Graph& model, const Session& session,
                             const std::filesystem::path& folder,
                             const SavedModelOptions& options = {});

// Whether WriteSavedModel could write there, to find out before the training.
absl::Status CheckCanWriteSavedModel(const std::filesystem::path& folder);

}  // namespace sluice
