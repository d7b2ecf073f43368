#include "kernels/product/multiplier.h"

#include <array>

#include <absl/container/inlined_vector.h>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {
namespace {

// A block of `a` and two panels of `b` of these sizes share the second cache.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockRows = 192;
constexpr int64_t kBlockColumns = 256;
constexpr int64_t kWidestPanelBytes = 256;

constexpr int64_t kEnoughBlocks = 16;  // To keep threads evenly busy.

// Elements that lie a multiple of this apart compete for a few sets of the caches.
constexpr size_t kClashingStrideBytes = 2048;
constexpr int64_t kLeastColumnsToStraighten = 128;

// The transposed `a` of a product, as a row-major matrix.
absl::StatusOr<Tensor> Straightened(const KernelContext& c, DType dtype, const MatrixProduct& p) {
  Tensor stored;
  VisitDType(dtype, kWideFloatTypes, [&]<typename T>() {
    const Shape shape = {p.depth, p.a.stride};
    stored = Tensor::Borrow<T>(
        shape, absl::MakeSpan(static_cast<const T*>(p.a.data), shape.num_elements()));
  });
  return ReadBlock(c, {p.rows, p.depth}, stored, {.strides = {1, p.a.stride}}, {p.rows, p.depth});
}

int64_t RoundUp(int64_t size, int64_t unit) { return DivideRoundingUp(size, unit) * unit; }

// The size of the fewest pieces of at most `most` that cover `size`, made about equal.
int64_t EvenPiece(int64_t size, int64_t most, int64_t unit = 1) {
  return RoundUp(DivideRoundingUp(size, DivideRoundingUp(size, most)), unit);
}

// The runs, regrouped so that each group reads at most kBlockDepth neighbouring rows of b.
class DepthBlocks {
 public:
  struct Block {
    int64_t b_row = 0;  // Its runs count from here.
    int64_t b_rows = 0;
    int64_t first_run = 0;
    int64_t num_runs = 0;
  };

  explicit DepthBlocks(absl::Span<const DepthRun> runs, int64_t a_step) {
    for (const DepthRun& run : runs) depth_ += run.length;
    const int64_t limit = EvenPiece(std::max<int64_t>(depth_, 1), kBlockDepth);
    for (DepthRun run : runs) {
      while (run.length > 0) {
        if (blocks_.empty() || run.b_row >= blocks_.back().b_row + limit) {
          blocks_.push_back({.b_row = run.b_row, .first_run = std::ssize(runs_)});
        }
        Block& block = blocks_.back();
        const int64_t start = run.b_row - block.b_row;
        const int64_t length = std::min(run.length, limit - start);
        Append(block, {run.a_offset, start, length}, a_step);
        run = {run.a_offset + (length * a_step), run.b_row + length, run.length - length};
      }
    }
    if (blocks_.empty()) blocks_.emplace_back();  // An empty sum is still written.
  }

  int64_t depth() const { return depth_; }
  absl::Span<const Block> blocks() const { return blocks_; }
  const DepthRun* runs_of(const Block& block) const { return runs_.data() + block.first_run; }

 private:
  void Append(Block& block, const DepthRun& run, int64_t a_step) {
    if (block.num_runs > 0 && run.b_row == block.b_rows &&
        run.a_offset == runs_.back().a_offset + (runs_.back().length * a_step)) {
      runs_.back().length += run.length;
    } else {
      runs_.push_back(run);
      ++block.num_runs;
    }
    block.b_rows = run.b_row + run.length;
  }

  absl::InlinedVector<DepthRun, 16> runs_;
  absl::InlinedVector<Block, 8> blocks_;
  int64_t depth_ = 0;
};

// Each thread's own. Nothing that runs while it is in use starts other work.
void* PanelScratch() {
  struct alignas(64) Scratch {
    std::array<std::byte, kBlockDepth * kWidestPanelBytes> bytes;
  };
  thread_local const auto scratch = std::make_unique_for_overwrite<Scratch>();
  return scratch.get();
}

class BlockedProduct {
 public:
  BlockedProduct(const PanelLoop& loop, DType dtype, const GatheredProduct& product)
      : loop_(loop), dtype_(dtype), p_(product), depth_(product.runs, product.a_step) {
    if (p_.packed_b != nullptr && !IsAsGoodAsPacked()) panels_ = p_.packed_b->Panels(loop_);
    ChooseBlocks();
  }

