// One direction of one layer of a network that was exported for cuDNN, forward and back.
#pragma once

#include "core/geometry/cudnn_layout.h"
#include "core/threads/run_limits.h"
#include "kernels/recurrent/lstm_cell.h"

namespace sluice::internal {

// A matrix of all steps has a row for each sequence at the first step, then at the second, and so
// on.
template <typename T>
class CudnnPass {
 public:
  // What a pass carries from step to step, with a row for each sequence. Only an LSTM has a cell.
  struct State {
    Rows<T> hidden;
    Rows<T> cell;
  };

  CudnnPass(CellMath<T>& math, const CudnnLayout& rnn, int64_t index, const T* params,
            absl::Span<const int64_t> lengths, Rows<const T> x)
      : math_(math),
        rnn_(rnn),
        layout_(rnn.Pass(index)),
        direction_(index % rnn.directions),
        params_(params),
        lengths_(lengths),
        x_(x) {}

  // Takes `state` from the initial to the final one, and sets this direction's columns of `y`.
  absl::Status Run(const State& state, Rows<T> y) {
    for (const auto& [rows, width] : {std::pair{&gates_, rnn_.gates * rnn_.units},
                                      {&from_hidden_, rnn_.gates * rnn_.units},
                                      {&before_.hidden, rnn_.hidden_size()},
                                      {&before_.cell, state.cell.width},
                                      {&squashed_, state.cell.width},
                                      {&results_, rnn_.units}}) {
      SLUICE_ASSIGN_OR_RETURN(*rows, math_.Zeros(x_.count, width));
    }
    SLUICE_ASSIGN_OR_RETURN(const Rows<T> projected, math_.Zeros(batch(), rnn_.projected_size));
    Math::SetEachRow(params_ + layout_.input_bias, gates_);
    Math::SetEachRow(params_ + layout_.hidden_bias, from_hidden_);
    math_.AddProduct(x_, InputWeights(params_), gates_, Math::Transposing::kSecond);
    for (int64_t done = 0; done < steps(); ++done) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      const int64_t first = FirstRow(done);
      std::copy_n(state.hidden.data, state.hidden.size(), before_.hidden[first]);
      std::copy_n(state.cell.data, state.cell.size(), before_.cell[first]);
      math_.AddProduct(state.hidden, HiddenWeights(params_), from_hidden_.Slice(first, batch()),
                       Math::Transposing::kSecond);
      ForEachRunning(first, [&](int64_t i) { Step(first + i, state.cell[i]); });
      Rows<T> next = results_.Slice(first, batch());
      if (rnn_.projected_size > 0) {
        std::fill_n(projected.data, projected.size(), 0);
        math_.AddProduct(next, Projection(params_), projected, Math::Transposing::kSecond);
        next = projected;
      }
      ForEachRunning(first, [&](int64_t i) {
        std::copy_n(next[i], next.width, state.hidden[i]);
        std::copy_n(next[i], next.width, y[first + i] + (direction_ * next.width));
      });
    }
    return absl::OkStatus();
  }

