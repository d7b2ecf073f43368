#version 460
// Computes a formula at each position of a block.
//
// If some operands are tables, the first axis counts groups of updates, each to one row of those.
// One thread takes all of a group in their order, so rows that repeat need no atomics.
#include "common.glsl"

layout(local_size_x = kThreadsPerGroup) in;

ARGUMENT_BLOCK Arguments {
  Words groups;  // For each, its row, and the first and the end of its updates in `sources`.
  Words sources;
  uint count;
  uint words[];
};
ARGUMENTS

#include "formula.glsl"

void Store(uint operand, float value) {
  if (HasBools(operand)) {
    Bytes(AddressOf(operand)).at[IndexIn(operand)] = uint8_t(value != 0 ? 1u : 0u);
  } else {
    Floats(AddressOf(operand)).at[IndexIn(operand)] = value;
  }
}

void main() {
  if (ThreadIndex() >= args.count) return;
  MoveTo(ThreadIndex());
  uint update = 0;
  uint end = 1;
  if (kTables != 0) {
    table_row = args.groups.at[3 * coordinates[0]];
    update = args.groups.at[3 * coordinates[0] + 1];
    end = args.groups.at[3 * coordinates[0] + 2];
  }
  for (; update < end; ++update) {
    if (kTables != 0) coordinates[0] = args.sources.at[update];
    Evaluate();
  }
}
