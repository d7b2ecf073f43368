// The ops on images that ops/registration.h does not list.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterColorOps(OpRegistry& ops);
void RegisterImageFileOps(OpRegistry& ops);
void RegisterMorphologyOps(OpRegistry& ops);
void RegisterWarpOps(OpRegistry& ops);

}  // namespace sluice::internal
