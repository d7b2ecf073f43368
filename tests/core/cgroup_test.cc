#include "core/system/cgroup.h"

#include <cmath>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

internal::CgroupLimits LimitsOf(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    root.Write(name, content);
  }
  return internal::CgroupLimits::Read(root.path());
}

TEST(Cgroup, TheTightestOfTheEnclosingGroupsHolds) {
  const auto limits = LimitsOf({{"proc/self/cgroup", "0::/jobs/mine\n"},
                                {"sys/fs/cgroup/jobs/memory.max", "1000000\n"},
                                {"sys/fs/cgroup/jobs/cpu.max", "max 100000\n"},
                                {"sys/fs/cgroup/jobs/mine/memory.max", "max\n"},
                                {"sys/fs/cgroup/jobs/mine/cpu.max", "150000 100000\n"},
                                {"sys/fs/cgroup/jobs/other/memory.max", "5\n"}});
  EXPECT_EQ(limits.memory_bytes, 1e6);
  EXPECT_EQ(limits.cores, 1.5);
}

TEST(Cgroup, AContainerOfVersionOneHasItsOwnGroupAtTheTop) {
  const auto limits =
      LimitsOf({{"proc/self/cgroup", "4:memory:/docker/a1\n3:cpu,cpuacct:/docker/a1\n2:pids:/\n"},
                {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n"},
                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.memory_bytes, 2e6);
  EXPECT_EQ(limits.cores, 2);
}

TEST(Cgroup, MayHaveNoLimits) {
  const auto limits = LimitsOf({{"proc/self/cgroup", "1:cpu:/\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                                {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_TRUE(std::isinf(limits.cores));
  EXPECT_TRUE(std::isinf(LimitsOf({}).memory_bytes));
}

TEST(Cgroup, TensorsThatTogetherPassTheUsableMemoryAreRefused) {
  // They are never touched, so the system would grant any number.
  const Dim bytes = UsableMemory() / 8;
  std::vector<absl::StatusOr<Tensor>> tensors;
  while (tensors.size() < 9) tensors.push_back(Tensor::Allocate(DType::kUInt8, {bytes}));
  EXPECT_THAT(tensors.front().status(), IsOk());
  EXPECT_THAT(tensors.back().status(), FailsWith("not enough memory"));
}

}  // namespace
}  // namespace sluice::testing
