// The innermost loops of kernels. They take untyped pointers, so that a kernel is compiled once
// for all dtypes and all instruction sets.
#pragma once

#include <cstdint>
#include <typeinfo>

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

// What happens to a sum on its way to memory, in this order.
struct Epilogue {
  const void* scale = nullptr;  // These two have an element for each column or channel.
  const void* bias = nullptr;
  const void* addend = nullptr;  // Laid out as the result is, which may overwrite it.
  bool clamps = false;
  float lowest = 0;
  float highest = 0;
};

// A stretch of the axis that a product sums over.
struct DepthRun {
  int64_t a_offset;
  int64_t b_row;
  int64_t length;
};

// A product with no more columns than a panel has. The rows of `a` may lie anywhere, and each in
// pieces, which lets a convolution read its patches in place:
//   result[result_rows[i] + j] = the sum, over the runs and each k below a run's length, of
//       a[a_rows[i] + a_offset + k * a_step] * b[(b_row + k) * b_stride + j].
// A single row may instead have PanelLoop::row_width columns, in panels that lie `panel_step`
// apart.
struct PanelProduct {
  int64_t rows;
  int64_t columns;
  const DepthRun* runs;
  int64_t num_runs;
  const void* a;
  const int64_t* a_rows;
  int64_t a_step;
  const void* b;  // Its rows are read in whole vectors.
  int64_t b_stride;
  void* result;
  const int64_t* result_rows;
  Epilogue epilogue;
  const void* next_b;  // If set, as much memory as b takes is fetched from here meanwhile.
  int64_t panel_step = 0;
};
struct PanelLoop {
  void (*multiply)(const PanelProduct& operands);
  // Copies a matrix of at most `width` columns, and pads its rows with zeros to whole vectors.
  void (*pack)(const MatrixView& b, int64_t rows, int64_t columns, void* panel);
  int64_t lanes;      // Of a vector.
  int64_t width;      // Of a panel.
  int64_t row_width;  // One row needs so many columns, or each sum waits for its last step.
  int64_t tile_rows;  // It is at its best on a multiple of these.
};

inline constexpr int64_t kValuesPerByteBlock = 32;

// A row of floats is kept as bytes, each of which stands for (byte - zero) * step.
struct RowCoding {
  float step;
  float zero;
};
// A product of such rows and a panel of signed bytes, in blocks that have a scale each. Bytes go by
// fours. For each block the panel has 8 lines of those, and then a line of scales, each with an
// entry for each column. It ends with a line of the sums of the columns' values.
struct ByteProduct {
  int64_t rows;
  int64_t columns;
  int64_t blocks;
  const int32_t* a;
  const RowCoding* codings;
  const int32_t* b;
  float* result;
  int64_t result_stride;
  Epilogue epilogue;
};
struct BytePanelLoop {
  // There must be room for whole blocks. If a value is not finite, the step is NaN.
  RowCoding (*encode)(const float* values, int64_t count, int32_t* codes);
  void (*multiply)(const ByteProduct& operands);
  int64_t width;
  int64_t tile_rows;
};

// Two neighbouring lines of the result of a depthwise convolution. Its loop is named by the side of
// the filter and the stride, as in "3 by 2".
struct LinePair {
  const float* const* source;  // The side + stride lines that they see. Null is padding.
  int64_t source_width;
  int64_t padding_before;
  const float* zeros;  // A pixel of them.
  const float* weights;
  float* const* results;  // The second may be null.
  int64_t width;
  int64_t channels;
  Epilogue epilogue;  // With no addend.
};
struct DepthwiseLoop {
  void (*run)(const LinePair& lines);
};

// One position of a window. Offsets here count pixels, each of which has all the channels.
struct Tap {
  int64_t source;
  int64_t weight;
};

// Pixels along a line that see the source through the same taps. Pixel i is at
// result + i * result_step, and tap t shows it the pixel at t.source + i * source_step.
struct PixelRun {
  int64_t count;
  int64_t source_step;
  int64_t result;
  int64_t result_step;
  const Tap* taps;
  int64_t num_taps;
};

struct StencilOperands {
  int64_t channels;
  const void* source;
  const void* weights;
  void* result;
  Epilogue epilogue = {};
};
// Combines what the taps show, channel by channel. See isa/stencil.cc.
struct StencilLoop {
  void (*run)(const StencilOperands& operands, const PixelRun& pixels);
};

// to[j * to_stride + i] = from[i * from_stride + j], for any elements of the dtype's size.
struct TransposeLoop {
  void (*run)(const void* from, int64_t from_stride, void* to, int64_t to_stride, int64_t rows,
              int64_t columns);
};

// Turns stored values into floats and back. The op is "Cast" for a narrow float, and for uint8 the
// name of a block format, of which `count` values are whole blocks.
struct CodecLoop {
  void (*decode)(const void* stored, float* values, int64_t count);
  void (*encode)(const float* values, void* stored, int64_t count);  // Null if that takes a search.
};

// Normalises a row, or takes a gradient back through that. The result may overwrite an operand.
// Returns false, with nothing written, if the row's sums leave the range of a float.
struct NormLoop {
  bool (*run)(const float* x, const float* gradient, float* y, int64_t count, float epsilon);
};

// Of each row. The result may overwrite the logits.
struct SoftmaxLoop {
  void (*run)(const float* logits, float* result, int64_t rows, int64_t width);
};

// One head of a state-space model, over a sequence. For each token t in turn,
//   state[p, n] = state[p, n] * decays[t, n] + steps[t] * x[t, p] * b[t, n], and then
//   y[t, p] = the sum over n of state[p, n] * c[t, n].
struct HeadScan {
  int64_t tokens;
  int64_t head_size;   // Of p.
  int64_t state_size;  // Of n.
  void* state;
  const void* steps;
  const void* decays;
  int64_t decays_per_token;  // state_size, or 1 for all.
  const void* x;
  void* y;
  int64_t x_stride;  // From token to token, in y too.
  const void* b;
  const void* c;
  int64_t b_stride;  // Likewise, in c too.
};
struct ScanLoop {
  void (*run)(const HeadScan& scan);
};

// A step of word2vec's negative sampling. See word_block.h.
struct WordBlock;
struct WordLoop {
  void (*train)(const WordBlock& block);
};

// Takes the loops of one instruction set. A kind of loop is any struct of pointers and numbers.
class LoopSink {
 public:
  template <typename Loop>
  [[gnu::always_inline]] void Add(const char* op, DType dtype, Loop loop) {
    Take(typeid(Loop), op, dtype, &loop);
  }

 protected:
  ~LoopSink() = default;

 private:
  virtual void Take(const std::type_info& kind, const char* op, DType dtype, const void* loop) = 0;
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
