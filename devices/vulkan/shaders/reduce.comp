#version 460
// Folds the values of a formula over the last axes of a block. Some lanes share each part of each
// output, and join their results in shared memory.
#include "common.glsl"

layout(local_size_x = kThreadsPerGroup) in;

ARGUMENT_BLOCK Arguments {
  uint outputs;
  uint depth;  // The values of each output.
  uint depth_per_part;
  uint parts;
  uint lanes;        // A power of two.
  uint lane_stride;  // In threads. It is 1 where an output's values are neighbours in memory.
  float divisor;
  uint words[];
};
ARGUMENTS

#include "formula.glsl"

// In the order of Fold.
const uint kSum = 0, kProduct = 1, kMaximum = 2, kMinimum = 3;

shared float totals[kThreadsPerGroup];
float total;

float Join(float x, float y) {
  if (kFold == kSum) return x + y;
  if (kFold == kProduct) return x * y;
  return kFold == kMaximum ? Larger(x, y) : Smaller(x, y);
}

void Store(uint operand, float value) { total = Join(total, value); }

void main() {
  const uint thread = gl_LocalInvocationIndex;
  const uint lanes = args.lanes;
  const uint stride = args.lane_stride;
  const uint lane = thread / stride % lanes;
  const uint result =
      GroupIndex() * (kThreadsPerGroup / lanes) + (stride == 1 ? thread / lanes : thread % stride);
  const uint part = result / args.outputs;
  const uint start = result % args.outputs * args.depth;
  const uint end = part < args.parts ? min((part + 1) * args.depth_per_part, args.depth) : 0;

  total = kFold == kSum ? 0 : kFold == kProduct ? 1 : kFold == kMaximum ? -kInfinity : kInfinity;
  for (uint k = part * args.depth_per_part + lane; k < end; k += lanes) {
    MoveTo(start + k);
    Evaluate();
  }
  for (uint half_of_lanes = lanes / 2; half_of_lanes > 0; half_of_lanes /= 2) {
    if (lane >= half_of_lanes && lane < 2 * half_of_lanes) totals[thread] = total;
    barrier();
    if (lane < half_of_lanes) total = Join(total, totals[thread + half_of_lanes * stride]);
  }
  if (lane == 0 && part < args.parts) Floats(AddressOf(0)).at[result] = total / args.divisor;
}
