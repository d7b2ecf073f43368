// `sluice-word2vec train`: from a text file to a file of vectors.
#pragma once

#include <filesystem>
#include <variant>

#include <absl/status/status.h>

#include "sluice/session.h"
#include "word2vec/basic/model.h"
#include "word2vec/progress.h"
#include "word2vec/sgns/recipe.h"

namespace word2vec {

struct TrainOptions {
  std::filesystem::path text;
  std::filesystem::path output;
  std::variant<SgnsOptions, BasicOptions> recipe = {};
  sluice::SessionOptions session = {};
};

absl::Status TrainCommand(const TrainOptions& options, const Console& console);

}  // namespace word2vec
