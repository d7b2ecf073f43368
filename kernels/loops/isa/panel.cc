// The core of matrix products and convolutions: a tile of sums that stays in registers while the
// rows of `a` and a panel of `b` stream past.
#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// The tile, a row of b and an element of a fill the 32 registers of AVX-512, or 16 of the others.
constexpr int kTileRows = 6;
constexpr int kTileVectors = kVectorBytes == 64 ? 4 : 2;
constexpr int kRowVectors = 8;
constexpr int64_t kCacheLine = 64;

// Brings the next panel into the second cache, a little at each step of this one.
struct Lookahead {
  const char* next;
  int64_t step;
};

template <typename T, int kRows, int kVectors>
[[gnu::flatten]] void MultiplyTile(const PanelProduct& p, int64_t first_row, Lookahead& lookahead) {
  Several<Several<Vector<T>, kRows>, kVectors> sums = {};
  Several<const T*, kRows> a;
  SLUICE_UNROLL
  for (int i = 0; i < kRows; ++i) a[i] = static_cast<const T*>(p.a) + p.a_rows[first_row + i];

  // The addends come while the sums are taken.
  if (const T* const addend = static_cast<const T*>(p.epilogue.addend)) {
    Unrolled<kRows>([&](int i) {
      const T* const row = addend + p.result_rows[first_row + i];
      Unrolled<kVectors>([&](int j) { Prefetch(row + (j * kLanes<T>)); });
    });
  }

  const char* next = lookahead.next;
  for (const DepthRun* run = p.runs; run != p.runs + p.num_runs; ++run) {
    const T* b = static_cast<const T*>(p.b) + (run->b_row * p.b_stride);
    int64_t at = run->a_offset;
    for (int64_t left = run->length; left > 0; --left, at += p.a_step, b += p.b_stride) {
      Several<Vector<T>, kVectors> b_row;
      SLUICE_UNROLL
      for (int j = 0; j < kVectors; ++j) {
        b_row[j] = Load(b + (j / kTileVectors * p.panel_step) + (j % kTileVectors * kLanes<T>));
      }
      SLUICE_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Vector<T> factor = Splat(a[i][at]);
        SLUICE_UNROLL
        for (int j = 0; j < kVectors; ++j) sums[j][i] += factor * b_row[j];
      }
      __builtin_prefetch(next, /*rw=*/0, /*locality=*/2);
      next += lookahead.step;
    }
  }
  lookahead.next = next;

  const Epilogue epilogue = p.epilogue;
  T* const result = static_cast<T*>(p.result);
  const int64_t* const rows = p.result_rows + first_row;
  const auto finish = [&](int j, const auto& lanes) {
    const int64_t column = j * kLanes<T>;
    Finish<T, kRows>(sums[j], epilogue, lanes, column, result,
                     [&](int i) { return rows[i] + column; });
  };
  SLUICE_UNROLL
  for (int j = 0; j < kVectors - 1; ++j) finish(j, AllLanes<T>());
  finish(kVectors - 1, FirstLanes<T>(p.columns - ((kVectors - 1) * kLanes<T>)));
}

template <typename T, int kVectors, int... kRows>
void MultiplyTiles(const PanelProduct& p, Lookahead& lookahead,
                   std::integer_sequence<int, kRows...> /*heights*/) {
  constexpr Several<decltype(&MultiplyTile<T, 1, 1>), kTileRows> kByHeight = {
      MultiplyTile<T, kRows + 1, kVectors>...};
  for (int64_t row = 0, height = 0; row < p.rows; row += height) {
    // A very low tile waits for its own sums, so the last two share their rows evenly.
    const int64_t left = p.rows - row;
    height = left > kTileRows && left < 2 * kTileRows - 2 ? (left + 1) / 2 : Least(left, kTileRows);
    kByHeight[height - 1](p, row, lookahead);
  }
}