  // After Run, takes the gradient of the final state to that of the initial one, and adds to the
  // gradients of x and of the parameters.
  absl::Status RunBack(Rows<const T> by_y, const State& by_state, Rows<T> by_x, T* by_params) {
    SLUICE_ASSIGN_OR_RETURN(const Rows<T> by_gates, math_.Zeros(x_.count, gates_.width));
    SLUICE_ASSIGN_OR_RETURN(const Rows<T> by_from_hidden, math_.Zeros(x_.count, gates_.width));
    SLUICE_ASSIGN_OR_RETURN(const Rows<T> by_next, math_.Zeros(x_.count, rnn_.hidden_size()));
    Rows<T> by_results = by_next;
    if (rnn_.projected_size > 0) {
      SLUICE_ASSIGN_OR_RETURN(by_results, math_.Zeros(x_.count, rnn_.units));
    }
    for (int64_t done = steps() - 1; done >= 0; --done) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      const int64_t first = FirstRow(done);
      ForEachRunning(first, [&](int64_t i) {
        std::swap_ranges(by_state.hidden[i], by_state.hidden[i + 1], by_next[first + i]);
        Math::Add(by_y[first + i] + (direction_ * by_next.width), by_next.width,
                  by_next[first + i]);
      });
      math_.AddProduct(by_next.Slice(first, batch()), Projection(params_),
                       by_results.Slice(first, batch()));
      ForEachRunning(first, [&](int64_t i) {
        StepBack(first + i, by_results[first + i], by_state.hidden[i], by_state.cell[i],
                 by_gates[first + i], by_from_hidden[first + i]);
      });
      math_.AddProduct(by_from_hidden.Slice(first, batch()), HiddenWeights(params_),
                       by_state.hidden);
    }
    math_.AddProduct(by_gates, InputWeights(params_), by_x);
    math_.AddProduct(by_gates, x_, InputWeights(by_params), Math::Transposing::kFirst);
    math_.AddProduct(by_from_hidden, before_.hidden, HiddenWeights(by_params),
                     Math::Transposing::kFirst);
    if (rnn_.projected_size > 0) {
      math_.AddProduct(by_next, results_, Projection(by_params), Math::Transposing::kFirst);
    }
    Math::AddEachRow(by_gates, by_params + layout_.input_bias);
    Math::AddEachRow(by_from_hidden, by_params + layout_.hidden_bias);
    return absl::OkStatus();
  }

 private:
  using Math = CellMath<T>;

  int64_t batch() const { return std::ssize(lengths_); }
  int64_t steps() const { return x_.count / batch(); }
  // Of the step that comes after `done` others.
  int64_t FirstRow(int64_t done) const {
    return batch() * (direction_ == 0 ? done : steps() - 1 - done);
  }

  // Visits the sequences that are long enough to have the step at row `first`.
  void ForEachRunning(int64_t first, absl::FunctionRef<void(int64_t)> visit) const {
    for (int64_t i = 0; i < batch(); ++i) {
      if (first < lengths_[i] * batch()) visit(i);
    }
  }

  template <typename U>
  Rows<U> InputWeights(U* params) const {
    return {params + layout_.input_weights, rnn_.gates * rnn_.units, layout_.input_size};
  }
  template <typename U>
  Rows<U> HiddenWeights(U* params) const {
    return {params + layout_.hidden_weights, rnn_.gates * rnn_.units, rnn_.hidden_size()};
  }
  template <typename U>
  Rows<U> Projection(U* params) const {
    return {params + layout_.projection, rnn_.projected_size, rnn_.units};
  }
  template <typename U>
  LstmGates<U> GatesIn(U* row) const {
    return {row, row + rnn_.units, row + (2 * rnn_.units), row + (3 * rnn_.units)};
  }

  void Step(int64_t row, T* cell) const {
    const int64_t units = rnn_.units;
    T* const gates = gates_[row];
    T* const result = results_[row];
    Math::Add(from_hidden_[row], rnn_.cell == RnnCell::kGru ? 2 * units : gates_.width, gates);
    if (rnn_.cell == RnnCell::kLstm) {
      LstmCell<T>{units}.Step(math_, GatesIn(gates), before_.cell[row], cell, squashed_[row],
                              result);
    } else if (rnn_.cell == RnnCell::kGru) {
      // The reset gate acts after the product.
      T* const candidate = gates + (2 * units);
      math_.Sigmoid(gates, 2 * units, gates);
      for (int64_t u = 0; u < units; ++u)
        candidate[u] += gates[u] * from_hidden_[row][(2 * units) + u];
      math_.Tanh(candidate, units, candidate);
      for (int64_t u = 0; u < units; ++u) {
        result[u] = candidate[u] + (gates[units + u] * (before_.hidden[row][u] - candidate[u]));
      }
    } else if (rnn_.cell == RnnCell::kTanh) {
      math_.Tanh(gates, units, result);
    } else {
      for (int64_t u = 0; u < units; ++u) result[u] = std::max<T>(gates[u], 0);
    }
  }

  // `by_hidden` gets what does not go through the product with the hidden state.
  void StepBack(int64_t row, const T* by_result, T* by_hidden, T* by_cell, T* by_gates,
                T* by_from_hidden) const {
    const int64_t units = rnn_.units;
    const T* const gates = gates_[row];
    if (rnn_.cell == RnnCell::kLstm) {
      LstmCell<T>{units}.StepBack(GatesIn(gates), before_.cell[row], squashed_[row], by_result,
                                  by_cell, GatesIn(by_gates));
    }
    for (int64_t u = 0; u < units && rnn_.gates == 1; ++u) {
      const T y = results_[row][u];
      by_gates[u] =
          by_result[u] * (rnn_.cell == RnnCell::kTanh ? 1 - (y * y) : static_cast<T>(y > 0));
    }
    for (int64_t u = 0; u < units && rnn_.cell == RnnCell::kGru; ++u) {
      const auto [reset, update, candidate] =
          std::tuple(gates[u], gates[units + u], gates[(2 * units) + u]);
      const T by_candidate = by_result[u] * (1 - update) * (1 - (candidate * candidate));
      by_gates[u] = by_candidate * from_hidden_[row][(2 * units) + u] * reset * (1 - reset);
      by_gates[units + u] =
          by_result[u] * (before_.hidden[row][u] - candidate) * update * (1 - update);
      by_gates[(2 * units) + u] = by_candidate;
      by_from_hidden[(2 * units) + u] = by_candidate * reset;
      by_hidden[u] = by_result[u] * update;
    }
    std::copy_n(by_gates, rnn_.cell == RnnCell::kGru ? 2 * units : gates_.width, by_from_hidden);
  }

  Math& math_;
  CudnnLayout rnn_;
  RnnPassLayout layout_;
  int64_t direction_;
  const T* params_;
  absl::Span<const int64_t> lengths_;
  Rows<const T> x_;

  // What Run leaves for RunBack, of all steps.
  Rows<T> gates_;        // The sums from x, and then the activations.
  Rows<T> from_hidden_;  // The sums from the hidden state.
  State before_;
  Rows<T> squashed_;
  Rows<T> results_;  // Before any projection.
};

}  // namespace sluice::internal
