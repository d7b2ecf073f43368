// Training at full speed: skip-gram or CBOW, with checkpoints.
#pragma once

#include <filesystem>
#include <optional>

#include <absl/status/statusor.h>

#include "common/progress.h"
#include "sluice/session.h"
#include "word2vec/sgns/model.h"
#include "word2vec/sgns/snapshot.h"
#include "word2vec/text/corpus.h"
#include "word2vec/vectors/vectors.h"

namespace word2vec {

struct Checkpointing {
  std::filesystem::path prefix;
  double every_seconds;
  bool saves_at_the_end;
  std::optional<Snapshot> start = {};
  bool resumes = false;  // Whether `start` is of this very job, or only has vectors to go on from.
};

// After SIGINT or SIGTERM it saves, and fails as cancelled.
absl::StatusOr<WordVectors> Train(const Corpus& corpus, const SgnsOptions& options,
                                  Checkpointing checkpointing,
                                  const sluice::SessionOptions& session_options,
                                  const examples::Console& console);

}  // namespace word2vec
