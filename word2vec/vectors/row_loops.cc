#include "word2vec/vectors/row_loops.h"

#include "sluice/kernel.h"

namespace sluice::word2vec {

RowLoops ActiveRowLoops() {
#ifdef SLUICE_HAS_AVX512_LOOPS
  if (ActiveInstructionSet() == InstructionSet::kAvx512) return avx512::ListRowLoops();
#endif
#ifdef SLUICE_HAS_AVX2_LOOPS
  if (ActiveInstructionSet() == InstructionSet::kAvx2) return avx2::ListRowLoops();
#endif
  return baseline::ListRowLoops();
}

}  // namespace sluice::word2vec