  void Run(const KernelContext& c) const {
    // However few the rows, b has to be read.
    const int64_t cost = std::max(block_rows_, loop_.tile_rows) * block_columns_ *
                         std::max<int64_t>(depth_.depth(), Multiplier::kProductsPerElementCost) /
                         Multiplier::kProductsPerElementCost;
    c.ParallelFor(num_blocks(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t block = begin; block < end; ++block) {
        MultiplyBlock(block / blocks_across() * block_rows_,
                      block % blocks_across() * block_columns_);
      }
    });
  }

 private:
  using DepthBlock = DepthBlocks::Block;

  int64_t blocks_across() const { return DivideRoundingUp(p_.columns, block_columns_); }
  int64_t num_blocks() const {
    return DivideRoundingUp(p_.rows.size(), block_rows_) * blocks_across();
  }

  void ChooseBlocks() {
    block_rows_ = EvenPiece(p_.rows.size(), kBlockRows, loop_.tile_rows);
    block_columns_ = EvenPiece(p_.columns, kBlockColumns, loop_.width);
    while (num_blocks() < kEnoughBlocks && block_columns_ > kBlockColumns / 4) {
      block_columns_ = RoundUp(block_columns_ / 2, loop_.width);
    }
    // Each block of rows reads all of b again.
    if (num_blocks() < kEnoughBlocks / 2) {
      block_rows_ = EvenPiece(p_.rows.size(), kBlockRows / 4, loop_.tile_rows);
    }
  }

  // Whether the rows of b are whole, aligned vectors that lie close enough to fill a cache evenly.
  bool IsAsGoodAsPacked() const {
    return !p_.b.is_transposed && p_.columns % loop_.lanes == 0 && p_.b.stride % loop_.lanes == 0 &&
           (p_.b.stride <= loop_.width || p_.b.stride * depth_.depth() <= kBlockDepth * 32);
  }

  void MultiplyBlock(int64_t first_row, int64_t first_column) const {
    std::array<int64_t, kBlockRows> a_rows;
    std::array<int64_t, kBlockRows> result_rows;
    int64_t rows = 0;
    const StridedWalk::Offsets steps = p_.rows.steps();
    p_.rows.ForEachRun(first_row, std::min(first_row + block_rows_, p_.rows.size()),
                       [&](const StridedWalk::Offsets& starts, int64_t length) {
                         for (int64_t i = 0; i < length; ++i, ++rows) {
                           a_rows[rows] = starts[0] + (i * steps[0]);
                           result_rows[rows] = starts[1] + (i * steps[1]);
                         }
                       });
    PanelProduct panel = {};
    panel.rows = rows;
    panel.a = p_.a;
    panel.a_rows = a_rows.data();
    panel.a_step = p_.a_step;
    panel.result_rows = result_rows.data();

    const int64_t last_column = std::min(first_column + block_columns_, p_.columns);
    for (const DepthBlock& block : depth_.blocks()) {
      panel.runs = depth_.runs_of(block);
      panel.num_runs = block.num_runs;
      for (int64_t column = first_column; column < last_column; column += loop_.width) {
        panel.columns = std::min(loop_.width, last_column - column);
        panel.result = ElementPointer(p_.result, dtype_) + column;
        panel.epilogue = EpilogueOf(block, column, panel.result);
        ProvideB(block, column, panel);
        if (panels_ != nullptr) panel.next_b = PanelAfter(block, column, first_column, last_column);
        loop_.multiply(panel);
      }
    }
  }

