// Hints for the ops on images, recurrent cells and generators, whose arguments must agree in more
// ways than a search stumbles on.
#include "tests/kernels/image/samples.h"
#include "tests/kernels/literals.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

using TensorList = std::vector<Tensor>;

Tensor AnyFloats(const Shape& shape) { return Random<float>(shape, 0, 1); }

TensorList FollowedBy(TensorList inputs, size_t count, const Tensor& more) {
  inputs.insert(inputs.end(), count, more);
  return inputs;
}

void AddFusedCellHints(HintMap& hints) {
  const Attrs floats = {{"T", DType::kFloat}};
  const Tensor state = AnyFloats({3, 2});
  TensorList lstm =
      FollowedBy({AnyFloats({3, 1}), state, state, AnyFloats({3, 8})}, 3, AnyFloats({2}));
  lstm.push_back(AnyFloats({8}));
  hints["LSTMBlockCell"] = {floats, lstm};
  hints["LSTMBlockCellGrad"] = {floats, FollowedBy(lstm, 8, state)};
  lstm[0] = AnyFloats({4, 3, 1});
  lstm.insert(lstm.begin(), Long(4));
  for (const std::string version : {"", "V2"}) {
    hints["BlockLSTM" + version] = {floats, lstm};
    hints["BlockLSTMGrad" + version] = {floats, FollowedBy(lstm, 9, AnyFloats({4, 3, 2}))};
  }
  const TensorList gru = {AnyFloats({3, 1}), state,         AnyFloats({3, 4}), state,
                          AnyFloats({4}),    AnyFloats({2})};
  hints["GRUBlockCell"] = {floats, gru};
  hints["GRUBlockCellGrad"] = {floats, FollowedBy(gru, 4, state)};
}

// One layer of one unit, whose sequences have one step.
void AddCudnnHints(HintMap& hints) {
  const Attrs network = {{"T", DType::kFloat},
                         {"rnn_mode", "lstm"},
                         {"input_mode", "linear_input"},
                         {"direction", "unidirectional"},
                         {"dropout", 0.0}};
  const Tensor one = AnyFloats({1, 1, 1});
  const Tensor params = AnyFloats({16});
  for (const std::string version : {"", "V2", "V3"}) {
    TensorList inputs = {one, one, one, params};
    if (version == "V3") inputs.push_back(IntVector({1}));
    hints["CudnnRNN" + version] = {network, inputs};
    hints["CudnnRNNBackprop" + version] = {network, FollowedBy(inputs, 6, one)};
  }
  const TensorList sizes(3, Int(1));
  for (const std::string version : {"", "V2"}) {
    Attrs attrs = network;
    attrs.Set(version.empty() ? "num_params" : "num_params_weights", 8);
    if (!version.empty()) attrs.Set("num_params_biases", 8);
    hints["CudnnRNNCanonicalToParams" + version] = {attrs, FollowedBy(sizes, 16, one)};
    hints["CudnnRNNParamsToCanonical" + version] = {attrs, FollowedBy(sizes, 1, params)};
  }
}

}  // namespace

void AddImageHints(HintMap& hints) {
  const Tensor pixels = Random<uint8_t>({2, 2, 3}, 0, 256);
  const Tensor jpeg = *RunOp("EncodeJpeg", {pixels});
  for (const char* op :
       {"DecodeImage", "DecodeJpeg", "DecodePng", "DecodeGif", "ExtractJpegShape"}) {
    hints[op] = {{}, {jpeg}};
  }
  hints["DecodeAndCropJpeg"] = {{}, {jpeg, IntVector({0, 0, 1, 1})}};
  hints["DecodeBmp"] = {{}, {Text(BmpFile())}};

  const Tensor images = AnyFloats({1, 4, 4, 3});
  const Attrs floats = {{"T", DType::kFloat}};
  const Attrs halving = {{"T", DType::kFloat},
                         {"pooling_ratio", std::vector{1.0F, 2.0F, 2.0F, 1.0F}}};
  hints["FractionalMaxPool"] = hints["FractionalAvgPool"] = {halving, {images}};
  const Tensor pooled = AnyFloats({1, 2, 2, 3});
  const Tensor edges = Longs({0, 2, 4});
  hints["FractionalMaxPoolGrad"] = {floats, {images, pooled, pooled, edges, edges}};
  hints["FractionalAvgPoolGrad"] = {floats, {Longs(images.shape().dims()), pooled, edges, edges}};
  for (const std::string version : {"V2", "V3"}) {
    hints["ImageProjectiveTransform" + version] = {{{"dtype", DType::kFloat}},
                                                   {images, AnyFloats({1, 8})}};
  }
  const Tensor boxes = AnyFloats({1, 2, 4});
  hints["DrawBoundingBoxes"] = hints["DrawBoundingBoxesV2"] = {floats, {images, boxes}};
  hints["SampleDistortedBoundingBox"] = hints["SampleDistortedBoundingBoxV2"] =
      hints["StatelessSampleDistortedBoundingBox"] = {{{"T", DType::kInt32}},
                                                      {IntVector({9, 9, 3}), boxes}};
  hints["CombinedNonMaxSuppression"] = {{}, {AnyFloats({1, 2, 1, 4}), boxes, Int(2), Int(3)}};
}

void AddRecurrentHints(HintMap& hints) {
  AddFusedCellHints(hints);
  AddCudnnHints(hints);
}

void AddGeneratorHints(HintMap& hints) {
  const Tensor generator = VariableWith(Longs({1, 2, 3}));
  for (const char* op :
       {"StatefulUniform", "StatefulUniformInt", "StatefulUniformFullInt",
        "StatefulStandardNormalV2", "StatefulTruncatedNormal", "StatefulRandomBinomial"}) {
    hints[op] = {{}, {generator, Long(1)}};
  }
  hints["RngReadAndSkip"] = {{}, {generator, Int(1)}};
}

}  // namespace sluice::testing
