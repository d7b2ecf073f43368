// The op of sgns/window_op.h on a GPU.
#pragma once

namespace sluice::word2vec {

void RegisterGpuWindows(const char* op);

}  // namespace sluice::word2vec
