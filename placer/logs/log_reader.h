// Reading the placement logs of Sluice and of any TensorFlow, as people paste them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "placer/devices/device_name.h"

namespace sluice::internal {

struct PlacementLog {
  struct Node {
    std::string name;
    std::string op;     // Empty if no line gives it.
    DeviceName device;  // That of its last line.
    int line = 0;
    std::vector<DeviceName> history = {};  // Its device in each run that has it.
  };

  // An op that ran eagerly.
  struct Execution {
    std::string op;
    DeviceName device;
  };

  // A stretch of placements, which other output or a repeated name ends.
  struct Run {
    int first_line = 0;
    int last_line = 0;
    std::map<std::string, DeviceName> devices = {};  // By node.
  };

  // A "Cannot assign a device" error.
  struct Failure {
    std::string node;
    std::string reason;  // In TensorFlow's words.
  };

  struct Loss {
    int line;
    std::string step;  // Empty if the line gives none.
    std::string value;
  };

  bool empty() const { return nodes.empty() && executions.empty() && unplaced.empty(); }

  std::vector<Node> nodes;  // In the order in which they first appear.
  std::vector<Execution> executions;
  std::vector<Failure> unplaced;
  std::vector<Run> runs;
  std::vector<Loss> losses;
};

// Fails only if the bytes cannot be decoded.
absl::StatusOr<PlacementLog> ParsePlacementLog(std::string bytes);

}  // namespace sluice::internal
