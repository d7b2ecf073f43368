// The subcommands that take a file of vectors. docs/word2vec.md describes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "word2vec/cli/answers.h"
#include "word2vec/progress.h"
#include "word2vec/vectors/vectors.h"

namespace sluice::word2vec {

struct UseOptions {
  std::filesystem::path vectors;
  std::vector<std::string> arguments = {};  // Words, or for `eval` files.
  std::optional<int64_t> count = {};        // Of the words to show.
  std::optional<int64_t> among = {};
  std::filesystem::path output = {};
  Format format = Format::kByName;
  std::string quantize = {};
  int threads = 0;
  std::filesystem::path queries = "-";  // Has one on each line, if there are no arguments.
  bool takes_all_words = false;
  Style style = Style::kPlain;
};

// These answer queries, and are in ask.cc. One that fails does not keep the others from an answer.
absl::Status NearestCommand(const UseOptions& options, const Console& console);
absl::Status AnalogyCommand(const UseOptions& options, const Console& console);
absl::Status SimilarityCommand(const UseOptions& options, const Console& console);
absl::Status VectorsCommand(const UseOptions& options, const Console& console);
absl::Status SentencesCommand(const UseOptions& options, const Console& console);

absl::Status EvalCommand(const UseOptions& options, const Console& console);
absl::Status ConvertCommand(const UseOptions& options, const Console& console);
absl::Status PlotCommand(const UseOptions& options, const Console& console);

}  // namespace sluice::word2vec
