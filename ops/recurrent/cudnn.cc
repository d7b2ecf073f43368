// Recurrent networks as TensorFlow runs them on a GPU, with all parameters in one vector.

#include <array>

#include <absl/strings/str_cat.h>

#include "core/geometry/cudnn_layout.h"
#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"
#include "ops/recurrent/arguments.h"
#include "ops/recurrent/registration.h"

namespace sluice::internal {
namespace {

// Checks the inputs up to the lengths, and returns the shapes of the sequence and the two states
// that the network gives.
absl::StatusOr<std::array<PartialShape, 3>> NetworkResults(const ShapeContext& c) {
  const bool is_time_major = c.attrs().get("time_major", true);
  const auto stacked = [&](Dim count, Dim batch, Dim width) {
    return is_time_major ? PartialShape{count, batch, width} : PartialShape{batch, count, width};
  };
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(3)));
  const Dim batch = x.dim(is_time_major ? 1 : 0);
  const auto projected = c.attr<int64_t>("num_proj");
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape hidden,
      InputLike(c, 1, stacked(kUnknownDim, batch, projected > 0 ? projected : kUnknownDim),
                "a state for each sequence"));
  const Dim passes = hidden.dim(is_time_major ? 0 : 1);
  PartialShape cell;
  if (c.attr<std::string>("rnn_mode") == "lstm") {
    SLUICE_ASSIGN_OR_RETURN(
        cell, InputLike(c, 2, stacked(passes, batch, projected > 0 ? kUnknownDim : hidden.dim(2)),
                        "to go with input_h"));
  }
  const Dim directions = c.attr<std::string>("direction") == "bidirectional" ? 2 : 1;
  if (passes % directions == 1) {
    return InvalidArgument("input_h has shape %s, but must have two states for each layer", hidden);
  }
  SLUICE_ASSIGN_OR_RETURN(
      const CudnnLayout rnn,
      CudnnLayout::Of(c.attrs(), passes == kUnknownDim ? passes : passes / directions,
                      (projected > 0 ? cell : hidden).dim(2), x.dim(2)));
  if (rnn.layers > 1 && c.attr<float>("dropout") != 0 && c.attrs().get("is_training", true)) {
    return Unimplemented(
        "dropout between its layers is not implemented. Set is_training to false, or dropout to "
        "0.");
  }
  SLUICE_RETURN_IF_ERROR(InputLike(c, 3, {rnn.size()}, "as the sizes of the network say"));
  if (c.attrs().Find("time_major") != nullptr) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 4, {batch}, "a length for each sequence"));
  }
  return std::array{PartialShape{x.dim(0), x.dim(1), MultiplyDims(directions, hidden.dim(2))},
                    hidden, cell};
}

absl::Status NetworkShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto results, NetworkResults(c));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {0}));
  for (int i = 0; i < 3; ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, results[i]));
  return absl::OkStatus();
}

absl::Status NetworkBackpropShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto results, NetworkResults(c));
  const int upstream = c.attrs().Find("time_major") != nullptr ? 8 : 7;
  for (int i = 0; i < 3 && results[i].rank() > 0; ++i) {
    SLUICE_RETURN_IF_ERROR(
        InputLike(c, upstream + i, results[i], "like what it is the gradient of"));
  }
  for (int i = 0; i < 4; ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, c.input(i)));
  return absl::OkStatus();
}

Gradients NetworkGradient(const std::string& backprop_op, const GradientContext& c) {
  std::vector<Operand> inputs = InputsAndOutputs(c, 3);
  for (int i = 0; i < 3; ++i) inputs.emplace_back(c.upstream(i));
  for (int i = 3; i < c.num_outputs(); ++i) inputs.emplace_back(c.output(i));
  const std::vector<Output> gradients =
      AddOp(backprop_op, inputs,
            AttrsNamed(c, {"rnn_mode", "input_mode", "direction", "num_proj", "time_major"}))
          .outputs();
  return {gradients.begin(), gradients.end()};
}

// From the first three inputs.
absl::StatusOr<CudnnLayout> DeclaredLayout(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim layers, SizeInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const Dim units, SizeInput(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim input_size, SizeInput(c, 2));
  return CudnnLayout::Of(c.attrs(), layers, units, input_size);
}

// There are `count` of them. None are given while the sizes are not known.
absl::StatusOr<std::vector<Shape>> CanonicalPieces(const CudnnLayout& rnn, int count) {
  if (rnn.size() == kUnknownDim) return std::vector<Shape>();
  const Dim wanted = MultiplyDims(rnn.passes(), (4 * rnn.gates) + (rnn.projected_size > 0 ? 1 : 0));
  if (wanted != count) {
    return InvalidArgument("it has %d matrices and biases, but the network has %d", count, wanted);
  }
  return rnn.Pieces();
}

absl::Status ParamsSizeShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(DeclaredLayout(c));
  return c.set_output(0, {1});
}

