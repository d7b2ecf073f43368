#version 460
// Copies words.
#include "common.glsl"

layout(local_size_x = kThreadsPerGroup) in;

ARGUMENT_BLOCK Arguments {
  Words from;
  Words to;
  uint count;
};
ARGUMENTS

void main() {
  const uint i = ThreadIndex();
  if (i < args.count) args.to.at[i] = args.from.at[i];
}
