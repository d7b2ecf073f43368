// A plain reference for the ops in the graphs of the op table: each formula as it reads, in double.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// What a tensor should be.
struct Expected {
  Shape shape;
  DType dtype = DType::kInvalid;
  std::vector<double> elements;
  bool is_exact = true;  // False if kernels may round on the way.
  // A search has no one answer. The bytes of its blocks are NaN here, and these are the values that
  // those blocks should come close to.
  std::string format = {};
  std::vector<double> searched = {};
};

// The outputs of `operation`, with the Placeholders that it needs taken from `feeds` by name.
absl::StatusOr<std::vector<Expected>> EvaluatePlainly(const Operation& operation,
                                                      const std::map<std::string, Tensor>& feeds);

// The error says where they first differ. The inputs should have been about 1 in size.
absl::Status CheckAgreement(const Tensor& actual, const Expected& expected);

}  // namespace sluice::internal
