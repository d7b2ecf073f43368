#include "devices/cpu/cpu_devices.h"

#include <numeric>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using internal::Topology;

constexpr const char* kTwoSockets = "pack:2 [numa] l3:1 core:16 pu:1";

std::vector<int> Range(int first, int end) {
  std::vector<int> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);  // NOLINT(modernize-use-ranges): that is C++23.
  return numbers;
}

// "0-3,8-11".
std::string Ranges(const std::vector<int>& numbers) {
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? absl::StrCat(numbers[first])
                                   : absl::StrCat(numbers[first], "-", numbers[last]));
  }
  return absl::StrJoin(ranges, ",");
}

// Each device as "threads on cores, NUMA nodes". By default there is a thread for each core.
std::vector<std::string> Divide(const char* machine, const std::vector<int>& cores, int count,
                                int threads = 0) {
  std::vector<std::string> lines;
  for (const DeviceInfo& device :
       internal::DescribeCpuDevices(Topology::Synthetic(machine).value(), cores, count,
                                    threads > 0 ? threads : static_cast<int>(cores.size()))) {
    lines.push_back(absl::StrCat(device.threads, " on ", Ranges(device.cores), ", node ",
                                 Ranges(device.numa_nodes)));
  }
  return lines;
}

TEST(CpuDevices, OneHasEveryCore) {
  EXPECT_THAT(Divide(kTwoSockets, Range(0, 32), 1), ElementsAre("32 on 0-31, node 0-1"));
}

TEST(CpuDevices, NoneSpansTwoSockets) {
  EXPECT_THAT(Divide(kTwoSockets, Range(0, 32), 2),
              ElementsAre("16 on 0-15, node 0", "16 on 16-31, node 1"));
  EXPECT_THAT(Divide(kTwoSockets, Range(0, 32), 3),
              ElementsAre("8 on 0-7, node 0", "8 on 8-15, node 0", "16 on 16-31, node 1"));
  EXPECT_THAT(Divide(kTwoSockets, Range(0, 32), 4),
              ElementsAre("8 on 0-7, node 0", "8 on 8-15, node 0", "8 on 16-23, node 1",
                          "8 on 24-31, node 1"));
}

TEST(CpuDevices, TakeWholeCachesWhereThereAreEnough) {
  constexpr const char* kFourCaches = "pack:1 [numa] l3:4 core:4 pu:1";
  EXPECT_THAT(Divide(kFourCaches, Range(0, 16), 2),
              ElementsAre("8 on 0-7, node 0", "8 on 8-15, node 0"));
  EXPECT_THAT(Divide(kFourCaches, Range(0, 16), 3),
              ElementsAre("4 on 0-3, node 0", "8 on 4-11, node 0", "4 on 12-15, node 0"));
}

TEST(CpuDevices, KeepTheHardwareThreadsOfACoreTogether) {
  // As Linux numbers them: thread 4 is the sibling of thread 0.
  constexpr const char* kSmt = "pack:1 [numa] core:4 pu:2(indexes=0,4,1,5,2,6,3,7)";
  EXPECT_THAT(Divide(kSmt, Range(0, 8), 2),
              ElementsAre("4 on 0-1,4-5, node 0", "4 on 2-3,6-7, node 0"));
  EXPECT_THAT(Divide(kSmt, Range(0, 8), 3),
              ElementsAre("2 on 0,4, node 0", "4 on 1-2,5-6, node 0", "2 on 3,7, node 0"));
}

TEST(CpuDevices, StayWithinARestrictedCpuset) {
  EXPECT_THAT(Divide(kTwoSockets, Range(4, 20), 2),
              ElementsAre("12 on 4-15, node 0", "4 on 16-19, node 1"));
  EXPECT_THAT(Divide(kTwoSockets, Range(4, 20), 4),
              ElementsAre("4 on 4-7, node 0", "4 on 8-11, node 0", "4 on 12-15, node 0",
                          "4 on 16-19, node 1"));
  EXPECT_THAT(Divide(kTwoSockets, Range(20, 24), 2),
              ElementsAre("2 on 20-21, node 1", "2 on 22-23, node 1"));
}

TEST(CpuDevices, ShareWhenTheyAreMoreThanTheThreadsOrTheCores) {
  EXPECT_THAT(Divide(kTwoSockets, Range(0, 32), 3, /*threads=*/2),
              ElementsAre("1 on 0-15, node 0", "1 on 16-31, node 1", "1 on 0-15, node 0"));
  EXPECT_THAT(Divide(kTwoSockets, {0, 16}, 3, /*threads=*/3),
              ElementsAre("1 on 0, node 0", "1 on 16, node 1", "1 on 0, node 0"));
}

TEST(CpuDevices, GiveEachCoreToExactlyOne) {
  const Topology topology = Topology::Synthetic("pack:3 [numa] l3:2 core:3 pu:2").value();
  std::vector<int> cores = Range(0, 36);
  std::erase_if(cores, [](int core) { return core % 5 == 1; });
  for (int count = 1; count <= std::ssize(cores); ++count) {
    const std::vector<internal::CoreGroup> groups = topology.Divide(cores, count);
    EXPECT_EQ(groups.size(), count);
    std::vector<int> given;
    for (const internal::CoreGroup& group : groups) {
      EXPECT_THAT(group.cores, Not(IsEmpty()));
      std::ranges::copy(group.cores, std::back_inserter(given));
    }
    EXPECT_EQ(given, cores);
  }
}

TEST(CpuDevices, AreListedWithTheThreadsThatASessionWouldHave) {
  ASSERT_OK_AND_ASSIGN(const auto devices, ListDevices({.threads = 4, .cpu_devices = 2}));
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[1].name, "cpu:1");
  EXPECT_EQ(devices[0].threads + devices[1].threads, 4);
  EXPECT_THAT(ListDevices({.cpu_devices = 0}), FailsWith("CPU devices is 0"));
}

}  // namespace
}  // namespace sluice::testing
