// Optimizers, each as a rule for one element. A rule is given the variable and its slots, the
// gradient, and the op's scalar inputs in their order.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>

#include "sluice/attrs.h"

namespace sluice::internal {

// A GPU has functions of these names for its symbols.
auto Larger(std::floating_point auto x, decltype(x) y) { return std::max(x, y); }
auto Smaller(std::floating_point auto x, decltype(x) y) { return std::min(x, y); }
auto Magnitude(std::floating_point auto x) { return std::abs(x); }
auto SquareRoot(std::floating_point auto x) { return std::sqrt(x); }

// Moves a running average that keeps `decay` of itself.
template <typename T>
void Blend(T& average, const T& sample, const T& decay) {
  average += (sample - average) * (1 - decay);
}

// The proximal step of L1 and L2 regularization.
template <typename T>
T Shrunk(const T& value, const T& rate, const T& l1, const T& l2) {
  const T reach = rate * Larger(l1, T{0});
  return (value - Smaller(Larger(value, -reach), reach)) / (1 + (rate * l2));
}

// The learning rate with the bias of Adam's averages taken out. Its settings start with the powers
// of the two decays, and the rate.
template <typename T>
T UnbiasedRate(const std::array<T, 6>& settings) {
  return settings[2] * SquareRoot(1 - settings[1]) / (1 - settings[0]);
}

struct GradientDescentRule {
  static constexpr int kVariables = 1;
  static constexpr int kSettings = 1;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    state[0] -= settings[0] * gradient;
  }
};

struct ProximalDescentRule {
  static constexpr int kVariables = 1;
  static constexpr int kSettings = 3;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    const auto [rate, l1, l2] = settings;
    state[0] = Shrunk(state[0] - (rate * gradient), rate, l1, l2);
  }
};

struct MomentumRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 2;

  explicit MomentumRule(const Attrs& attrs) : looks_ahead(attrs.get<bool>("use_nesterov")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, velocity] = state;
    const auto [rate, momentum] = settings;
    velocity = (velocity * momentum) + gradient;
    variable -= rate * (looks_ahead ? gradient + (velocity * momentum) : velocity);
  }

  bool looks_ahead;
};

struct KerasMomentumRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 2;

  explicit KerasMomentumRule(const Attrs& attrs) : looks_ahead(attrs.get<bool>("use_nesterov")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, velocity] = state;
    const auto [rate, momentum] = settings;
    velocity = (velocity * momentum) - (gradient * rate);
    variable += looks_ahead ? (velocity * momentum) - (gradient * rate) : velocity;
  }

  bool looks_ahead;
};

template <bool kHasEpsilon>
struct AdagradRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = kHasEpsilon ? 2 : 1;

  explicit AdagradRule(const Attrs& attrs) : updates_slots(attrs.get<bool>("update_slots")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, accumulator] = state;
    const T epsilon = kHasEpsilon ? settings.back() : 0;
    accumulator += updates_slots ? gradient * gradient : 0;
    variable -= settings[0] * gradient / (SquareRoot(accumulator) + epsilon);
  }

  bool updates_slots;
};

struct ProximalAdagradRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 3;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, accumulator] = state;
    const auto [base_rate, l1, l2] = settings;
    accumulator += gradient * gradient;
    const T rate = base_rate / SquareRoot(accumulator);
    variable = Shrunk(variable - (rate * gradient), rate, l1, l2);
  }
};

struct AdadeltaRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = 3;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, square, step_square] = state;
    const auto [rate, decay, epsilon] = settings;
    Blend(square, gradient * gradient, decay);
    const T step = SquareRoot(step_square + epsilon) / SquareRoot(square + epsilon) * gradient;
    variable -= rate * step;
    Blend(step_square, step * step, decay);
  }
};

struct RMSPropRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = 4;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, square, velocity] = state;
    const auto [rate, decay, momentum, epsilon] = settings;
    Blend(square, gradient * gradient, decay);
    velocity = (velocity * momentum) + (rate * gradient / SquareRoot(square + epsilon));
    variable -= velocity;
  }
};

struct CenteredRMSPropRule {
  static constexpr int kVariables = 4;
  static constexpr int kSettings = 4;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, mean, square, velocity] = state;
    const auto [rate, decay, momentum, epsilon] = settings;
    Blend(mean, gradient, decay);
    Blend(square, gradient * gradient, decay);
    const T variance = square - (mean * mean);
    velocity = (velocity * momentum) + (rate * gradient / SquareRoot(variance + epsilon));
    variable -= velocity;
  }
};

