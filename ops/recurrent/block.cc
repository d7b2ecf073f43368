// TensorFlow's fused recurrent cells. As there, gradients flow from their states, not their gates.

#include <absl/strings/str_cat.h>

#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"
#include "ops/recurrent/arguments.h"
#include "ops/recurrent/registration.h"

namespace sluice::internal {
namespace {

absl::Status InputsLike(const ShapeContext& c, int first, int last, const PartialShape& shape) {
  for (int i = first; i < last; ++i) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, i, shape, "to fit x and the state"));
  }
  return absl::OkStatus();
}

absl::Status SetOutputsLikeInputs(ShapeContext& c, int first_output, int first_input) {
  for (int i = first_output; i < c.num_outputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(c.set_output(i, c.input(first_input + i - first_output)));
  }
  return absl::OkStatus();
}

// Input `x` is 1 for a sequence, whose length comes first. Returns the shape of what is given for
// each gate, which is also that of any inputs after the bias.
absl::StatusOr<PartialShape> CheckLstmInputs(const ShapeContext& c, int x) {
  if (x > 0) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape inputs, c.input(x, Rank::Exactly(2 + x)));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape state,
      InputLike(c, x + 1, {inputs.dim(-2), kUnknownDim}, "a row for each of x"));
  const Dim units = state.dim(1);
  PartialShape each = JoinShapes(DropLastAxes(inputs, 2), state);
  SLUICE_RETURN_IF_ERROR(InputsLike(c, x + 2, x + 3, state));
  SLUICE_RETURN_IF_ERROR(
      InputsLike(c, x + 3, x + 4, {AddDims(inputs.dim(-1), units), MultiplyDims(4, units)}));
  SLUICE_RETURN_IF_ERROR(InputsLike(c, x + 4, x + 7, {units}));
  SLUICE_RETURN_IF_ERROR(InputsLike(c, x + 7, x + 8, {MultiplyDims(4, units)}));
  SLUICE_RETURN_IF_ERROR(InputsLike(c, x + 8, c.num_inputs(), each));
  return each;
}

absl::Status LstmShape(int x, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape each, CheckLstmInputs(c, x));
  return SetAllOutputs(c, each);
}

absl::Status LstmCellGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape state, CheckLstmInputs(c, 0));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, state));
  SLUICE_RETURN_IF_ERROR(c.set_output(1, {state.dim(0), MultiplyDims(4, state.dim(1))}));
  return SetOutputsLikeInputs(c, 2, 4);
}

absl::Status BlockLstmGradShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckLstmInputs(c, 1));
  return SetOutputsLikeInputs(c, 0, 1);
}

absl::Status GruCellShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape state,
                          InputLike(c, 1, {x.dim(0), kUnknownDim}, "a row for each of x"));
  const Dim rows = AddDims(x.dim(1), state.dim(1));
  for (const int gates : {2, 1}) {
    const Dim columns = MultiplyDims(gates, state.dim(1));
    SLUICE_RETURN_IF_ERROR(InputsLike(c, 4 - gates, 5 - gates, {rows, columns}));
    SLUICE_RETURN_IF_ERROR(InputsLike(c, 6 - gates, 7 - gates, {columns}));
  }
  SLUICE_RETURN_IF_ERROR(InputsLike(c, 6, c.num_inputs(), state));
  return SetAllOutputs(c, state);
}

absl::Status GruCellGradShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(GruCellShape(c));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, c.input(0)));
  return c.set_output(3, {c.input(1).dim(0), MultiplyDims(2, c.input(1).dim(1))});
}

// Of the weights that multiply x and `hidden` side by side.
Output ByWeights(const Output& x, const Output& hidden, const Output& by_sums) {
  return MatMul(Concat({x, hidden}, 1), by_sums, {.transpose_a = true});
}

Operation LstmGradNode(const std::string& op, int num_outputs, const GradientContext& c) {
  std::vector<Operand> inputs = InputsAndOutputs(c, num_outputs);
  inputs.insert(inputs.end(), {c.upstream(1), c.upstream(6)});
  return AddOp(op, inputs, AttrsNamed(c, {"use_peephole"}));
}

Gradients LstmCellGradient(const GradientContext& c) {
  const Operation grad = LstmGradNode("LSTMBlockCellGrad", 6, c);
  const Output by_sums = grad.output(1);
  const Output by_both = MatMul(by_sums, c.input(3), {.transpose_b = true});
  const Output width = Slice(ShapeOf(c.input(0)), {1}, {1});
  const Operation parts =
      AddOp("SplitV", {by_both, Concat({width, Dims{-1}}, 0), 1}, {{"num_split", 2}});
  return {
      parts.output(0), grad.output(0), parts.output(1), ByWeights(c.input(0), c.input(2), by_sums),
      grad.output(2),  grad.output(3), grad.output(4),  Sum(by_sums, 0)};
}

