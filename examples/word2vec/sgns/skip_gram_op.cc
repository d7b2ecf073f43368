#include "word2vec/sgns/skip_gram_op.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <mutex>

#include "sluice/kernel.h"
#include "sluice/op.h"
#include "word2vec/corpus.h"
#include "word2vec/sgns/train_tiles.h"

namespace word2vec {
namespace {

using sluice::InvalidArgument;

constexpr const char* kOpName = "TrainSkipGram";

// Positions in the op's signature.
enum Input : uint8_t { kContexts, kTargets, kText, kLearningRates };

absl::Status SkipGramShape(sluice::ShapeContext& c) {
  const auto counts = c.attr<std::vector<int64_t>>("counts");
  if (counts.empty() || std::ranges::min(counts) < 1) {
    return InvalidArgument("counts must list at least one word, and each at least once");
  }
  const sluice::Dim row_size = c.input(kContexts).dim(1);
  const sluice::PartialShape table = {std::ssize(counts), row_size};
  if (!Merge(c.input(kContexts), table) || !Merge(c.input(kTargets), table) ||
      (row_size != sluice::kUnknownDim && row_size % kFloatsPerLine != 0)) {
    return InvalidArgument(
        "contexts and targets are %s and %s, but must be alike, with %d rows of a multiple of %d",
        c.input(kContexts), c.input(kTargets), counts.size(), kFloatsPerLine);
  }
  SLUICE_RETURN_IF_ERROR(c.input(kText, sluice::Rank::Exactly(1)));
  if (!Merge(c.input(kLearningRates), {2})) {
    return InvalidArgument("learning_rates is %s, but must be [2]", c.input(kLearningRates));
  }
  return c.set_output(0, {});
}

class SkipGramKernel final : public sluice::Kernel {
 public:
  explicit SkipGramKernel(const sluice::Attrs& attrs)
      : sampler_(attrs.get<std::vector<int64_t>>("counts"),
                 {.window = attrs.get<int64_t>("window"),
                  .negatives = attrs.get<int64_t>("negatives"),
                  .subsample = attrs.get<float>("subsample")}),
        next_seed_(std::rotl<uint64_t>(attrs.get<int64_t>("seed"), 32)) {}

  absl::Status Compute(sluice::KernelContext& c) const override {
    return c.UpdateVariables({.num_variables = 2, .use_locking = false}, [&](auto variables) {
      return Train(c, variables[kContexts], variables[kTargets]);
    });
  }

 private:
  // A piece has one thread, one seed and one learning rate, and no window reaches out of it.
  static constexpr int64_t kPieceLength = 1024;

  absl::Status Train(sluice::KernelContext& c, const sluice::VariableView& contexts,
                     const sluice::VariableView& targets) const {
    const absl::Span<const int32_t> text = c.input(kText).values<int32_t>();
    const absl::Span<const float> rates = c.input(kLearningRates).values<float>();
    const sluice::Dim num_words = contexts.shape.dim(0);
    for (const int32_t id : text) {
      if (id < kLineEnd || id >= num_words) {
        return InvalidArgument("text holds the id %d, but there are %d words", id, num_words);
      }
    }
    const Tables tables = {.contexts = contexts.values<float>().data(),
                           .targets = targets.values<float>().data(),
                           .row_size = contexts.shape.dim(1)};

    std::vector<LossSum> losses((text.size() + kPieceLength - 1) / kPieceLength);
    const uint64_t first_seed = next_seed_.fetch_add(losses.size());
    const auto train_piece = [&](int64_t piece) {
      const int64_t start = piece * kPieceLength;
      const auto tiles = sampler_.Sample(text.subspan(start, kPieceLength), first_seed + piece);
      if (tiles.empty()) return;
      losses[piece] = LossOf(tables, tiles[tiles.size() / 2]);
      const float position = static_cast<float>(start) / static_cast<float>(text.size());
      TrainTiles(tables, tiles, std::lerp(rates[0], rates[1], position));
    };
    c.ParallelFor(std::ssize(losses), kPieceLength * tables.row_size, [&](int64_t i, int64_t end) {
      for (; i < end; ++i) train_piece(i);
    });
    c.SetOutput(0, sluice::Tensor::Scalar(MeanOf(losses)));
    return absl::OkStatus();
  }

  static float MeanOf(absl::Span<const LossSum> sums) {
    LossSum all;
    for (const LossSum& sum : sums) {
      all.loss += sum.loss;
      all.terms += sum.terms;
    }
    return all.terms == 0 ? 0 : static_cast<float>(all.loss / static_cast<double>(all.terms));
  }

  TileSampler sampler_;
  mutable std::atomic<uint64_t> next_seed_;
};

void RegisterSkipGram() {
  sluice::GlobalOps().Add({
      .name = kOpName,
      .summary = "Trains word vectors on a text by skip-gram with negative sampling.",
      .inputs = {"contexts: Ref(float)", "targets: Ref(float)", "text: int32",
                 "learning_rates: float"},
      .outputs = {"loss: float"},
      .attrs = {"counts: list(int)", "window: int >= 1", "negatives: int >= 1", "subsample: float",
                "seed: int"},
      .shape = SkipGramShape,
      .is_stateful = true,
  });
  sluice::GlobalKernels().Add<SkipGramKernel>(kOpName);
  LimitInstructions(sluice::ActiveInstructionSet());
}

}  // namespace

sluice::Output TrainSkipGram(const SkipGramArguments& arguments) {
  static std::once_flag registered;
  std::call_once(registered, RegisterSkipGram);
  return sluice::AddOp(
             kOpName,
             {arguments.contexts, arguments.targets, arguments.text, arguments.learning_rates},
             {{"counts", arguments.counts},
              {"window", arguments.sampling.window},
              {"negatives", arguments.sampling.negatives},
              {"subsample", arguments.sampling.subsample},
              {"seed", arguments.seed}})
      .output();
}

}  // namespace word2vec
