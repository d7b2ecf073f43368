// `sluice-word2vec train`: from a text to a file of vectors. docs/word2vec.md describes the
// options.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include <absl/status/status.h>

#include "sluice/session.h"
#include "word2vec/basic/model.h"
#include "word2vec/progress.h"
#include "word2vec/sgns/model.h"
#include "word2vec/vectors/vectors.h"
#include "word2vec/word_choice.h"

namespace sluice::word2vec {

// The settings that were not given, which a job takes from the checkpoint that it starts with.
struct Inherited {
  bool dimensions = false;
  bool model = false;
  bool loss = false;
  bool negatives = false;
};

// The settings that were not given, and that have other defaults with subwords.
struct Unset {
  bool learning_rate = false;
  bool subsample = false;
};

struct CheckpointOptions {
  std::filesystem::path prefix = {};  // If given, it stays at the end.
  double every_seconds = 600;
  bool resume = false;
  std::filesystem::path continue_from = {};  // A checkpoint, or a file of vectors.
  Inherited inherited = {};
};

struct TrainOptions {
  std::vector<std::filesystem::path> texts;
  std::filesystem::path output;
  std::variant<SgnsOptions, BasicOptions> recipe = {};
  Unset unset = {};
  VocabularyOptions vocabulary = {};
  Layout layout = {};
  CheckpointOptions checkpoints = {};
  Format format = Format::kByName;
  std::string quantize = {};
  int32_t classes = 0;
  SessionOptions session = {};
};

absl::Status TrainCommand(const TrainOptions& options, const Console& console);
// For the library: the fast recipe on `input`, with no output, no checkpoints and no signal
// handlers.
absl::StatusOr<VectorTable> TrainVectors(const TrainOptions& options, Input input,
                                         const Console& console);

}  // namespace sluice::word2vec
