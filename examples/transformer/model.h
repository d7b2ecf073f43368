// An encoder-decoder that normalises before each sublayer, and regresses some values for each step
// of a sequence from the features of another.
#pragma once

#include <cstdint>

#include <sluice/graph_builder.h>

namespace transformer {

inline constexpr int kFeatures = 6;
inline constexpr int kValues = 2;

struct ModelOptions {
  int width = 32;
  int heads = 2;
  int layers = 1;
  int64_t seed = 1;
};

struct Model {
  sluice::Output source;   // [batch, time, kFeatures]
  sluice::Output labels;   // [batch, time, kValues]
  sluice::Output lengths;  // [batch]: the steps past it are padding.
  sluice::Output dropout;  // The rate, which is 0 unless it is fed.

  sluice::Output predictions;  // Each from the source, and from the labels before its step.
  sluice::Output loss;
};

Model BuildModel(const sluice::GraphBuilder& graph, const ModelOptions& options);

}  // namespace transformer
