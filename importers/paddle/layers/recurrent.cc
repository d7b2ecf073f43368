// Layers that carry a state along each sequence, as a While loop over the steps.
#include <absl/functional/function_ref.h>

#include "importers/paddle/layer.h"
#include "ops/flow/function_builder.h"

namespace sluice::internal::paddle {
namespace {

using Outputs = std::vector<Output>;

// An order of the rows in which each step's are together, from the longest sequence to the
// shortest. The sequences that go on are then the first of the step before, so nothing is padded.
struct StepOrder {
  Output num_steps;
  Output rows_per_step;  // int64, as lists want it.
  Output place_of_row;
};

StepOrder OrderByStep(const Runs& sequences, bool reversed) {
  const Runs::Places places = sequences.PlacesOfRows();
  const Output step = reversed ? places.length - places.step - 1 : places.step;
  const Output lengths = sequences.Lengths();
  const Output longest_first = AddOp("TopKV2", {lengths, sequences.Count()}).output(1);
  const Output rank = Apply("InvertPermutation", {longest_first});
  const Output num_steps = Maximum(Max(lengths), 0);
  const Output counts = UnsortedSegmentSum(OnesLike(step), step, num_steps);
  const Output firsts = Apply("Cumsum", {counts, 0}, {{"exclusive", true}});
  return {num_steps, Cast(counts, DType::kInt64), Gather(firsts, step) + Gather(rank, places.run)};
}

// Gives the next states. The first is the layer's output.
using Cell =
    absl::FunctionRef<Outputs(const Output& x, const Outputs& states, const Outputs& weights)>;

Output Scan(Layer& layer, const Output& x, int num_states, const Outputs& weights, Cell cell) {
  enum Position : uint8_t { kStep, kNumSteps, kInputs, kOutputs, kStates };
  const GraphBuilder graph = layer.graph();
  const Attrs of_floats = {{"element_dtype", DType::kFloat}};
  const Runs sequences = layer.Sequences(0);
  const StepOrder order = OrderByStep(sequences, layer.config().reversed());
  const Output ordered = Gather(x, Apply("InvertPermutation", {order.place_of_row}));

  Outputs initial = {Const(graph, Tensor::Scalar(0)), order.num_steps,
                     Apply("TensorListSplit", {ordered, -1, order.rows_per_step}),
                     Apply("TensorListReserve", {-1, order.num_steps}, of_floats)};
  initial.insert(initial.end(), num_states, Zeros(graph, Pack({sequences.Count(), layer.size()})));
  initial.insert(initial.end(), weights.begin(), weights.end());
  if (!layer.faults().empty()) return {};

  FunctionBuilder test(graph);
  const Outputs tested = test.AddArguments(initial);
  const Output goes_on = Less(tested[kStep], tested[kNumSteps]);

  FunctionBuilder body(graph);
  Outputs now = body.AddArguments(initial);
  const Output input = Apply("TensorListGetItem", {now[kInputs], now[kStep], -1}, of_floats);
  const Output going_on = Pack({RowCountOf(input), layer.size()});
  Outputs states(num_states);
  for (int i = 0; i < num_states; ++i) states[i] = Slice(now[kStates + i], {0, 0}, going_on);
  states = cell(input, states, {now.end() - std::ssize(weights), now.end()});
  std::ranges::copy(states, now.begin() + kStates);
  now[kOutputs] = Apply("TensorListSetItem", {now[kOutputs], now[kStep], states.front()});
  now[kStep] = now[kStep] + 1;

  const std::string& type = layer.config().type();
  const Operation loop = AddOp("While", std::vector<Operand>(initial.begin(), initial.end()),
                               {{"cond", test.Define(type + "_goes_on", {goes_on})},
                                {"body", body.Define(type + "_step", now)}});
  const Output outputs =
      Apply("TensorListConcatV2",
            {loop.output(kOutputs), Dims{-1, layer.size()}, order.rows_per_step}, of_floats);
  return Gather(outputs, order.place_of_row);
}

// The input, which has `parts` values for each of the output, with the bias added.
Output BiasedInput(Layer& layer, Dim parts) {
  const Dim width = MultiplyDims(parts, layer.size());
  const Output x = layer.Floats(0, width);
  const Output bias = layer.TakeBias(width);
  return bias.is_valid() ? BiasAdd(x, bias) : x;
}

Output PlainRecurrence(Layer& layer) {
  const Dim n = layer.size();
  const Activation act = layer.TakeActivation();
  const Output input = BiasedInput(layer, 1);
  return Scan(layer, input, 1, {layer.Parameter(0, {n, n})},
              [&](const Output& x, const Outputs& h, const Outputs& w) -> Outputs {
                return {act(x + MatMul(h[0], w[0]))};
              });
}

Output LongShortTermMemory(Layer& layer) {
  const Dim n = layer.size();
  const Activation act = layer.TakeActivation();
  const Activation gate = layer.FindActivation(layer.config().active_gate_type());
  const Activation state = layer.FindActivation(layer.config().active_state_type());
  const Output input = layer.Floats(0, 4 * n);
  const Output matrix = layer.Parameter(0, {n, 4 * n});
  // The bias ends with the weights by which three of the gates see the cell.
  Output bias = layer.TakeBias(7 * n);
  if (!bias.is_valid()) bias = Zeros(layer.graph(), {7 * n});
  const auto part = [&](Dim first, Dim count) { return Slice(bias, {first * n}, {count * n}); };

  const auto cell = [&](const Output& x, const Outputs& states, const Outputs& w) -> Outputs {
    const Outputs z = Split(x + MatMul(states[0], w[0]), 4, 1);
    const Output& old = states[1];
    const Output c = act(z[0]) * gate(z[1] + old * w[1]) + old * gate(z[2] + old * w[2]);
    return {gate(z[3] + c * w[3]) * state(c), c};
  };
  return Scan(layer, BiasAdd(input, part(0, 4)), 2, {matrix, part(4, 1), part(5, 1), part(6, 1)},
              cell);
}

Output GatedRecurrence(Layer& layer) {
  const Dim n = layer.size();
  const Activation act = layer.TakeActivation();
  const Activation gate = layer.FindActivation(layer.config().active_gate_type());
  const Output input = BiasedInput(layer, 3);
  const Output both = layer.Parameter(0, {3 * n, n});
  const Output of_gates = Reshape(Slice(both, {0, 0}, {2 * n, n}), {n, 2 * n});
  const Output of_state = Slice(both, {2 * n, 0}, {n, n});

  const auto cell = [&](const Output& x, const Outputs& states, const Outputs& w) -> Outputs {
    const Output& h = states[0];
    const Output gates = gate(Slice(x, {0, 0}, {-1, 2 * n}) + MatMul(h, w[0]));
    const Output update = Slice(gates, {0, 0}, {-1, n});
    const Output reset = Slice(gates, {0, n}, {-1, n});
    const Output fresh = act(Slice(x, {0, 2 * n}, {-1, n}) + MatMul(reset * h, w[1]));
    return {(1 - update) * h + update * fresh};
  };
  return Scan(layer, input, 1, {of_gates, of_state}, cell);
}

}  // namespace

void AddRecurrentLayers(LayerTypes& types) {
  types.insert({
      {"recurrent", {PlainRecurrence}},
      {"lstmemory", {LongShortTermMemory}},
      {"gated_recurrent", {GatedRecurrence}},
  });
}

}  // namespace sluice::internal::paddle
