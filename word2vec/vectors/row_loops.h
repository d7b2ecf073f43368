// The vector loops of queries. row_loops_isa.cc is compiled once for each instruction set.
#pragma once

#include <cstdint>

namespace sluice::word2vec {

struct RowLoops {
  // The sum of `count` rows of `size` floats, times `scale`. A row may start at any address.
  void (*add_up)(const char* const* rows, int64_t count, int64_t size, float scale, float* sum);
  // The position of the first value above `bar`, or `size`. NaN is not above.
  int64_t (*find_above)(const float* values, int64_t size, float bar);
};

// Those of the best instruction set that may be used.
RowLoops ActiveRowLoops();

namespace baseline {
RowLoops ListRowLoops();
}
namespace avx2 {
RowLoops ListRowLoops();
}
namespace avx512 {
RowLoops ListRowLoops();
}

}  // namespace sluice::word2vec
