// The checkpoints of the fast recipe. They are TensorFlow's, with these tensors.
#pragma once

#include <filesystem>
#include <string>

#include "sluice/session.h"
#include "word2vec/sgns/model.h"
#include "word2vec/text/vocabulary.h"

namespace word2vec {

struct Snapshot {
  Vocabulary vocabulary;
  sluice::Tensor contexts;
  sluice::Tensor targets;
  int64_t position = 0;
  int64_t dimensions = 0;
  bool uses_tree = false;
  std::string job;  // Its settings and its text, in words.
};

absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& prefix);
bool SnapshotExists(const std::filesystem::path& prefix);
void RemoveSnapshot(const std::filesystem::path& prefix);

// Adds to a model's graph what saving it and going on from a snapshot need.
class SnapshotNodes {
 public:
  SnapshotNodes(const SgnsModel& model, const Vocabulary& vocabulary, const SgnsOptions& options,
                const std::string& job);

  absl::Status Save(const sluice::Session& session, int64_t position,
                    const std::filesystem::path& prefix) const;
  // Each word of the snapshot, all of which must be in the vocabulary, gets the rows that it had.
  absl::Status Load(const sluice::Session& session, const Snapshot& snapshot) const;

 private:
  const SgnsModel& model_;
  const Vocabulary& vocabulary_;
  SgnsOptions options_;
  sluice::Output ids_;
  sluice::Output rows_;
  sluice::Operation set_position_;
  sluice::Operation set_contexts_;
  sluice::Operation set_targets_;
};

}  // namespace word2vec
