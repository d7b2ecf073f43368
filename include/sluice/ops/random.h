// Random tensors. A seed gives the numbers that TensorFlow's op gives with that `seed` attr, at any
// number of threads; a seed of 0 gives other numbers in each session.
#pragma once

#include <cstdint>

#include "sluice/graph_builder.h"

namespace sluice {

struct UniformOptions {
  double min = 0;
  double max = 1;  // Excluded.
  DType dtype = DType::kFloat;
  int64_t seed = 0;
};
Output RandomUniform(const GraphBuilder& graph, const Operand& shape,
                     const UniformOptions& options = {});

struct NormalOptions {
  double mean = 0;
  double stddev = 1;
  DType dtype = DType::kFloat;
  int64_t seed = 0;
};
Output RandomNormal(const GraphBuilder& graph, const Operand& shape,
                    const NormalOptions& options = {});
// Draws again where a value is two standard deviations or more from the mean.
Output TruncatedNormal(const GraphBuilder& graph, const Operand& shape,
                       const NormalOptions& options = {});

}  // namespace sluice
