// Taking sums from their registers to memory.
#pragma once

#include "kernels/loops/loop_types.h"
#include "simd/math.h"

namespace sluice::internal::SLUICE_ISA {

// Takes the sums of the columns from `column` on, for several rows, through the epilogue. The
// addend of row i is at `at(i)`. NaN passes the clamp.
template <typename T, int kRows, typename Lanes, typename At>
void ApplyEpilogue(Several<Vector<T>, kRows>& sums, const Epilogue& epilogue, const Lanes& lanes,
                   int64_t column, const At& at) {
  const auto of_columns = [&](const void* values) {
    return lanes.Load(static_cast<const T*>(values) + column);
  };
  if (epilogue.scale != nullptr) {
    const Vector<T> scale = of_columns(epilogue.scale);
    const Vector<T> bias = epilogue.bias != nullptr ? of_columns(epilogue.bias) : Vector<T>{};
    Unrolled<kRows>([&](int i) { sums[i] = (sums[i] * scale) + bias; });
  } else if (epilogue.bias != nullptr) {
    const Vector<T> bias = of_columns(epilogue.bias);
    Unrolled<kRows>([&](int i) { sums[i] += bias; });
  }
  if (const T* const addend = static_cast<const T*>(epilogue.addend)) {
    Unrolled<kRows>([&](int i) { sums[i] += lanes.Load(addend + at(i)); });
  }
  if (std::is_floating_point_v<T> && epilogue.clamps) {
    const Vector<T> lowest = Splat(static_cast<T>(epilogue.lowest));
    const Vector<T> highest = Splat(static_cast<T>(epilogue.highest));
    Unrolled<kRows>([&](int i) { sums[i] = Lesser()(highest, Greater()(lowest, sums[i])); });
  }
}

// The same, and then row i goes to result[at(i)].
template <typename T, int kRows, typename Lanes, typename At>
void Finish(Several<Vector<T>, kRows>& sums, const Epilogue& epilogue, const Lanes& lanes,
            int64_t column, T* result, const At& at) {
  ApplyEpilogue<T, kRows>(sums, epilogue, lanes, column, at);
  Unrolled<kRows>([&](int i) { lanes.Store(sums[i], result + at(i)); });
}

}  // namespace sluice::internal::SLUICE_ISA
