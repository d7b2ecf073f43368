// Seeded calls of each op that a GPU has a kernel of its own for.
#pragma once

#include <string>
#include <vector>

#include "tests/test_kit.h"

namespace sluice::testing {

using Sizes = std::vector<int64_t>;

struct GpuCase {
  std::string op;
  std::vector<Tensor> inputs;
  Attrs attrs = {};
  // The first inputs are the values of this many variables, which the op updates.
  int num_variables = 0;
  double absolute = 2e-6;  // Long sums need more, since a GPU adds in another order.
};
using GpuCases = std::vector<GpuCase>;

GpuCases ElementwiseCases();
GpuCases MovingCases();
GpuCases IntegerCases();
GpuCases ReductionCases();
GpuCases ProductCases();
GpuCases WindowCases();
GpuCases RowCases();
GpuCases UpdateCases();
GpuCases RandomCases();

}  // namespace sluice::testing
