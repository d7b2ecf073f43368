#include "kernels/loops/isa/isa.h"

#include "kernels/loops/isa/codecs/codecs.h"

namespace sluice::internal::SLUICE_ISA {

void ListLoops(LoopSink& sink) {
  ListUnaryLoops(sink);
  ListBinaryLoops(sink);
  ListActivationLoops(sink);
  ListRowLoops(sink);
  ListNarrowCodecs(sink);
  ListBlockCodecs(sink);
  ListPanelLoops(sink);
  ListBytePanelLoops(sink);
  ListDepthwiseLoops(sink);
  ListStencilLoops(sink);
  ListTransposeLoops(sink);
  ListWinogradLoops(sink);
  ListWordLoops(sink);
  if constexpr (SLUICE_ISA_IS_BASELINE) ListScalarLoops(sink);
}

}  // namespace sluice::internal::SLUICE_ISA
