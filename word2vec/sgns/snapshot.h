// The checkpoints of the fast recipe. They are TensorFlow's, with these tensors.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "sluice/session.h"
#include "word2vec/sgns/model.h"
#include "word2vec/text/corpus.h"
#include "word2vec/text/reading.h"

namespace sluice::word2vec {

// How a job made words of its text.
struct TextSettings {
  Reading reading = {};
  int64_t min_count = 0;
  std::optional<double> phrase_threshold = {};
};

struct Snapshot {
  std::filesystem::path prefix;
  Vocabulary vocabulary;
  Tensor contexts;
  Tensor targets;
  int64_t position = 0;
  SgnsOptions model;  // Only what gives the tables their meaning: their size, the model, the loss.
  std::string job;    // As DescribeJob gives it.
  std::optional<TextSettings> text = {};  // Version 1 lacks them.
};

// All that a job must have in common with the one that it resumes.
std::string DescribeJob(const Corpus& corpus, const SgnsOptions& options);

absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& prefix);
bool SnapshotExists(const std::filesystem::path& prefix);
void RemoveSnapshot(const std::filesystem::path& prefix);

// Adds to a model's graph what saving it and going on from a snapshot need.
class SnapshotNodes {
 public:
  SnapshotNodes(const SgnsModel& model, const Vocabulary& vocabulary, const SgnsOptions& options,
                const std::string& job, const TextSettings& text);

  absl::Status Save(const Session& session, int64_t position, const std::filesystem::path& prefix,
                    const SaveOptions& options) const;
  // Each word of the snapshot, all of which must be in the vocabulary, gets the rows that it had.
  absl::Status Load(const Session& session, const Snapshot& snapshot) const;

 private:
  const SgnsModel& model_;
  const Vocabulary& vocabulary_;
  SgnsOptions options_;
  Output ids_;
  Output rows_;
  Operation set_position_;
  Operation set_contexts_;
  Operation set_targets_;
};

}  // namespace sluice::word2vec
