// Reading what the flags of several commands name.
#pragma once

#include <vector>

#include <absl/status/statusor.h>

#include "cli/commands.h"
#include "sluice/graph_io.h"

namespace sluice::cli {

inline absl::StatusOr<Graph> LoadModel(const ModelFlags& model) {
  return LoadGraph(model.path, model.load);
}

// With the costs of --costs.
absl::StatusOr<SessionOptions> LoadSessionOptions(const PlacementFlags& flags);

struct Feeds {
  std::vector<Name> names;
  std::vector<Tensor> values;
  std::vector<int> shapeless;  // The positions of those from the command line.
};
absl::StatusOr<Feeds> LoadFeeds(const FeedFlags& flags);

// Strings from the command line have no shape. One alone is a scalar, unless the tensor that it
// stands for has a rank; several lie along the first axis.
absl::Status ShapeStringFeeds(const Plan& plan, Feeds& feeds);

}  // namespace sluice::cli
