// One step of an LSTM for one sequence, forward and back.
#pragma once

#include "kernels/recurrent/cell_math.h"

namespace sluice::internal {

// Each has an element for each unit.
template <typename T>
struct LstmGates {
  T* input;
  T* forget;
  T* candidate;
  T* output;
};

template <typename T>
struct LstmCell {
  // The gates hold their sums, and are activated in place. `squashed` becomes tanh(state).
  void Step(const CellMath<T>& math, const LstmGates<T>& gates, const T* previous, T* state,
            T* squashed, T* hidden) const {
    for (int64_t u = 0; u < units; ++u) gates.forget[u] += forget_bias;
    Peep(peepholes.input, previous, gates.input);
    Peep(peepholes.forget, previous, gates.forget);
    math.Sigmoid(gates.input, units, gates.input);
    math.Sigmoid(gates.forget, units, gates.forget);
    math.Tanh(gates.candidate, units, gates.candidate);
    for (int64_t u = 0; u < units; ++u) {
      state[u] = (gates.input[u] * gates.candidate[u]) + (gates.forget[u] * previous[u]);
      if (clip > 0) state[u] = std::clamp(state[u], -clip, clip);
    }
    Peep(peepholes.output, state, gates.output);
    math.Sigmoid(gates.output, units, gates.output);
    math.Tanh(state, units, squashed);
    for (int64_t u = 0; u < units; ++u) hidden[u] = gates.output[u] * squashed[u];
  }

  // Sets the gradients of the gates' sums, and takes that of the state back to the previous one. As
  // in TensorFlow, they pass through the clipping as if it were not there.
  void StepBack(const LstmGates<const T>& gates, const T* previous, const T* squashed,
                const T* by_hidden, T* by_state, const LstmGates<T>& by_sums) const {
    for (int64_t u = 0; u < units; ++u) {
      by_sums.output[u] = by_hidden[u] * squashed[u] * gates.output[u] * (1 - gates.output[u]);
      by_state[u] += by_hidden[u] * gates.output[u] * (1 - (squashed[u] * squashed[u]));
    }
    Peep(peepholes.output, by_sums.output, by_state);
    for (int64_t u = 0; u < units; ++u) {
      const T input = gates.input[u];
      const T forget = gates.forget[u];
      const T candidate = gates.candidate[u];
      by_sums.input[u] = by_state[u] * candidate * input * (1 - input);
      by_sums.forget[u] = by_state[u] * previous[u] * forget * (1 - forget);
      by_sums.candidate[u] = by_state[u] * input * (1 - (candidate * candidate));
      by_state[u] *= forget;
    }
    Peep(peepholes.input, by_sums.input, by_state);
    Peep(peepholes.forget, by_sums.forget, by_state);
  }

  // sum += weights * x, unless there are no weights.
  void Peep(const T* weights, const T* x, T* sum) const {
    for (int64_t u = 0; u < units && weights != nullptr; ++u) sum[u] += weights[u] * x[u];
  }

  int64_t units;
  T forget_bias = 0;
  T clip = 0;                         // Of the state, if it is positive.
  LstmGates<const T> peepholes = {};  // By which gates see the state.
};

}  // namespace sluice::internal
