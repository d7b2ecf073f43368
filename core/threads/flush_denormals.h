#pragma once

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

namespace sluice::internal {

// While it lives, this thread reads and writes denormal floats as zero. TensorFlow's kernels run
// so, and arithmetic on denormals can be a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

#ifdef __SSE2__
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  FlushDenormals() {}
#endif
};

}  // namespace sluice::internal
