// How the placer chooses among the devices that a node may go to. See docs/placement.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <absl/status/statusor.h>

#include "sluice/shape.h"

namespace sluice {
namespace internal {
struct TracedCosts;
}  // namespace internal

enum class Strategy : uint8_t {
  kSimple,    // The first device that will do, as in TensorFlow.
  kBalanced,  // The shortest predicted step that fits the memory of each device.
};

// Shape, Size and Rank follow their input to its device, and a Const follows its consumers. This
// says which devices they may follow them to.
enum class Heuristics : uint8_t {
  kSameType,  // Only to a device of the type that they would otherwise get.
  kAnyType,   // To any device, as in later versions of TensorFlow.
};

// The times of nodes, the sizes of tensors and the turns of loops, as a trace has measured them.
class MeasuredCosts {
 public:
  MeasuredCosts() = default;  // Nothing has been measured.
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
  // The shapes that runs will be fed, by the name of the tensor or by its key in a signature. They
  // serve only to estimate costs, so a run may still feed other shapes.
  std::map<std::string, Shape> feed_shapes = {};
  // The first dimension of each other feed that leaves it open. With 0, it counts as 1.
  int64_t batch = 0;
  // The turns of each loop whose count neither the graph nor `costs` gives. With 0, it counts as 1.
  int64_t loop_turns = 0;
  // The most bytes that a device may hold, by its name ("gpu:0") or its type ("cpu"). A placement
  // that is predicted to need more is an error.
  std::map<std::string, int64_t> device_memory = {};
};

}  // namespace sluice
