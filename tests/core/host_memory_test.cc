#include "core/memory/host_memory.h"

#include <thread>

#include "core/memory/system_memory.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::BytesTakenFromSystem;

std::vector<Tensor> Make(int count, Dim size) {
  std::vector<Tensor> tensors(count);
  for (Tensor& tensor : tensors) tensor = Tensor::Allocate(DType::kUInt8, {size}).value();
  return tensors;
}

TEST(HostMemory, AThreadKeepsNoBlocksThatItOnlyFreesForOthers) {
  const size_t before = BytesTakenFromSystem();
  std::vector<Tensor> tensors = Make(1000, 3000);
  std::jthread([&] {
    tensors.clear();
    EXPECT_LE(BytesTakenFromSystem(), before);
  }).join();
}

TEST(HostMemory, BlocksThatLieUnusedGoBack) {
  std::jthread([] {
    const size_t before = BytesTakenFromSystem();
    for (int step = 0; step < 3; ++step) Make(1000, 3000);
    for (int step = 0; step < 300; ++step) Make(1000, 1);
    EXPECT_LT(BytesTakenFromSystem(), before + 1'000'000);
  }).join();
}

}  // namespace
}  // namespace sluice::testing
