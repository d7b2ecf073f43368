#version 460
// A sum of products, in tiles. A group computes 64 x 64 results, each thread 4 x 4, from slices of
// the factors that it keeps in shared memory.
#include "common.glsl"
#include "contraction.glsl"

// Whether a factor is contiguous along the depth. Neighbouring threads read neighbouring elements.
layout(constant_id = 6) const bool kAIsAlongDepth = false;
layout(constant_id = 7) const bool kBIsAlongDepth = false;

const uint kTile = 64;
const uint kSide = 16;  // Of the square of threads, and the depth of a slice.
const uint kEach = kTile / kSide;

// The extra column spreads the writes along the depth over the banks.
shared float slice_of_a[kSide][kTile + 1];
shared float slice_of_b[kSide][kTile + 1];

void main() {
  const uint rows = args.rows;
  const uint columns = args.columns;
  const uint across = (columns + kTile - 1) / kTile;
  const uint down = (rows + kTile - 1) / kTile;
  const uint first_column = GroupIndex() % across * kTile;
  const uint first_row = GroupIndex() / across % down * kTile;
  const uint part = GroupIndex() / across / down / args.batches;
  if (part >= args.parts) return;
  const Place batch = OfBatch(GroupIndex() / across / down % args.batches);

  const uvec2 thread = uvec2(gl_LocalInvocationIndex % kSide, gl_LocalInvocationIndex / kSide);
  // The depth, and the first row or column, that this thread loads.
  const uvec2 in_a = kAIsAlongDepth ? thread : thread.yx;
  const uvec2 in_b = kBIsAlongDepth ? thread : thread.yx;
  Place row_loaded[kEach];
  uint column_loaded[kEach];
  vec4 sums[kEach];
  [[unroll]] for (uint i = 0; i < kEach; ++i) {
    // Past the edge, it loads the last one again.
    row_loaded[i] = Plus(batch, OfRow(min(first_row + in_a.y + i * kSide, rows - 1)));
    column_loaded[i] = batch.b + OfColumn(min(first_column + in_b.y + i * kSide, columns - 1)).b;
    sums[i] = vec4(0);
  }

  Floats a = args.a;
  Floats b = args.b;
  const uint end = min((part + 1) * args.depth_per_part, args.depth);
  for (uint first = part * args.depth_per_part; first < end; first += kSide) {
    const Place deep_in_a = OfDepth(first + in_a.x);
    const uint deep_in_b = OfDepth(first + in_b.x).b;
    [[unroll]] for (uint i = 0; i < kEach; ++i) {
      uint index;
      const bool is_there = FindInA(Plus(row_loaded[i], deep_in_a), index) && first + in_a.x < end;
      slice_of_a[in_a.x][in_a.y + i * kSide] = is_there ? a.at[index] : 0;
      slice_of_b[in_b.x][in_b.y + i * kSide] =
          first + in_b.x < end ? b.at[column_loaded[i] + deep_in_b] : 0;
    }
    barrier();
    [[unroll]] for (uint k = 0; k < kSide; ++k) {
      vec4 of_b;
      [[unroll]] for (uint j = 0; j < kEach; ++j) of_b[j] = slice_of_b[k][thread.x + j * kSide];
      [[unroll]] for (uint i = 0; i < kEach; ++i) {
        sums[i] += slice_of_a[k][thread.y + i * kSide] * of_b;
      }
    }
    barrier();
  }

  [[unroll]] for (uint i = 0; i < kEach; ++i) {
    const uint row = first_row + thread.y + i * kSide;
    const uint start = part * args.size_of_c + batch.c + OfRow(row).c;
    [[unroll]] for (uint j = 0; j < kEach; ++j) {
      const uint column = first_column + thread.x + j * kSide;
      if (row < rows && column < columns) args.c.at[start + OfColumn(column).c] = sums[i][j];
    }
  }
}
