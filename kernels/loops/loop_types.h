// The innermost loops of kernels. They take untyped pointers, so that a kernel is compiled once
// for all dtypes and all instruction sets.
#pragma once

#include <cstdint>

#include "sluice/dtype.h"

namespace sluice::internal {

// In these two, the result may overwrite an operand.
struct UnaryLoop {
  void (*run)(const void* x, void* y, int64_t count);
};
struct BinaryLoop {
  // A step is 1, or 0 to repeat one element.
  void (*run)(const void* x, int64_t x_step, const void* y, int64_t y_step, void* z, int64_t count);
  // If set, returns what is wrong with values of y that `run` has no answer for, or null.
  const char* (*check_y)(const void* y, int64_t count) = nullptr;
};

// Combines `count` elements into one, as the binary loop of the same name would. With none, the
// result is that loop's neutral element.
struct FoldLoop {
  void (*run)(const void* x, int64_t count, void* result);
};

// A row-major matrix whose rows start `stride` elements apart, or the transpose of one.
struct MatrixView {
  const void* data;
  int64_t stride;
  bool is_transposed = false;
};

// product[rows, columns] = a[rows, depth] * b[depth, columns]
struct MatrixProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  MatrixView a;
  MatrixView b;
  void* product;
  int64_t product_stride;
};
struct ProductLoop {
  void (*run)(const MatrixProduct& operands);
};

// Takes the loops of one instruction set.
class LoopSink {
 public:
  virtual void Add(const char* op, DType dtype, UnaryLoop loop) = 0;
  virtual void Add(const char* op, DType dtype, BinaryLoop loop) = 0;
  virtual void Add(const char* op, DType dtype, FoldLoop loop) = 0;
  virtual void Add(const char* op, DType dtype, ProductLoop loop) = 0;

 protected:
  ~LoopSink() = default;
};

// The files of isa/ are compiled once for each of these.
namespace baseline {
void ListLoops(LoopSink& sink);
}
namespace avx2 {
void ListLoops(LoopSink& sink);
}
namespace avx512 {
void ListLoops(LoopSink& sink);
}

}  // namespace sluice::internal
