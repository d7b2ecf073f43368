// The hashes that ops are defined by. Trained weights depend on each bit of them.
#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace sluice::internal {

// FarmHash's Fingerprint64.
uint64_t FingerprintOf(absl::string_view bytes);
// One fingerprint of two, which depends on their order.
uint64_t JoinFingerprints(uint64_t first, uint64_t second);

// SipHash-2-4. `key` has two elements.
uint64_t KeyedHashOf(absl::string_view bytes, absl::Span<const int64_t> key);

// MurmurHash64A, with TensorFlow's seed.
uint64_t MurmurHashOf(absl::string_view bytes);

}  // namespace sluice::internal
