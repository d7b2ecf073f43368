// The files of this folder are compiled once for each instruction set, under the rules of
// simd/vector.h. Eigen is renamed for each set.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/tensor/element_types.h"
#include "kernels/loops/loop_types.h"

namespace sluice::internal::SLUICE_ISA {

// Only floats gain enough from wider instructions to be worth their code.
template <typename T>
concept CompiledHere = SLUICE_ISA_IS_BASELINE || std::is_floating_point_v<Wide<T>>;

// Adds the loop that `make.operator()<T>()` returns for each T.
template <typename... Ts, typename Make>
void AddLoops(LoopSink& sink, const char* op, Types<Ts...> /*types*/, const Make& make) {
  const auto add = [&]<typename T>() {
    if constexpr (CompiledHere<T>) sink.Add(op, kDTypeOf<T>, make.template operator()<T>());
  };
  (add.template operator()<Ts>(), ...);
}

template <typename T>
decltype(auto) Widen(const T& element) {
  if constexpr (NarrowFloat<T>) {
    return static_cast<float>(element);
  } else {
    return element;
  }
}

// What a function of elements of T is stored as, given what it returns.
template <typename T, typename Result>
using Stored =
    std::conditional_t<std::is_same_v<Result, bool> || Complex<Result> || Complex<T>, Result, T>;

inline constexpr Types<float, Eigen::half, Eigen::bfloat16> kFloatsUpToSingle;

// Selu is kSeluScale * x above 0, and tends to -kSeluDepth below.
inline constexpr double kSeluScale = 1.0507009873554804934;
inline constexpr double kSeluDepth = 1.7580993408473768599;

void ListUnaryLoops(LoopSink& sink);
void ListBinaryLoops(LoopSink& sink);
void ListActivationLoops(LoopSink& sink);
void ListRowLoops(LoopSink& sink);
void ListPanelLoops(LoopSink& sink);
void ListBytePanelLoops(LoopSink& sink);
void ListDepthwiseLoops(LoopSink& sink);
void ListStencilLoops(LoopSink& sink);
void ListTransposeLoops(LoopSink& sink);
void ListWinogradLoops(LoopSink& sink);
void ListWordLoops(LoopSink& sink);
void ListScalarLoops(LoopSink& sink);  // The baseline alone has these.

}  // namespace sluice::internal::SLUICE_ISA
