// Transposing a matrix, a square of registers at a time.
#include "kernels/loops/isa/isa.h"
#include "simd/vector.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

template <typename T>
void TransposeMatrix(const void* from, int64_t from_stride, void* to, int64_t to_stride,
                     int64_t rows, int64_t columns) {
  for (int64_t i = 0; i < rows; i += kLanes<T>) {
    for (int64_t j = 0; j < columns; j += kLanes<T>) {
      const int64_t height = Least(kLanes<T>, rows - i);
      TransposeSquare(static_cast<const T*>(from) + (i * from_stride) + j, from_stride,
                      static_cast<T*>(to) + (j * to_stride) + i, to_stride, height,
                      Least(kLanes<T>, columns - j), height);
    }
  }
}

}  // namespace

void ListTransposeLoops(LoopSink& sink) {
  AddLoops(sink, "Transpose", kWideFloatTypes,
           []<typename T>() { return TransposeLoop{TransposeMatrix<T>}; });
}

}  // namespace sluice::internal::SLUICE_ISA
