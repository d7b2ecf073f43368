// Block formats one value at a time, as their definitions read. It shares no code with the kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/types/span.h>

#include "storage/blocks/format.h"

namespace sluice::internal {

std::vector<float> DecodePlainly(const BlockFormat& format, absl::Span<const uint8_t> blocks);

// Nothing for a format whose encoding is a search. The values must be finite.
std::optional<std::vector<uint8_t>> EncodePlainly(const BlockFormat& format,
                                                  absl::Span<const float> values);

// For a format whose encoding is a search, the RMS error of ggml's on standard normal values.
double ErrorOfGgml(const BlockFormat& format);

}  // namespace sluice::internal