Gradients BlockLstmGradient(const std::string& grad_op, const GradientContext& c) {
  Gradients gradients(1);
  std::ranges::copy(LstmGradNode(grad_op, 7, c).outputs(), std::back_inserter(gradients));
  return gradients;
}

Gradients GruCellGradient(const GradientContext& c) {
  std::vector<Operand> inputs = InputsAndOutputs(c, 3);
  inputs.emplace_back(c.upstream(3));
  const Operation grad = AddOp("GRUBlockCellGrad", inputs);
  return {grad.output(0),
          grad.output(1),
          ByWeights(c.input(0), c.input(1), grad.output(3)),
          ByWeights(c.input(0), c.input(1) * c.output(0), grad.output(2)),
          Sum(grad.output(3), 0),
          Sum(grad.output(2), 0)};
}

// Each row of input `x` meets all the weights.
CostFunction LstmCost(int x) {
  return [=](CostContext& c) {
    return Cost{.multiply_adds =
                    c.Count(c.input(x), /*but_last_axes=*/1) * c.Count(c.input(x + 3))};
  };
}

// Its two gates and its candidate each have as many weights as input 3.
Cost GruCost(CostContext& c) {
  const double products = c.Count(c.input(0), /*but_last_axes=*/1) * c.Count(c.input(3));
  return {.multiply_adds = c.input(3).has_rank() ? 3 * products : products};
}

void AddLstmOps(OpRegistry& ops) {
  const std::string inputs = "x cs_prev h_prev w wci wcf wco b";
  const std::string gates = "i cs f o ci co";
  const std::string types = "T: {half, float}";
  const std::string peepholes = "use_peephole: bool = false";
  const std::vector<std::string> first_attrs = {types, peepholes, "forget_bias: float = 1",
                                                "cell_clip: float = 3"};
  ops.Add({
      .name = "LSTMBlockCell",
      .summary = "One step of an LSTM, with the gates in the order i, c, f, o.",
      .inputs = ArgumentList(inputs),
      .outputs = ArgumentList(gates + " h"),
      .attrs = first_attrs,
      .shape = std::bind_front(LstmShape, 0),
      .gradient = LstmCellGradient,
      .cost = LstmCost(0),
  });
  ops.Add({
      .name = "LSTMBlockCellGrad",
      .summary = "The gradients of an LSTMBlockCell's state, sums and peepholes.",
      .inputs = ArgumentList(absl::StrCat(inputs, " ", gates, " cs_grad h_grad")),
      .outputs = ArgumentList("cs_prev_grad dicfo wci_grad wcf_grad wco_grad"),
      .attrs = {types, peepholes},
      .shape = LstmCellGradShape,
  });
  for (const std::string version : {"", "V2"}) {
    ops.Add({
        .name = "BlockLSTM" + version,
        .summary = absl::StrCat("An LSTM over a sequence, with the gates in the order ",
                                version.empty() ? "i, c, f, o." : "i, f, c, o."),
        .inputs = ArgumentList("seq_len_max:int64 " + inputs),
        .outputs = ArgumentList(gates + " h"),
        .attrs = version.empty()
                     ? first_attrs
                     : std::vector<std::string>{types, peepholes, "cell_clip: float = 0"},
        .shape = std::bind_front(LstmShape, 1),
        .gradient = std::bind_front(BlockLstmGradient, "BlockLSTMGrad" + version),
        .cost = LstmCost(1),
    });
    ops.Add({
        .name = "BlockLSTMGrad" + version,
        .summary = absl::StrCat("The gradients of BlockLSTM", version, "."),
        .inputs = ArgumentList(
            absl::StrCat("seq_len_max:int64 ", inputs, " ", gates, " h cs_grad h_grad")),
        .outputs = ArgumentList(
            "x_grad cs_prev_grad h_prev_grad w_grad wci_grad wcf_grad wco_grad b_grad"),
        .attrs = {types, peepholes},
        .shape = BlockLstmGradShape,
    });
  }
}

}  // namespace

void RegisterBlockCellOps(OpRegistry& ops) {
  AddLstmOps(ops);
  ops.Add({
      .name = "GRUBlockCell",
      .summary = "One step of a GRU, whose reset gate acts before the product.",
      .inputs = ArgumentList("x h_prev w_ru w_c b_ru b_c"),
      .outputs = ArgumentList("r u c h"),
      .attrs = {"T: {float}"},
      .shape = GruCellShape,
      .gradient = GruCellGradient,
      .cost = GruCost,
  });
  ops.Add({
      .name = "GRUBlockCellGrad",
      .summary = "The gradients of a GRUBlockCell's input, state and sums.",
      .inputs = ArgumentList("x h_prev w_ru w_c b_ru b_c r u c d_h"),
      .outputs = ArgumentList("d_x d_h_prev d_c_bar d_r_bar_u_bar"),
      .attrs = {"T: {float}"},
      .shape = GruCellGradShape,
  });
}

}  // namespace sluice::internal
