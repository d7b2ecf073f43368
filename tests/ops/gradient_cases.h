// Inputs at which each op's gradient is compared with finite differences, in a file for each
// subject. gradients_test.cc checks that no op with a gradient is left out.
#pragma once

#include <string>
#include <vector>

#include "tests/test_kit.h"

namespace sluice::testing {

struct GradientCase {
  std::string op;
  std::vector<Tensor> inputs;
  Attrs attrs = {};
  // If set, it makes the op's node from the inputs, where the op cannot take them as they are.
  GraphFunction function = {};
};
using GradientCases = std::vector<GradientCase>;

inline Tensor Any(const Shape& shape) { return Random<double>(shape); }
inline Tensor Positive(const Shape& shape) { return Random<double>(shape, 0.5, 2); }

void AddArrayGradientCases(GradientCases& cases);
void AddFlowGradientCases(GradientCases& cases);
void AddLlmLayerGradientCases(GradientCases& cases);
void AddImageGradientCases(GradientCases& cases);
void AddLinalgGradientCases(GradientCases& cases);
void AddMathGradientCases(GradientCases& cases);
void AddRecurrentGradientCases(GradientCases& cases);
void AddSolverGradientCases(GradientCases& cases);
void AddSparseGradientCases(GradientCases& cases);

}  // namespace sluice::testing
