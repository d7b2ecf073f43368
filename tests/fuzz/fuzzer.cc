// libFuzzer's way into the target that $SLUICE_FUZZ_TARGET names.
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <google/protobuf/stubs/logging.h>

#include "tests/fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using sluice::testing::FuzzTarget;
using sluice::testing::Mutator;

const FuzzTarget& Target() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  static const std::string name(absl::NullSafeStringView(std::getenv("SLUICE_FUZZ_TARGET")));
  return sluice::testing::FuzzTargets().at(name);
}

std::string AsString(const uint8_t* data, size_t size) { return {data, data + size}; }

void MutateBytes(std::string& bytes) {
  constexpr size_t kMostGrowth = 64;
  const size_t size = bytes.size();
  bytes.resize(size + kMostGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

size_t CopyOut(const std::string& input, uint8_t* out, size_t max_size) {
  return input.copy(reinterpret_cast<char*>(out), max_size);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = Target().run(AsString(data, size));
  if (!absl::IsInternal(status)) return 0;
  std::cerr << "SUMMARY: " << status << "\n";
  std::abort();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const google::protobuf::LogSilencer quiet;
  const std::string original = AsString(data, size);
  std::string input = original;
  Mutator mutator(seed, MutateBytes);
  if (!mutator.OneIn(8)) Target().mutate(input, mutator);
  if (input == original || mutator.OneIn(8)) return LLVMFuzzerMutate(data, size, max_size);
  return CopyOut(input, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  Mutator mutator(seed, MutateBytes);
  // Half of libFuzzer's changes would be crossings, which make inputs large and slow.
  if (Target().cross == nullptr || !mutator.OneIn(8)) return 0;
  const google::protobuf::LogSilencer quiet;
  std::string input = AsString(data, size);
  Target().cross(input, AsString(other, other_size), mutator);
  return CopyOut(input, out, max_size);
}
