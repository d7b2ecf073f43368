#include "core/geometry/cudnn_layout.h"

#include <algorithm>
#include <string>

#include "core/geometry/axes.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

Dim InputSizeOfLaterLayers(const CudnnLayout& rnn) {
  return MultiplyDims(rnn.directions, rnn.hidden_size());
}

// The elements of the matrices of the first `passes` passes.
Dim WeightsBefore(const CudnnLayout& rnn, Dim passes) {
  if (passes == kUnknownDim) return kUnknownDim;
  const auto of_one = [&](Dim input_size) {
    const Dim per_unit = MultiplyDims(rnn.gates, AddDims(input_size, rnn.hidden_size()));
    return MultiplyDims(rnn.units, AddDims(per_unit, rnn.projected_size));
  };
  const Dim first = std::min(passes, rnn.directions);
  return AddDims(MultiplyDims(first, of_one(rnn.input_size)),
                 MultiplyDims(passes - first, of_one(InputSizeOfLaterLayers(rnn))));
}

}  // namespace

absl::StatusOr<CudnnLayout> CudnnLayout::Of(const Attrs& attrs, Dim layers, Dim units,
                                            Dim input_size) {
  const auto input_mode = attrs.get<std::string>("input_mode");
  if (input_mode == "skip_input" ||
      (input_mode == "auto_select" && units == input_size && units != kUnknownDim)) {
    return Unimplemented(
        "input_mode is %s, but a first layer without input weights is not implemented", input_mode);
  }
  if (layers == 0 || units == 0) return InvalidArgument("it must have a layer, with a unit");
  CudnnLayout rnn = {.cell = RnnCell::kTanh,
                     .gates = 1,
                     .directions = attrs.get<std::string>("direction") == "bidirectional" ? 2 : 1,
                     .layers = layers,
                     .units = units,
                     .input_size = input_size,
                     .projected_size = attrs.get<int64_t>("num_proj")};
  const auto mode = attrs.get<std::string>("rnn_mode");
  if (mode == "rnn_relu") rnn.cell = RnnCell::kRelu;
  if (mode == "lstm") std::tie(rnn.cell, rnn.gates) = std::pair(RnnCell::kLstm, 4);
  if (mode == "gru") std::tie(rnn.cell, rnn.gates) = std::pair(RnnCell::kGru, 3);
  if (rnn.projected_size > 0 && rnn.cell != RnnCell::kLstm) {
    return InvalidArgument("num_proj is %d, but only an LSTM has a projection", rnn.projected_size);
  }
  return rnn;
}

Dim CudnnLayout::passes() const { return MultiplyDims(layers, directions); }

Dim CudnnLayout::size() const {
  return AddDims(WeightsBefore(*this, passes()),
                 MultiplyDims(passes(), MultiplyDims(2 * gates, units)));
}

RnnPassLayout CudnnLayout::Pass(int64_t index) const {
  const Dim own_input_size = index < directions ? input_size : InputSizeOfLaterLayers(*this);
  const int64_t rows = gates * units;
  const int64_t weights = WeightsBefore(*this, index);
  const int64_t biases = WeightsBefore(*this, passes()) + (2 * index * rows);
  return {.input_size = own_input_size,
          .input_weights = weights,
          .hidden_weights = weights + (rows * own_input_size),
          .projection = weights + (rows * (own_input_size + hidden_size())),
          .input_bias = biases,
          .hidden_bias = biases + rows};
}

std::vector<Shape> CudnnLayout::Pieces() const {
  std::vector<Shape> pieces;
  for (int64_t pass = 0; pass < passes(); ++pass) {
    pieces.insert(pieces.end(), gates,
                  {units, pass < directions ? input_size : InputSizeOfLaterLayers(*this)});
    pieces.insert(pieces.end(), gates, {units, hidden_size()});
    if (projected_size > 0) pieces.push_back({projected_size, units});
  }
  pieces.insert(pieces.end(), 2 * gates * passes(), {units});
  return pieces;
}

}  // namespace sluice::internal
