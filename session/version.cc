#include "sluice/version.h"

#include "sluice/kernel.h"

namespace sluice {
namespace {

const char* NameOf(InstructionSet set) {
  switch (set) {
    case InstructionSet::kAvx512:
      return "avx512";
    case InstructionSet::kAvx2:
      return "avx2";
    case InstructionSet::kBaseline:
      break;
  }
  return "baseline";
}

}  // namespace

std::string DescribeVersion() {
  return absl::StrFormat("%s (instruction set: %s)", SLUICE_VERSION,
                         NameOf(ActiveInstructionSet()));
}

}  // namespace sluice
