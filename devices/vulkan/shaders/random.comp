#version 460
// Draws the numbers that kernels/random/random.cc does, four to a thread.
#include "common.glsl"
#include "math.glsl"

layout(local_size_x = kThreadsPerGroup) in;

layout(constant_id = 0) const uint kDistribution = 0;

// In the order of Distribution.
const uint kUniform = 0, kNormal = 1, kTruncatedNormal = 2;

ARGUMENT_BLOCK Arguments {
  Floats numbers;
  uint count;
  uint key[2];
  uint counter[4];
};
ARGUMENTS

// Four numbers in [0, 1), from the block that far into the stream.
vec4 Philox(uint64_t block) {
  const uint64_t low = packUint2x32(uvec2(args.counter[0], args.counter[1])) + block;
  const uint64_t high = packUint2x32(uvec2(args.counter[2], args.counter[3])) + uint(low < block);
  uvec4 c = uvec4(unpackUint2x32(low), unpackUint2x32(high));
  uvec2 key = uvec2(args.key[0], args.key[1]);
  [[unroll]] for (uint n = 0; n < 10; ++n) {
    uvec2 highs, lows;
    umulExtended(uvec2(0xD2511F53u, 0xCD9E8D57u), c.xz, highs, lows);
    c = uvec4(highs.y ^ c.y ^ key.x, lows.y, highs.x ^ c.w ^ key.y, lows.x);
    key += uvec2(0x9E3779B9u, 0xBB67AE85u);
  }
  return vec4(c & 0x7FFFFFu) / 8388608;
}

// The transform of Box and Muller.
vec2 NormalPair(vec2 u) {
  const float angle = 6.28318531 * u.y;
  return sqrt(-2 * Log(max(u.x, 1e-7))) * vec2(Sin(angle), Cos(angle));
}

void main() {
  if (ThreadIndex() >= (args.count + 3) / 4) return;
  uint next = 4 * ThreadIndex();
  const uint end = min(next + 4, args.count);
  uint64_t block = uint64_t(ThreadIndex()) * (kDistribution == kTruncatedNormal ? 256u : 1u);
  while (next < end) {
    vec4 drawn = Philox(block++);
    if (kDistribution != kUniform) drawn = vec4(NormalPair(drawn.xy), NormalPair(drawn.zw));
    [[unroll]] for (uint i = 0; i < 4; ++i) {
      const bool is_kept = kDistribution != kTruncatedNormal || abs(drawn[i]) < 2;
      if (is_kept && next < end) args.numbers.at[next++] = drawn[i];
    }
  }
}
