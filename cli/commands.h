// The subcommands of `sluice`. Each prints its results to stdout, and is described in docs/cli.md.
#pragma once

#include <string>
#include <vector>

#include <absl/status/status.h>

namespace sluice::cli {

// "NAME=VALUE" on the command line.
struct Binding {
  std::string name;
  std::string value;  // Empty if there was no '='.
};

struct PlacementFlags {
  int cpu_devices = 1;
  bool soft_placement = false;
  bool clear_devices = false;
};

struct RunOptions {
  std::string model;
  std::vector<std::string> inits;
  std::vector<Binding> feeds;  // Tensors and files.
  std::vector<std::string> targets;
  int64_t steps = 1;
  std::vector<Binding> fetches;  // Tensors, and files for those that are not to be printed.
  PlacementFlags placement;
  bool log_placement = false;
  int threads = 0;
};
absl::Status Run(const RunOptions& options);

struct GradOptions {
  std::string model;
  std::string of;
  std::vector<std::string> wrt;
  std::string output;
};
absl::Status Grad(const GradOptions& options);

struct PlaceOptions {
  std::string model;
  std::vector<std::string> fetches;
  std::vector<std::string> targets;
  PlacementFlags placement;
};
absl::Status Place(const PlaceOptions& options);

}  // namespace sluice::cli
