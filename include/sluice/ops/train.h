// Optimizers, and schedules for their learning rates.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

// Limits that gradients are held to before a step, in this order.
struct Clipping {
  std::optional<double> value = {};        // On the size of each element.
  std::optional<double> norm = {};         // On the Euclidean norm of each variable's gradient.
  std::optional<double> global_norm = {};  // On that of all gradients together.
};

// A learning rate is a number, or a scalar of the variables' dtype. The other settings, and their
// defaults, are those of the optimizers in TensorFlow's tf.compat.v1.train.

struct GradientDescent {
  Operand learning_rate;
  Clipping clip = {};
};

struct Momentum {
  Operand learning_rate;
  double momentum = 0.9;
  bool use_nesterov = false;
  Clipping clip = {};
};

struct Adagrad {
  Operand learning_rate;
  double initial_accumulator = 0.1;
  Clipping clip = {};
};

struct RMSProp {
  Operand learning_rate;
  double decay = 0.9;
  double momentum = 0;
  double epsilon = 1e-10;
  Clipping clip = {};
};

struct Adam {
  Operand learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  Clipping clip = {};
};

// Adds a node that takes one step to lower `loss`. With no `variables`, it trains each variable
// that has a gradient and is trainable (docs/formats.md). A listed one must have a gradient.
//
// The loss and all gradients are computed before any variable changes. Sparse gradients give
// sparse updates, so a step costs what its batch costs, however large the tables are. A row that
// the batch lacks stays as it is, and so do its running averages: Adam is the lazy kind.
Operation Minimize(const Output& loss, const GradientDescent& optimizer,
                   absl::Span<const Output> variables = {});
Operation Minimize(const Output& loss, const Momentum& optimizer,
                   absl::Span<const Output> variables = {});
Operation Minimize(const Output& loss, const Adagrad& optimizer,
                   absl::Span<const Output> variables = {});
Operation Minimize(const Output& loss, const RMSProp& optimizer,
                   absl::Span<const Output> variables = {});
Operation Minimize(const Output& loss, const Adam& optimizer,
                   absl::Span<const Output> variables = {});

// An int64 that is 0 in the first run that needs it, 1 in the next, and so on. The count is kept
// in a variable, so a checkpoint holds it.
Output StepCounter(const GraphBuilder& graph);

// Each schedule gives the float32 learning rate for `step`:
//   Adam{.learning_rate = CosineDecay(StepCounter(graph), {.peak = 1e-3, .steps = 5000})}

// initial * factor ^ (step / steps). On a staircase, the exponent is rounded down.
struct ExponentialDecayOptions {
  double initial;
  double factor;
  int64_t steps;
  bool staircase = false;
};
Output ExponentialDecay(const Output& step, const ExponentialDecayOptions& options);

// Rises in a line from 0 to `peak` at `warmup_steps`, falls along half a cosine to `end` at
// `steps`, and stays there.
struct CosineDecayOptions {
  double peak;
  int64_t steps;
  int64_t warmup_steps = 0;
  double end = 0;
};
Output CosineDecay(const Output& step, const CosineDecayOptions& options);

// values[0] up to and including step boundaries[0], then values[1], and so on.
Output PiecewiseConstant(const Output& step, const std::vector<int64_t>& boundaries,
                         const std::vector<float>& values);

}  // namespace sluice