struct AdamRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = 6;

  explicit AdamRule(const Attrs& attrs) : looks_ahead(attrs.get<bool>("use_nesterov")) {}

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, mean, square] = state;
    const auto [beta1_power, beta2_power, rate, beta1, beta2, epsilon] = settings;
    Blend(mean, gradient, beta1);
    Blend(square, gradient * gradient, beta2);
    const T direction = looks_ahead ? (gradient * (1 - beta1)) + (mean * beta1) : mean;
    variable -= direction * UnbiasedRate(settings) / (SquareRoot(square) + epsilon);
  }

  bool looks_ahead;
};

struct AmsgradRule {
  static constexpr int kVariables = 4;
  static constexpr int kSettings = 6;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, mean, square, greatest_square] = state;
    const auto [beta1_power, beta2_power, rate, beta1, beta2, epsilon] = settings;
    Blend(mean, gradient, beta1);
    Blend(square, gradient * gradient, beta2);
    greatest_square = Larger(greatest_square, square);
    variable -= mean * UnbiasedRate(settings) / (SquareRoot(greatest_square) + epsilon);
  }
};

struct AdaMaxRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = 5;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, mean, peak] = state;
    const auto [beta1_power, rate, beta1, beta2, epsilon] = settings;
    Blend(mean, gradient, beta1);
    peak = Larger(peak * beta2, Magnitude(gradient));
    variable -= rate / (1 - beta1_power) * (mean / (peak + epsilon));
  }
};

// Bello and others (2017): a step is longer where the gradient has the sign of its average.
template <bool kIsPower>
struct SignRule {
  static constexpr int kVariables = 2;
  static constexpr int kSettings = 4;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, mean] = state;
    const auto [rate, base, sign_decay, decay] = settings;
    Blend(mean, gradient, decay);
    const T agreement =
        mean == 0 ? 0 : sign_decay * std::copysign(T{1}, gradient) * std::copysign(T{1}, mean);
    variable -= rate * gradient * (kIsPower ? std::exp(base * agreement) : base + agreement);
  }
};

struct DualAveragingRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = 4;

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, sum, squares] = state;
    const auto [rate, l1, l2, steps] = settings;
    sum += gradient;
    squares += gradient * gradient;
    variable = -rate * Shrunk<T>(sum, steps, l1, 0) / ((l2 * steps * rate) + std::sqrt(squares));
  }
};

template <bool kHasShrinkage>
struct FtrlRule {
  static constexpr int kVariables = 3;
  static constexpr int kSettings = kHasShrinkage ? 5 : 4;

  explicit FtrlRule(const Attrs& attrs) : scales_linear(attrs.get<bool>("multiply_linear_by_lr")) {}

  // What is wrong with the settings, or null.
  template <typename T>
  const char* Check(const std::array<T, kSettings>& settings) const {
    if (settings[0] < 0 || (settings[0] == 0 && !scales_linear)) return "lr must be positive";
    if (*std::min_element(settings.begin() + 1, settings.end() - 1) < 0) {
      return "the regularization strengths cannot be negative";
    }
    return settings.back() > 0 ? "lr_power cannot be positive" : nullptr;
  }

  template <typename T>
  void operator()(std::array<T, kVariables>& state, const T& gradient,
                  const std::array<T, kSettings>& settings) const {
    auto& [variable, accumulator, linear] = state;
    const T rate = settings[0];
    const T shrinkage = kHasShrinkage ? settings[3] : 0;
    const auto weigh = [&, power = -settings.back()](T sum) {
      const T weight = power == T{0.5} ? std::sqrt(sum) : std::pow(sum, power);
      return scales_linear ? weight : weight / rate;
    };
    const T scale = scales_linear ? rate : 1;
    const T old_weight = weigh(accumulator);
    accumulator += gradient * gradient;
    const T weight = weigh(accumulator);
    linear +=
        ((gradient + (2 * shrinkage * variable)) * scale) - ((weight - old_weight) * variable);
    const T l1 = settings[1] * scale;
    const T quadratic = weight + (2 * settings[2] * scale);
    variable = std::abs(linear) <= l1 ? 0 : (std::copysign(l1, linear) - linear) / quadratic;
  }

  bool scales_linear;  // By the learning rate, which may then be 0.
};

}  // namespace sluice::internal
