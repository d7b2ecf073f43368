#include <ostream>
#include <string>
#include <utility>

#include "core/words.h"
#include "placer/devices/device_name.h"
#include "sluice/testing.h"

namespace sluice::testing {
namespace {

using internal::DeviceName;

class PlacementMatcher {
 public:
  using is_gtest_matcher = void;

  PlacementMatcher(std::string node, std::string device)
      : node_(std::move(node)), device_(std::move(device)) {}

  bool MatchAndExplain(const DeviceAssignment& placement,
                       ::testing::MatchResultListener* listener) const {
    const absl::StatusOr<DeviceName> wanted = DeviceName::ParseShort(device_);
    if (!wanted.ok()) {
      // Not just a mismatch, which Not() would turn into a pass.
      ADD_FAILURE() << wanted.status().message();
      return false;
    }
    auto found = placement.find(node_);
    if (found == placement.end()) found = placement.find(TensorName::Parse(node_).node);
    if (found == placement.end()) {
      *listener << "which has no such node";
      return false;
    }
    *listener << "which has it on " << found->second;
    const absl::StatusOr<DeviceName> actual = DeviceName::Parse(found->second);
    return actual.ok() && wanted->Admits(*actual);
  }

  void DescribeTo(std::ostream* out) const {
    *out << "places " << internal::Quoted(node_) << " on " << device_;
  }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "does not place " << internal::Quoted(node_) << " on " << device_;
  }

 private:
  std::string node_;
  std::string device_;
};

}  // namespace

::testing::Matcher<const DeviceAssignment&> Places(Name node, std::string device) {
  return PlacementMatcher(std::move(node.text), std::move(device));
}

}  // namespace sluice::testing
