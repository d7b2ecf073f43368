// Training the model on the task.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "sluice/session.h"
#include "transformer/model.h"

namespace transformer {

struct TrainOptions {
  ModelOptions model;
  int batch = 32;
  int time = 8;
  float dropout = 0.1F;
  double learning_rate = 3e-3;  // At its peak.
  int64_t steps = 3000;         // Of the whole schedule, with those that a checkpoint has taken.
  std::optional<int64_t> stop_at;
  int64_t report_every = 500;
  int held_out = 512;  // Sequences.
  sluice::SessionOptions session = {};
  std::string restore;
  std::string save;
  std::string export_graph;
};

absl::Status Train(const TrainOptions& options, std::ostream& out);

}  // namespace transformer
