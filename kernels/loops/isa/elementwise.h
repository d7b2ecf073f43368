// Making a loop from a function of one element, or of two.
#pragma once

#include "kernels/loops/isa/codecs/codecs.h"
#include "kernels/loops/isa/isa.h"
#include "simd/math.h"

namespace sluice::internal::SLUICE_ISA {

// The loop for elements of T, given one for As, which is T or else the float that T widens to.
template <typename T, typename As, decltype(UnaryLoop::run) kRun>
UnaryLoop LoopFor() {
  if constexpr (std::is_same_v<T, As>) {
    return {kRun};
  } else {
    return {[](const void* x, void* y, int64_t count) {
      MapAsFloats(kDTypeOf<T>, {kRun}, x, y, count);
    }};
  }
}
template <typename T, typename As, decltype(BinaryLoop::run) kRun>
BinaryLoop LoopFor() {
  if constexpr (std::is_same_v<T, As>) {
    return {kRun};
  } else {
    return {
        [](const void* x, int64_t x_step, const void* y, int64_t y_step, void* z, int64_t count) {
          ZipAsFloats(kDTypeOf<T>, {kRun}, x, x_step, y, y_step, z, count);
        }};
  }
}

// The type that a function of elements of T is compiled for. One that gives bools reads narrow
// floats itself.
template <typename T, typename Result>
using Computed = std::conditional_t<std::is_same_v<Result, bool>, T, Wide<T>>;

template <typename T, typename Function>
void Map(const void* x, void* y, int64_t count) {
  using Result = Stored<T, std::invoke_result_t<Function, Wide<T>>>;
  const T* in = static_cast<const T*>(x);
  auto* out = static_cast<Result*>(y);
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Result>(Function()(Widen(in[i])));
}

template <typename T, typename Function>
void Zip(const void* x_bytes, int64_t x_step, const void* y_bytes, int64_t y_step, void* z_bytes,
         int64_t count) {
  using Result = Stored<T, std::invoke_result_t<Function, Wide<T>, Wide<T>>>;
  const T* x = static_cast<const T*>(x_bytes);
  const T* y = static_cast<const T*>(y_bytes);
  auto* z = static_cast<Result*>(z_bytes);
  for (int64_t i = 0; i < count; ++i) {
    z[i] = static_cast<Result>(Function()(Widen(x[i * x_step]), Widen(y[i * y_step])));
  }
}

// These two are for a function that takes one element at a time.
template <typename TypeList, typename Function>
void AddUnary(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() {
    using As = Computed<T, std::invoke_result_t<Function, Wide<T>>>;
    return LoopFor<T, As, Map<As, Function>>();
  });
}
template <typename TypeList, typename Function>
void AddBinary(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() {
    using As = Computed<T, std::invoke_result_t<Function, Wide<T>, Wide<T>>>;
    return LoopFor<T, As, Zip<As, Function>>();
  });
}

template <typename T, typename Result, typename Lanes>
void StoreResult(Result result, const Lanes& lanes, void* results, int64_t first) {
  if constexpr (std::is_same_v<std::remove_cvref_t<decltype(result[0])>, T>) {
    lanes.Store(result, static_cast<T*>(results) + first);
  } else {
    const auto bytes = __builtin_convertvector(result & 1, Bytes<T>);
    std::memcpy(static_cast<bool*>(results) + first, &bytes, lanes.count());
  }
}

template <typename T, typename Function>
[[gnu::flatten]] void MapVectors(const void* x, void* y, int64_t count) {
  ForEachVector<T>(count, [&](int64_t i, const auto& lanes) {
    StoreResult<T>(Function()(lanes.Load(static_cast<const T*>(x) + i)), lanes, y, i);
  });
}

template <typename T, typename Function>
[[gnu::flatten]] void ZipVectors(const void* xs, int64_t x_step, const void* ys, int64_t y_step,
                                 void* z, int64_t count) {
  if (count == 0) return;
  // An operand that is repeated is read again and again from one vector, so one loop serves all.
  const Vector<T> first_x = Splat(*static_cast<const T*>(xs));
  const Vector<T> first_y = Splat(*static_cast<const T*>(ys));
  const T* const x = static_cast<const T*>(x_step == 0 ? &first_x : xs);
  const T* const y = static_cast<const T*>(y_step == 0 ? &first_y : ys);
  ForEachVector<T>(count, [&](int64_t i, const auto& lanes) {
    StoreResult<T>(Function()(lanes.Load(x + (i * x_step)), lanes.Load(y + (i * y_step))), lanes, z,
                   i);
  });
}

// These two are for a function that takes whole vectors of floats, and single elements of any other
// type.
template <typename TypeList, typename Function>
void AddVectorUnary(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() {
    if constexpr (std::is_floating_point_v<Wide<T>>) {
      return LoopFor<T, Wide<T>, MapVectors<Wide<T>, Function>>();
    } else {
      return UnaryLoop{Map<T, Function>};
    }
  });
}
template <typename TypeList, typename Function>
void AddVectorBinary(LoopSink& sink, const char* op, TypeList types, Function /*function*/) {
  AddLoops(sink, op, types, []<typename T>() {
    if constexpr (std::is_floating_point_v<Wide<T>>) {
      return LoopFor<T, Wide<T>, ZipVectors<Wide<T>, Function>>();
    } else {
      return BinaryLoop{Zip<T, Function>};
    }
  });
}

// A fixed number of running results fixes the order of the operations, whatever the width of the
// registers. `count` is a multiple of it.
inline constexpr int kFoldLanes = 16;
template <typename T, typename Function>
[[gnu::flatten]] T FoldByLanes(const T* x, int64_t count) {
  constexpr int kVectors = kFoldLanes / kLanes<T>;
  Several<Vector<T>, kVectors> totals;
  SLUICE_UNROLL
  for (int i = 0; i < kVectors; ++i) totals[i] = Load(x + (i * kLanes<T>));
  for (int64_t done = kFoldLanes; done < count; done += kFoldLanes) {
    SLUICE_UNROLL
    for (int i = 0; i < kVectors; ++i)
      totals[i] = Function()(totals[i], Load(x + done + (i * kLanes<T>)));
  }
  SLUICE_UNROLL
  for (int left = kVectors; left > 1; left /= 2) {
    SLUICE_UNROLL
    for (int i = 0; i < left / 2; ++i) totals[i] = Function()(totals[i], totals[(left / 2) + i]);
  }
  return FoldHalves<T, Function>(totals[0]);
}

template <typename T, typename Function, typename Neutral>
void Fold(const void* x_bytes, int64_t count, void* result) {
  const T* x = static_cast<const T*>(x_bytes);
  const auto combine = [](T a, T b) { return static_cast<T>(Function()(a, b)); };
  T total = Neutral()(T{});
  int64_t done = 0;
  if constexpr (std::is_floating_point_v<T>) {
    done = count / kFoldLanes * kFoldLanes;
    if (done > 0) total = combine(total, FoldByLanes<T, Function>(x, done));
  }
  for (; done < count; ++done) total = combine(total, x[done]);
  *static_cast<T*>(result) = total;
}

// Narrow floats are not folded: they are widened first, so that they are rounded once.
template <typename TypeList, typename Function, typename Neutral>
void AddFold(LoopSink& sink, const char* op, TypeList types, Function /*function*/,
             Neutral /*neutral*/) {
  AddLoops(sink, op, types, []<typename T>() { return FoldLoop{Fold<T, Function, Neutral>}; });
}

}  // namespace sluice::internal::SLUICE_ISA
