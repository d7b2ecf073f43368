// A custom op: SoftClip(x) is limit * tanh(x / limit).
#pragma once

namespace soft_clip {

// Call it once, before the first graph that has the op.
void Register();

}  // namespace soft_clip
