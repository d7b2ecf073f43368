// How the placer chooses among the devices that a node may go to. See docs/placement.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

#include <absl/status/statusor.h>

namespace sluice {
namespace internal {
struct TracedCosts;
}  // namespace internal

enum class Strategy : uint8_t {
  kSimple,    // The first device that will do, as in TensorFlow.
  kBalanced,  // The device on which the node is predicted to finish soonest.
};

// Shape, Size and Rank follow their input, and a Const and the like their consumers. This says
// where to.
enum class Heuristics : uint8_t {
  kSameType,  // To a device of the type that they would have had.
  kAnyType,   // Off the GPU too, as in later versions of TensorFlow.
};

// The times of nodes, the sizes of tensors and the turns of loops, as a trace has measured them.
class MeasuredCosts {
 public:
  MeasuredCosts() = default;  // Of no node.
  // Reads what a Tracer or `sluice run --trace` has written.
  static absl::StatusOr<MeasuredCosts> Load(const std::filesystem::path& trace);

  const internal::TracedCosts* traced() const { return traced_.get(); }

 private:
  explicit MeasuredCosts(std::shared_ptr<const internal::TracedCosts> traced)
      : traced_(std::move(traced)) {}

  std::shared_ptr<const internal::TracedCosts> traced_;
};

struct PlacerOptions {
  Strategy strategy = Strategy::kSimple;
  Heuristics heuristics = Heuristics::kSameType;
  // What was not measured is estimated from shapes. A trace of another graph is an error.
  MeasuredCosts costs = {};
};

}  // namespace sluice
