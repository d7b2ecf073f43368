#include "simd/vector.h"
#include "word2vec/vectors/row_loops.h"

namespace sluice::word2vec::SLUICE_ISA {
namespace {

namespace simd = internal::SLUICE_ISA;

constexpr int64_t kLanes = simd::kLanes<float>;

template <typename T>
T LoadUnaligned(const char* row, int64_t column) {
  T values;
  std::memcpy(&values, row + (column * sizeof(float)), sizeof(T));
  return values;
}

// T is a float or a vector of them.
template <typename T>
void AddUpColumns(const char* const* rows, int64_t count, int64_t column, float scale, float* sum) {
  T total = {};
  for (int64_t n = 0; n < count; ++n) total += LoadUnaligned<T>(rows[n], column);
  total *= scale;
  std::memcpy(sum + column, &total, sizeof(T));
}

[[gnu::flatten]] void AddUp(const char* const* rows, int64_t count, int64_t size, float scale,
                            float* sum) {
  if (size < kLanes) {
    for (int64_t i = 0; i < size; ++i) AddUpColumns<float>(rows, count, i, scale, sum);
    return;
  }
  // The last vector may overlap the one before it.
  for (int64_t i = 0; i < size; i += kLanes)
    AddUpColumns<simd::Vector<float>>(rows, count, simd::Least(i, size - kLanes), scale, sum);
}

[[gnu::flatten]] int64_t FindAbove(const float* values, int64_t size, float bar) {
  int64_t i = 0;
  while (i + kLanes <= size && simd::IsAll<float>(~(simd::Load(values + i) > bar))) i += kLanes;
  while (i < size && !(values[i] > bar)) ++i;
  return i;
}

}  // namespace

RowLoops ListRowLoops() { return {AddUp, FindAbove}; }

}  // namespace sluice::word2vec::SLUICE_ISA
