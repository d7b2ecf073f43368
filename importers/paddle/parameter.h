// A parameter of a config becomes a variable.
#pragma once

#include <absl/status/statusor.h>

#include "proto/sluice_paddle.pb.h"
#include "sluice/graph_builder.h"

namespace sluice::internal::paddle {

// Adds its initialiser too. An error names the parameter.
absl::StatusOr<Output> AddParameter(const GraphBuilder& graph,
                                    const proto::paddle::ParameterConfig& config);

}  // namespace sluice::internal::paddle
