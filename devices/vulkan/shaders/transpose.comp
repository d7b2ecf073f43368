#version 460
// Copies a, which is contiguous along the rows, to c, which is so along the columns. A tile turns
// in shared memory, so that both are met in their order.
#include "common.glsl"
#include "contraction.glsl"

const uint kTile = 32;
const uint kLinesAtOnce = kThreadsPerGroup / kTile;

shared float tile[kTile][kTile + 1];

void main() {
  const uint across = (args.columns + kTile - 1) / kTile;
  const uint down = (args.rows + kTile - 1) / kTile;
  if (GroupIndex() / across / down >= args.batches) return;
  const Place batch = OfBatch(GroupIndex() / across / down);
  const uvec2 first = uvec2(GroupIndex() / across % down, GroupIndex() % across) * kTile;
  const uvec2 limit = uvec2(args.rows, args.columns);
  const uint lane = gl_LocalInvocationIndex % kTile;

  [[unroll]] for (uint n = 0; n < kTile; n += kLinesAtOnce) {
    const uint line = n + gl_LocalInvocationIndex / kTile;
    const uvec2 at = first + uvec2(lane, line);
    if (all(lessThan(at, limit))) {
      tile[line][lane] = args.a.at[batch.a + OfRow(at.x).a + OfColumn(at.y).a];
    }
  }
  barrier();
  [[unroll]] for (uint n = 0; n < kTile; n += kLinesAtOnce) {
    const uint line = n + gl_LocalInvocationIndex / kTile;
    const uvec2 at = first + uvec2(line, lane);
    if (all(lessThan(at, limit))) {
      args.c.at[batch.c + OfRow(at.x).c + OfColumn(at.y).c] = tile[lane][line];
    }
  }
}
