// The lists of devices and ops, through the public API.
#include "sluice/support.h"

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

TEST(PrintDevices, JoinsCoresIntoRangesAndLeavesOutWhatIsNotKnown) {
  const std::vector<DeviceInfo> devices = {
      {"cpu:0", "Xeon", 2'000'000'000, 4, {0, 1, 2, 8, 10, 11}, {0}}, {"toy:0"}};
  EXPECT_THAT(PrintDevices(devices, DevicesReport::kTable),
              IsOkAndHolds("device  threads  cores        NUMA nodes  memory  description\n"
                           "cpu:0         4  0-2,8,10-11  0             2 GB  Xeon\n"
                           "toy:0\n\n"));
  EXPECT_THAT(
      PrintDevices({devices[0]}, DevicesReport::kJson),
      IsOkAndHolds(R"({"devices":[{"cores":[0,1,2,8,10,11],"description":"Xeon",)"
                   R"("memory_bytes":2000000000,"name":"cpu:0","numa_nodes":[0],"threads":4}]})"
                   "\n"));
}

}  // namespace
}  // namespace sluice::testing
