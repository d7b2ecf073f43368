// Convolution, for the layers, the projections and the operators that have one.
#pragma once

#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {

struct ConvolutionSpec {
  const schema::ConvConfig& config;
  Dim filters;
  bool is_transposed;
};

// Convolves input `index` with its parameter.
Output Convolve(Layer& layer, const ConvolutionSpec& spec, int index);

// Convolves each row of one input with the filters in the same row of another.
Output ConvolveRowByRow(Layer& layer, const ConvolutionSpec& spec, int images, int filters);

}  // namespace sluice::internal::paddle
