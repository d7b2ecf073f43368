// The widest registers of this instruction set, as the compiler's own vector types.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <utility>

#include "kernels/loops/loop_types.h"

// An array of vectors stays in registers only if every loop over it is unrolled.
#ifdef __OPTIMIZE__
#define SLUICE_UNROLL _Pragma("GCC unroll 16")
#else
#define SLUICE_UNROLL
#endif

namespace sluice::internal::SLUICE_ISA {

#ifdef __AVX512F__
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

// GCC would drop the attribute from an alias template wherever that is a template's argument.
template <typename T>
struct VectorOf {
  using Type [[gnu::vector_size(kVectorBytes)]] = T;
};
// T has 4 or 8 bytes.
template <typename T>
using Vector = VectorOf<T>::Type;
template <typename T>
inline constexpr int64_t kLanes = kVectorBytes / sizeof(T);

// Unlike std::array, it has no functions that the linker could share between instruction sets.
template <typename T, int kCount>
using Several = T[kCount];  // NOLINT(*-avoid-c-arrays)

inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

template <typename T>
Vector<T> Splat(T value) {
  return value - Vector<T>{};
}

template <typename T>
Vector<T> Load(const T* from) {
  Vector<T> vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <typename T>
void Store(Vector<T> vector, T* to) {
  std::memcpy(to, &vector, sizeof(vector));
}

// Stands for all lanes, where FirstLanes might be used.
template <typename T>
struct AllLanes {
  Vector<T> Load(const T* from) const { return SLUICE_ISA::Load(from); }
  void Store(Vector<T> vector, T* to) const { SLUICE_ISA::Store<T>(vector, to); }
};

// Touches the memory of the first `count` lanes alone. The others load as zero.
template <typename T>
class FirstLanes {
 public:
#ifdef __AVX512F__
  explicit FirstLanes(int64_t count) : mask_((1U << (count * sizeof(T) / 4)) - 1) {}

  Vector<T> Load(const T* from) const {
    return reinterpret_cast<Vector<T>>(_mm512_maskz_loadu_epi32(mask_, from));
  }
  void Store(Vector<T> vector, T* to) const {
    _mm512_mask_storeu_epi32(to, mask_, reinterpret_cast<__m512i>(vector));
  }

 private:
  __mmask16 mask_;
#elif defined(__AVX2__)
  explicit FirstLanes(int64_t count)
      : mask_(reinterpret_cast<__m256i>(Vector<int32_t>{0, 1, 2, 3, 4, 5, 6, 7} <
                                        static_cast<int32_t>(count * sizeof(T) / 4))),
        is_all_(count == kLanes<T>) {}

  Vector<T> Load(const T* from) const {
    return reinterpret_cast<Vector<T>>(
        _mm256_maskload_epi32(reinterpret_cast<const int*>(from), mask_));
  }
  void Store(Vector<T> vector, T* to) const {
    // A masked store is slow on AMD's processors.
    if (is_all_) {
      SLUICE_ISA::Store<T>(vector, to);
    } else {
      _mm256_maskstore_epi32(reinterpret_cast<int*>(to), mask_, reinterpret_cast<__m256i>(vector));
    }
  }

 private:
  __m256i mask_;
  bool is_all_;
#else
  explicit FirstLanes(int64_t count) : bytes_(count * sizeof(T)) {}

  Vector<T> Load(const T* from) const {
    if (bytes_ == kVectorBytes) return SLUICE_ISA::Load(from);
    Vector<T> vector = {};
    std::memcpy(&vector, from, bytes_);
    return vector;
  }
  void Store(Vector<T> vector, T* to) const {
    if (bytes_ == kVectorBytes) {
      SLUICE_ISA::Store<T>(vector, to);
    } else {
      std::memcpy(to, &vector, bytes_);
    }
  }

 private:
  size_t bytes_;
#endif
};

// Calls `visit(first, lanes)` for each vector of `count` elements.
template <typename T, typename Visit>
void ForEachVector(int64_t count, const Visit& visit) {
  int64_t first = 0;
  for (; count - first >= kLanes<T>; first += kLanes<T>) visit(first, AllLanes<T>());
  if (first < count) visit(first, FirstLanes<T>(count - first));
}

// Stores the sums of the columns from `column` on, for several rows, by way of the epilogue. Row i
// goes to result[at(i)]. NaN passes the clamp.
template <typename T, int kRows, typename Lanes, typename At>
void Finish(Several<Vector<T>, kRows>& sums, const Epilogue& epilogue, const Lanes& lanes,
            int64_t column, T* result, const At& at) {
  const auto for_each_row = [](const auto& body) {
    SLUICE_UNROLL
    for (int i = 0; i < kRows; ++i) body(i);
  };
  if (epilogue.scale != nullptr) {
    const Vector<T> scale = lanes.Load(static_cast<const T*>(epilogue.scale) + column);
    for_each_row([&](int i) { sums[i] *= scale; });
  }
  if (epilogue.bias != nullptr) {
    const Vector<T> bias = lanes.Load(static_cast<const T*>(epilogue.bias) + column);
    for_each_row([&](int i) { sums[i] += bias; });
  }
  if (const T* const addend = static_cast<const T*>(epilogue.addend)) {
    for_each_row([&](int i) { sums[i] += lanes.Load(addend + at(i)); });
  }
  if (std::is_floating_point_v<T> && epilogue.clamps) {
    const Vector<T> lowest = Splat(static_cast<T>(epilogue.lowest));
    const Vector<T> highest = Splat(static_cast<T>(epilogue.highest));
    for_each_row([&](int i) {
      sums[i] = lowest > sums[i] ? lowest : sums[i];
      sums[i] = highest < sums[i] ? highest : sums[i];
    });
  }
  for_each_row([&](int i) { lanes.Store(sums[i], result + at(i)); });
}

template <typename T, int kBy, size_t... kLane>
Vector<T> Rotate(Vector<T> x, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(x, x, ((kLane + kBy) % kLanes<T>)...);
}

// Combines the first kCount lanes into one: the second half into the first, again and again.
template <typename T, typename Function, int kCount = kLanes<T>>
T FoldHalves(Vector<T> x) {
  if constexpr (kCount == 1) {
    return x[0];
  } else {
    return FoldHalves<T, Function, kCount / 2>(
        Function()(x, Rotate<T, kCount / 2>(x, std::make_index_sequence<kLanes<T>>())));
  }
}

// Interleaves the lanes of `a` and `b`, from lane kFirst on.
template <typename T, int kFirst, size_t... kLane>
Vector<T> Interleave(Vector<T> a, Vector<T> b, std::index_sequence<kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (kFirst + (kLane / 2) + (kLane % 2 * kLanes<T>))...);
}

// Transposes a block of at most kLanes x kLanes elements. Each row that it writes has `written`
// elements, of which those past `rows` are zero.
template <typename T>
[[gnu::flatten]] void TransposeSquare(const T* from, int64_t from_stride, T* to, int64_t to_stride,
                                      int64_t rows, int64_t columns, int64_t written) {
  constexpr int kSide = kLanes<T>;
  constexpr auto kEachLane = std::make_index_sequence<kSide>();
  const FirstLanes<T> read(columns);
  Several<Vector<T>, kSide> square;
  SLUICE_UNROLL
  for (int i = 0; i < kSide; ++i) {
    square[i] = i < rows ? read.Load(from + (i * from_stride)) : Vector<T>{};
  }
  // A perfect shuffle rotates the bits of an element's position by one.
  SLUICE_UNROLL
  for (int turn = 0; turn < __builtin_ctz(kSide); ++turn) {
    Several<Vector<T>, kSide> shuffled;
    SLUICE_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      shuffled[2 * i] = Interleave<T, 0>(square[i], square[i + (kSide / 2)], kEachLane);
      shuffled[(2 * i) + 1] =
          Interleave<T, kSide / 2>(square[i], square[i + (kSide / 2)], kEachLane);
    }
    SLUICE_UNROLL
    for (int i = 0; i < kSide; ++i) square[i] = shuffled[i];
  }
  const FirstLanes<T> write(written);
  SLUICE_UNROLL
  for (int j = 0; j < kSide; ++j) {
    if (j < columns) write.Store(square[j], to + (j * to_stride));
  }
}

}  // namespace sluice::internal::SLUICE_ISA
