// The ops that come from ggml, but for the activations, which are rows of the tables in math/.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterGatedOps(OpRegistry& ops);
void RegisterNormOps(OpRegistry& ops);
void RegisterPlaneOps(OpRegistry& ops);
void RegisterRangeOps(OpRegistry& ops);
void RegisterRowOps(OpRegistry& ops);
void RegisterStateSpaceOps(OpRegistry& ops);

}  // namespace sluice::internal
