// The one way to write a vector loop: on the compiler's own vector types, as wide as the registers.
//
// A file that includes this is compiled once for each instruction set, which SLUICE_ISA names; see
// cmake/InstructionSets.cmake. The linker keeps one copy of each inline function, and a copy with
// wide instructions would crash an older CPU. So all code in such a file lives in that set's
// namespace, and nothing else may be used that is not inlined. A test checks the symbols.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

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
  using Bytes [[gnu::vector_size(kVectorBytes / sizeof(T))]] = uint8_t;
};
// T has 4 or 8 bytes.
template <typename T>
using Vector = VectorOf<T>::Type;
template <typename T>
inline constexpr int64_t kLanes = kVectorBytes / sizeof(T);

// A byte for each lane.
template <typename T>
using Bytes = VectorOf<T>::Bytes;
// What comparing two vectors gives: all bits of a lane, or none.
template <typename T>
using Mask = Vector<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>;

// Unlike std::array, it has no functions that the linker could share between instruction sets.
template <typename T, int kCount>
using Several = T[kCount];  // NOLINT(*-avoid-c-arrays)

// Calls `body(i)` for each i below kCount, unrolled.
template <int kCount, typename Body>
[[gnu::always_inline]] inline void Unrolled(const Body& body) {
  SLUICE_UNROLL
  for (int i = 0; i < kCount; ++i) body(i);
}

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

// Starts to bring memory into the cache. Any address is safe.
inline void Prefetch(const void* address) { __builtin_prefetch(address); }

template <typename T>
Mask<T> LaneNumbers() {
  return []<int... kLane>(std::integer_sequence<int, kLane...>) {
    return Mask<T>{kLane...};
  }(std::make_integer_sequence<int, kLanes<T>>());
}

// Stands for all lanes, where FirstLanes might be used.
template <typename T>
struct AllLanes {
  int64_t count() const { return kLanes<T>; }
  Vector<T> Keep(Vector<T> vector, T /*others*/) const { return vector; }
  Vector<T> Load(const T* from) const { return SLUICE_ISA::Load(from); }
  void Store(Vector<T> vector, T* to) const { SLUICE_ISA::Store<T>(vector, to); }
};

// Touches the memory of the first `count` lanes alone. The others load as zero.
template <typename T>
class FirstLanes {
 public:
  explicit FirstLanes(int64_t count) : count_(static_cast<int>(count)) {}

  int64_t count() const { return count_; }
  // With `others` in the other lanes.
  Vector<T> Keep(Vector<T> vector, T others) const {
    return LaneNumbers<T>() < count_ ? vector : Splat(others);
  }

#ifdef __AVX512F__
  Vector<T> Load(const T* from) const {
    return reinterpret_cast<Vector<T>>(_mm512_maskz_loadu_epi32(mask_, from));
  }
  void Store(Vector<T> vector, T* to) const {
    _mm512_mask_storeu_epi32(to, mask_, reinterpret_cast<__m512i>(vector));
  }

 private:
  int count_;
  __mmask16 mask_ = (1U << (count_ * sizeof(T) / 4)) - 1;
#elif defined(__AVX2__)
  Vector<T> Load(const T* from) const {
    return reinterpret_cast<Vector<T>>(
        _mm256_maskload_epi32(reinterpret_cast<const int*>(from), mask_));
  }
  void Store(Vector<T> vector, T* to) const {
    // A masked store is slow on AMD's processors.
    if (count_ == kLanes<T>) {
      SLUICE_ISA::Store<T>(vector, to);
    } else {
      _mm256_maskstore_epi32(reinterpret_cast<int*>(to), mask_, reinterpret_cast<__m256i>(vector));
    }
  }

 private:
  int count_;
  __m256i mask_ = reinterpret_cast<__m256i>(LaneNumbers<T>() < count_);
#else
  Vector<T> Load(const T* from) const {
    if (count_ == kLanes<T>) return SLUICE_ISA::Load(from);
    Vector<T> vector = {};
    std::memcpy(&vector, from, count_ * sizeof(T));
    return vector;
  }
  void Store(Vector<T> vector, T* to) const {
    if (count_ == kLanes<T>) {
      SLUICE_ISA::Store<T>(vector, to);
    } else {
      std::memcpy(to, &vector, count_ * sizeof(T));
    }
  }

 private:
  int count_;
#endif
};

// Calls `visit(first, lanes)` for each vector of `count` elements.
template <typename T, typename Visit>
void ForEachVector(int64_t count, const Visit& visit) {
  int64_t first = 0;
  for (; count - first >= kLanes<T>; first += kLanes<T>) visit(first, AllLanes<T>());
  if (first < count) visit(first, FirstLanes<T>(count - first));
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

template <typename T>
T SumOfLanes(Vector<T> x) {
  return FoldHalves<T, decltype([](auto a, auto b) { return a + b; })>(x);
}

// The sums of neighbouring lanes: first those of `a`, and then those of `b`.
template <int... kLane>
Vector<float> AddPairsOfLanes(Vector<float> a, Vector<float> b,
                              std::integer_sequence<int, kLane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * kLane)...) +
         __builtin_shufflevector(a, b, ((2 * kLane) + 1)...);
}

// Stores the sum of the lanes of each vector. Adding them up together takes half the shuffles.
template <int kCount, int kLanesPerSum = kLanes<float>>
void StoreLaneSums(const Several<Vector<float>, kCount>& vectors, float* sums) {
  if constexpr (kLanesPerSum == 1) {
    Unrolled<kCount>([&](int i) { Store(vectors[i], sums + (i * kLanes<float>)); });
  } else {
    Several<Vector<float>, kCount / 2> halved;
    Unrolled<kCount / 2>([&](int i) {
      halved[i] = AddPairsOfLanes(vectors[2 * i], vectors[(2 * i) + 1],
                                  std::make_integer_sequence<int, kLanes<float>>());
    });
    StoreLaneSums<kCount / 2, kLanesPerSum / 2>(halved, sums);
  }
}

template <typename T>
bool IsAll(Mask<T> mask) {
#ifdef __AVX512F__
  return _mm512_movepi32_mask(reinterpret_cast<__m512i>(mask)) == 0xFFFF;
#elif defined(__AVX2__)
  return _mm256_movemask_epi8(reinterpret_cast<__m256i>(mask)) == -1;
#else
  const auto halves = reinterpret_cast<Vector<int64_t>>(mask);
  return (halves[0] & halves[1]) == -1;
#endif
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
    Prefetch(from + (i * from_stride) + (2 * kSide));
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
