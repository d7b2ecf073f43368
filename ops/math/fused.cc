// The op that a graph pass makes of several elementwise ones.
#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {

void RegisterFusedElementwiseOps(OpRegistry& ops) {
  ops.Add({
      .name = "_FusedElementwise",
      .summary = "Applies ops in turn, and gives the last result. Each takes the next one or two "
                 "operands, which count the results first and then the inputs.",
      .inputs = {"inputs: N * T"},
      .outputs = {"output: T"},
      .attrs = {"T: {float, double}", "N: int >= 1", "steps: list(string) >= 1",
                "operands: list(int)"},
      .is_elementwise = true,
  });
}

}  // namespace sluice::internal
