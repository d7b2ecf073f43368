// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterAudioOps(OpRegistry& ops);
void RegisterFourierOps(OpRegistry& ops);

inline void RegisterSignalOps(OpRegistry& ops) {
  RegisterAudioOps(ops);
  RegisterFourierOps(ops);
}

}  // namespace sluice::internal
