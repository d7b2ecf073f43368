#include "kernels/loops/loops.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <tuple>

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

class Tables final : public LoopSink {
 public:
  // The wider sets have loops only where they gain, which replace those of the baseline.
  Tables() {
    baseline::ListLoops(*this);
#ifdef SLUICE_HAS_AVX2_LOOPS
    if (ActiveInstructionSet() == InstructionSet::kAvx2) avx2::ListLoops(*this);
#endif
#ifdef SLUICE_HAS_AVX512_LOOPS
    if (ActiveInstructionSet() == InstructionSet::kAvx512) avx512::ListLoops(*this);
#endif
  }

  static const Tables& Get() {
    static const Tables& tables = *new Tables;
    return tables;
  }

  template <typename Loop>
  const LoopTable<Loop>& of() const {
    return std::get<LoopTable<Loop>>(tables_);
  }

  void Add(const char* op, DType dtype, UnaryLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, BinaryLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, FoldLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, PanelLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, StencilLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, TransposeLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, CodecLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, NormLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, ScanLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, WordLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, BytePanelLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, DepthwiseLoop loop) override { Put(op, dtype, loop); }
  void Add(const char* op, DType dtype, SoftmaxLoop loop) override { Put(op, dtype, loop); }

 private:
  template <typename Loop>
  void Put(const char* op, DType dtype, Loop loop) {
    std::get<LoopTable<Loop>>(tables_).insert_or_assign({op, dtype}, loop);
  }

  std::tuple<LoopTable<UnaryLoop>, LoopTable<BinaryLoop>, LoopTable<FoldLoop>, LoopTable<PanelLoop>,
             LoopTable<StencilLoop>, LoopTable<TransposeLoop>, LoopTable<CodecLoop>,
             LoopTable<NormLoop>, LoopTable<ScanLoop>, LoopTable<BytePanelLoop>,
             LoopTable<DepthwiseLoop>, LoopTable<SoftmaxLoop>, LoopTable<WordLoop>>
      tables_;
};

}  // namespace

template <typename Loop>
const LoopTable<Loop>& AllLoops() {
  return Tables::Get().of<Loop>();
}
template const LoopTable<UnaryLoop>& AllLoops();
template const LoopTable<BinaryLoop>& AllLoops();
template const LoopTable<FoldLoop>& AllLoops();
template const LoopTable<PanelLoop>& AllLoops();
template const LoopTable<StencilLoop>& AllLoops();
template const LoopTable<TransposeLoop>& AllLoops();
template const LoopTable<CodecLoop>& AllLoops();
template const LoopTable<NormLoop>& AllLoops();
template const LoopTable<ScanLoop>& AllLoops();
template const LoopTable<WordLoop>& AllLoops();
template const LoopTable<BytePanelLoop>& AllLoops();
template const LoopTable<DepthwiseLoop>& AllLoops();
template const LoopTable<SoftmaxLoop>& AllLoops();

}  // namespace internal

InstructionSet ActiveInstructionSet() {
  static const InstructionSet active =
      std::min(internal::SupportedInstructionSet(), internal::AllowedInstructionSet());
  return active;
}

}  // namespace sluice