absl::Status ToParamsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const CudnnLayout rnn, DeclaredLayout(c));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Shape> pieces,
                          CanonicalPieces(rnn, c.num_inputs() - 3));
  for (int i = 0; i < std::ssize(pieces); ++i) {
    if (Compatible(ElementCount(c.input(3 + i)), ElementCount(pieces[i]))) continue;
    return InvalidArgument("%s has shape %s, but must have the elements of %s", c.input_name(3 + i),
                           c.input(3 + i), pieces[i]);
  }
  return c.set_output(0, {rnn.size()});
}

absl::Status ToCanonicalShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const CudnnLayout rnn, DeclaredLayout(c));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 3, {rnn.size()}, "as the sizes of the network say"));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Shape> pieces, CanonicalPieces(rnn, c.num_outputs()));
  for (int i = 0; i < std::ssize(pieces); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, pieces[i]));
  return absl::OkStatus();
}

std::vector<std::string> NetworkAttrs(bool has_projection, std::vector<std::string> attrs = {}) {
  attrs.insert(attrs.begin(), {"T: floating", "rnn_mode: {rnn_relu, rnn_tanh, lstm, gru} = lstm",
                               "input_mode: {linear_input, skip_input, auto_select} = linear_input",
                               "direction: {unidirectional, bidirectional} = unidirectional",
                               "dropout: float = 0", "seed: int = 0", "seed2: int = 0"});
  if (has_projection) attrs.emplace_back("num_proj: int >= 0 = 0");
  return attrs;
}

void AddNetworkOps(OpRegistry& ops, int version) {
  const std::string suffix = version > 1 ? absl::StrCat("V", version) : "";
  const std::string inputs =
      absl::StrCat("input input_h input_c params", version > 2 ? " sequence_lengths:int32" : "");
  const std::string reserved =
      absl::StrCat("reserve_space", version > 1 ? " host_reserved:int8" : "");
  std::vector<std::string> attrs = NetworkAttrs(/*has_projection=*/version > 2);
  if (version > 2) attrs.emplace_back("time_major: bool = true");
  ops.Add({
      .name = "CudnnRNNBackprop" + suffix,
      .summary = absl::StrCat("The gradients of CudnnRNN", suffix, "."),
      .inputs = ArgumentList(absl::StrCat(
          inputs, " output output_h output_c output_backprop output_h_backprop output_c_backprop ",
          reserved)),
      .outputs = ArgumentList("input_backprop input_h_backprop input_c_backprop params_backprop"),
      .attrs = attrs,
      .shape = NetworkBackpropShape,
  });
  attrs.emplace_back("is_training: bool = true");
  ops.Add({
      .name = "CudnnRNN" + suffix,
      .summary = "Layers of LSTM, GRU or plain cells over sequences, with cuDNN's parameters.",
      .inputs = ArgumentList(inputs),
      .outputs = ArgumentList("output output_h output_c " + reserved),
      .attrs = std::move(attrs),
      .shape = NetworkShape,
      .gradient = std::bind_front(NetworkGradient, "CudnnRNNBackprop" + suffix),
      .cost = [](CostContext& c) -> Cost {
        return {.multiply_adds = c.Count(c.input(0), /*but_last_axes=*/1) * c.Count(c.input(3))};
      },
  });
}

void AddParamsOp(OpRegistry& ops, OpSpec spec) {
  spec.on_host = {"num_layers", "num_units", "input_size"};
  spec.inputs.insert(spec.inputs.begin(),
                     {"num_layers: int32", "num_units: int32", "input_size: int32"});
  spec.cost = MovingCost;
  ops.Add(std::move(spec));
}

// The attrs `weights` and `biases` count those.
void AddCanonicalOps(OpRegistry& ops, const std::string& suffix, const std::string& weights,
                     const std::string& biases) {
  std::vector<std::string> attrs =
      NetworkAttrs(/*has_projection=*/!suffix.empty(), {weights + ": int >= 1"});
  if (biases != weights) attrs.push_back(biases + ": int >= 1");
  const std::vector<std::string> pieces = {"weights: " + weights + " * T",
                                           "biases: " + biases + " * T"};
  AddParamsOp(ops,
              {.name = "CudnnRNNCanonicalToParams" + suffix,
               .summary = "Joins the matrix and the bias of each gate into cuDNN's parameters.",
               .inputs = pieces,
               .outputs = {"params: T"},
               .attrs = attrs,
               .shape = ToParamsShape});
  AddParamsOp(ops,
              {.name = "CudnnRNNParamsToCanonical" + suffix,
               .summary = "Splits cuDNN's parameters into the matrix and the bias of each gate.",
               .inputs = {"params: T"},
               .outputs = pieces,
               .attrs = attrs,
               .shape = ToCanonicalShape});
}

}  // namespace

void RegisterCudnnOps(OpRegistry& ops) {
  for (const int version : {1, 2, 3}) AddNetworkOps(ops, version);
  AddParamsOp(ops, {.name = "CudnnRNNParamsSize",
                    .summary = "How many parameters a CudnnRNN has.",
                    .outputs = {"params_size: S"},
                    .attrs = NetworkAttrs(/*has_projection=*/true, {"S: index"}),
                    .shape = ParamsSizeShape});
  AddCanonicalOps(ops, "", "num_params", "num_params");
  AddCanonicalOps(ops, "V2", "num_params_weights", "num_params_biases");
}

}  // namespace sluice::internal
