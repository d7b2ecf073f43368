#include "kernels/loops/loops.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include <absl/strings/ascii.h>

#include "core/words.h"

namespace sluice {
namespace internal {
namespace {

InstructionSet SupportedInstructionSet() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("f16c")) {
    return InstructionSet::kBaseline;
  }
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return has_avx512 ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
#else
  return InstructionSet::kBaseline;
#endif
}

InstructionSet AllowedInstructionSet() {
  const char* setting = std::getenv("SLUICE_MAX_ISA");  // NOLINT(concurrency-mt-unsafe)
  const std::string name = absl::AsciiStrToLower(absl::NullSafeStringView(setting));
  if (name == "baseline") return InstructionSet::kBaseline;
  if (name == "avx2") return InstructionSet::kAvx2;
  if (!name.empty() && name != "avx512") {
    std::cerr << "warning: SLUICE_MAX_ISA is " << Quoted(name)
              << ", which is ignored. It may be baseline, avx2 or avx512.\n";
  }
  return InstructionSet::kAvx512;
}

}  // namespace

void ListActiveLoops(LoopSink& sink) {
  baseline::ListLoops(sink);
#ifdef SLUICE_HAS_AVX2_LOOPS
  if (ActiveInstructionSet() == InstructionSet::kAvx2) avx2::ListLoops(sink);
#endif
#ifdef SLUICE_HAS_AVX512_LOOPS
  if (ActiveInstructionSet() == InstructionSet::kAvx512) avx512::ListLoops(sink);
#endif
}

}  // namespace internal

InstructionSet ActiveInstructionSet() {
  static const InstructionSet active =
      std::min(internal::SupportedInstructionSet(), internal::AllowedInstructionSet());
  return active;
}

}  // namespace sluice