  // Each block of the depth adds to what those before it left in the result.
  Epilogue EpilogueOf(const DepthBlock& block, int64_t column, const void* result) const {
    Epilogue epilogue = FromColumn(p_.epilogue, dtype_, column);
    if (&block != &depth_.blocks().front()) {
      epilogue.bias = nullptr;
      epilogue.addend = result;
    }
    epilogue.clamps &= &block == &depth_.blocks().back();
    return epilogue;
  }

  void ProvideB(const DepthBlock& block, int64_t column, PanelProduct& panel) const {
    panel.b_stride = RoundUp(panel.columns, loop_.lanes);
    if (panels_ != nullptr) {
      panel.b = panels_->At(block.b_row, column);
      return;
    }
    const MatrixView b = Submatrix(p_.b, dtype_, block.b_row, column);
    const bool is_read_once = panel.rows <= loop_.tile_rows;
    if (IsAsGoodAsPacked() ||
        (is_read_once && !b.is_transposed && panel.b_stride == panel.columns)) {
      panel.b = b.data;
      panel.b_stride = b.stride;
      return;
    }
    void* const scratch = PanelScratch();
    loop_.pack(b, block.b_rows, panel.columns, scratch);
    panel.b = scratch;
  }

  // The one that this thread is likely to need next.
  const void* PanelAfter(const DepthBlock& block, int64_t column, int64_t first_column,
                         int64_t last_column) const {
    if (column + loop_.width < last_column) return panels_->At(block.b_row, column + loop_.width);
    if (&block != &depth_.blocks().back()) return panels_->At((&block + 1)->b_row, first_column);
    return panels_->At(depth_.blocks().front().b_row, last_column < p_.columns ? last_column : 0);
  }

  const PanelLoop& loop_;
  DType dtype_;
  const GatheredProduct& p_;
  DepthBlocks depth_;
  const PanelMatrix* panels_ = nullptr;
  int64_t block_rows_ = 0;
  int64_t block_columns_ = 0;
};

}  // namespace

Multiplier::Multiplier(DType dtype) : loop_(FindLoop<PanelLoop>("MatMul", dtype)), dtype_(dtype) {}

void Multiplier::Multiply(const KernelContext& c, const GatheredProduct& product) const {
  if (product.rows.size() > 0 && product.columns > 0) BlockedProduct(loop_, dtype_, product).Run(c);
}

void Multiplier::Multiply(const KernelContext& c, const MatrixProduct& product,
                          const Epilogue& epilogue, const PackedWeights* packed_b) const {
  MatrixView a = product.a;
  Tensor straightened;
  if (a.is_transposed && IsFloating(dtype_) && product.columns >= kLeastColumnsToStraighten &&
      a.stride * DTypeSize(dtype_) % kClashingStrideBytes == 0) {
    // Without the memory for this, the product is only slower.
    straightened = Straightened(c, dtype_, product).value_or(Tensor());
    if (straightened.has_value()) a = {straightened.data(), product.depth};
  }
  const DepthRun whole = {.a_offset = 0, .b_row = 0, .length = product.depth};
  Multiply(c, GatheredProduct{.rows = StridedWalk({product.rows}, {{a.is_transposed ? 1 : a.stride},
                                                                   {product.columns}}),
                              .columns = product.columns,
                              .runs = {&whole, 1},
                              .a = a.data,
                              .a_step = a.is_transposed ? a.stride : 1,
                              .b = product.b,
                              .result = product.product,
                              .epilogue = epilogue,
                              .packed_b = packed_b});
}

MatrixView Submatrix(MatrixView view, DType dtype, int64_t row, int64_t column) {
  if (view.is_transposed) std::swap(row, column);
  view.data = ConstElementPointer(view.data, dtype) + ((row * view.stride) + column);
  return view;
}

Epilogue FromColumn(Epilogue epilogue, DType dtype, int64_t column) {
  for (const void** operand : {&epilogue.scale, &epilogue.bias, &epilogue.addend}) {
    if (*operand != nullptr) *operand = ConstElementPointer(*operand, dtype) + column;
  }
  return epilogue;
}

}  // namespace sluice::internal