template <typename T, int kVectors = kTileVectors>
void MultiplyPanel(const PanelProduct& p) {
  if constexpr (kVectors > 1) {
    if (p.columns <= (kVectors - 1) * kLanes<T>) {
      MultiplyPanel<T, kVectors - 1>(p);
      return;
    }
  }
  Lookahead lookahead = {.next = static_cast<const char*>(p.b), .step = 0};
  if (kVectors == kTileVectors && p.columns == kRowVectors * kLanes<T>) {
    MultiplyTile<T, 1, kRowVectors>(p, 0, lookahead);
    return;
  }
  if (p.next_b != nullptr) {
    const int64_t tiles = (p.rows + kTileRows - 1) / kTileRows;
    lookahead = {.next = static_cast<const char*>(p.next_b),
                 .step = Least(((kVectors * kVectorBytes) + tiles - 1) / tiles, kCacheLine)};
  }
  MultiplyTiles<T, kVectors>(p, lookahead, std::make_integer_sequence<int, kTileRows>());
}

template <typename T>
void PackPanel(const MatrixView& b, int64_t rows, int64_t columns, void* panel) {
  constexpr int64_t kSide = kLanes<T>;
  const int64_t stride = (columns + kSide - 1) / kSide * kSide;
  const T* const from = static_cast<const T*>(b.data);
  T* const to = static_cast<T*>(panel);
  if (b.is_transposed) {
    for (int64_t j = 0; j < columns; j += kSide) {
      for (int64_t k = 0; k < rows; k += kSide) {
        TransposeSquare(from + (j * b.stride) + k, b.stride, to + (k * stride) + j, stride,
                        Least(kSide, columns - j), Least(kSide, rows - k), kSide);
      }
    }
    return;
  }
  for (int64_t k = 0; k < rows; ++k) {
    ForEachVector<T>(columns, [&](int64_t j, const auto& lanes) {
      Store<T>(lanes.Load(from + (k * b.stride) + j), to + (k * stride) + j);
    });
  }
}

// These two are for the rarer types, which are never clamped and have no bias.
template <typename T>
void MultiplyPanelPlainly(const PanelProduct& p) {
  for (int64_t i = 0; i < p.rows; ++i) {
    const T* const a = static_cast<const T*>(p.a) + p.a_rows[i];
    const T* const addend = static_cast<const T*>(p.epilogue.addend);
    T* const sums = static_cast<T*>(p.result) + p.result_rows[i];
    for (int64_t j = 0; j < p.columns; ++j) {
      sums[j] = addend == nullptr ? T{} : addend[p.result_rows[i] + j];
    }
    for (const DepthRun* run = p.runs; run != p.runs + p.num_runs; ++run) {
      for (int64_t k = 0; k < run->length; ++k) {
        const T factor = a[run->a_offset + (k * p.a_step)];
        const T* const b = static_cast<const T*>(p.b) + ((run->b_row + k) * p.b_stride);
        for (int64_t j = 0; j < p.columns; ++j) sums[j] = static_cast<T>(sums[j] + (factor * b[j]));
      }
    }
  }
}

template <typename T>
void PackPanelPlainly(const MatrixView& b, int64_t rows, int64_t columns, void* panel) {
  for (int64_t k = 0; k < rows; ++k) {
    for (int64_t j = 0; j < columns; ++j) {
      static_cast<T*>(panel)[(k * columns) + j] =
          static_cast<const T*>(b.data)[b.is_transposed ? (j * b.stride) + k : (k * b.stride) + j];
    }
  }
}

}  // namespace

void ListPanelLoops(LoopSink& sink) {
  AddLoops(sink, "MatMul", kIntegerTypes + kComplexTypes, []<typename T>() {
    return PanelLoop{.multiply = MultiplyPanelPlainly<T>,
                     .pack = PackPanelPlainly<T>,
                     .lanes = 1,
                     .width = 16,
                     .row_width = 16,
                     .tile_rows = 1};
  });
  AddLoops(sink, "MatMul", kWideFloatTypes, []<typename T>() {
    return PanelLoop{.multiply = MultiplyPanel<T>,
                     .pack = PackPanel<T>,
                     .lanes = kLanes<T>,
                     .width = kTileVectors * kLanes<T>,
                     .row_width = kRowVectors * kLanes<T>,
                     .tile_rows = kTileRows};
  });
}

}  // namespace sluice::internal::SLUICE_ISA
