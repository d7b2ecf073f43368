// Values that are stored in fewer bits than a float has, and computed with as floats.
#pragma once

#include <cstdint>

#include "kernels/loops/loop_types.h"

namespace sluice::internal::SLUICE_ISA {

// These take narrow floats through a loop of floats, a stretch at a time.
void MapAsFloats(DType dtype, UnaryLoop loop, const void* x, void* y, int64_t count);
void ZipAsFloats(DType dtype, BinaryLoop loop, const void* x, int64_t x_step, const void* y,
                 int64_t y_step, void* z, int64_t count);

// The block formats whose encoding is a formula.
void EncodeQ40(const float* values, void* blocks, int64_t count);
void EncodeQ41(const float* values, void* blocks, int64_t count);
void EncodeQ50(const float* values, void* blocks, int64_t count);
void EncodeQ51(const float* values, void* blocks, int64_t count);
void EncodeQ80(const float* values, void* blocks, int64_t count);

void ListNarrowCodecs(LoopSink& sink);
void ListBlockCodecs(LoopSink& sink);

}  // namespace sluice::internal::SLUICE_ISA
