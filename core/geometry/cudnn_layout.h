// How cuDNN keeps the parameters of a recurrent network in one vector: first the matrices of all
// passes, and then their biases. A pass is one direction of one layer.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "sluice/attrs.h"
#include "sluice/shape.h"

namespace sluice::internal {

enum class RnnCell : uint8_t { kRelu, kTanh, kLstm, kGru };

// Where the parts of a pass start. Matrices have a row for each of their results. The gates are in
// the order input, forget, candidate and output for an LSTM, and reset, update and candidate for a
// GRU.
struct RnnPassLayout {
  Dim input_size;
  int64_t input_weights;
  int64_t hidden_weights;
  int64_t projection;
  int64_t input_bias;
  int64_t hidden_bias;
};

struct CudnnLayout {
  // Reads rnn_mode, direction, input_mode and num_proj. Any of the sizes may be unknown.
  static absl::StatusOr<CudnnLayout> Of(const Attrs& attrs, Dim layers, Dim units, Dim input_size);

  Dim passes() const;
  Dim hidden_size() const { return projected_size > 0 ? projected_size : units; }
  Dim size() const;  // Of the whole vector.

  // These two need all sizes to be known.
  RnnPassLayout Pass(int64_t index) const;
  // The matrix of each gate, and then the bias of each, as they follow one another.
  std::vector<Shape> Pieces() const;

  RnnCell cell;
  Dim gates;
  Dim directions;
  Dim layers;
  Dim units;
  Dim input_size;
  Dim projected_size;  // 0 if the hidden state is not projected.
};

}  // namespace sluice::internal
