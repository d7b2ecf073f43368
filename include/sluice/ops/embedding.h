// Embedding tables, and losses that train over very many classes by sampling a few.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sluice/graph_builder.h"

namespace sluice {

// How the rows of a table are dealt to n shards.
enum class Sharding : uint8_t {
  kMod,  // Row i is in shard i % n.
  kDiv,  // Each shard has consecutive rows. The first ones have a row more if they do not divide.
};

// A tensor or a variable, whole or in shards.
struct Table {
  Table(Output whole) : shards({std::move(whole)}) {}  // NOLINT(*-explicit-constructor)
  Table(std::vector<Output> parts, Sharding how) : shards(std::move(parts)), sharding(how) {}

  std::vector<Output> shards;
  Sharding sharding = Sharding::kMod;
};

// The rows of `table` for `ids` of any shape. Each shard is read on its own device.
Output EmbeddingLookup(const Table& table, const Output& ids);

// Classes drawn for one batch, and how often each class was expected among them.
struct Candidates {
  Output sampled;                 // int64 [num_sampled]
  Output true_expected_count;     // float32 [batch, num_true]
  Output sampled_expected_count;  // float32 [num_sampled]
};

struct SamplerOptions {
  int64_t num_sampled = 0;
  int64_t num_classes = 0;
  bool unique = true;  // Whether to draw without replacement.
  int64_t seed = 0;
};

// `true_classes` is [batch, num_true], and num_true must be known.
// Zipf's law, for classes that are sorted by falling frequency.
Candidates LogUniformCandidateSampler(const Output& true_classes, const SamplerOptions& options);
Candidates UniformCandidateSampler(const Output& true_classes, const SamplerOptions& options);
// In proportion to each class's count to the power `distortion`.
Candidates UnigramCandidateSampler(const Output& true_classes, std::vector<float> counts,
                                   float distortion, const SamplerOptions& options);

struct SampledLossArguments {
  Table weights;  // [num_classes, dim]
  Table biases;   // [num_classes]
  Output labels;  // [batch, num_true]
  Output inputs;  // [batch, dim]
  // Without `candidates`, a log-uniform sampler draws them.
  SamplerOptions sampler = {};
  std::optional<Candidates> candidates = {};
  // Whether to leave out, for each example, a sampled class that is one of its labels. As in
  // TensorFlow, the default is false for NceLoss and true for SampledSoftmaxLoss.
  std::optional<bool> remove_accidental_hits = {};
};

// Each gives a loss for each example.
Output NceLoss(const SampledLossArguments& arguments);
Output SampledSoftmaxLoss(const SampledLossArguments& arguments);

}  // namespace sluice
