// The kernel that trains word vectors by negative sampling, without locks.
//
// TensorFlow draws negatives for each pair, and spends its time waiting for their rows. Here a few
// neighbouring input words share theirs, weighted so that the expected step is the same.
#include <array>
#include <atomic>
#include <cmath>

#include "core/state/archive.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/loops/word_block.h"
#include "kernels/random/philox.h"
#include "kernels/words/alias_table.h"
#include "kernels/words/registration.h"

namespace sluice::internal {
namespace {

// The batch is cut into pieces of so many pairs, which threads train on at the same time.
constexpr int64_t kPairsPerPiece = 256;

struct WordTables {
  float* inputs;
  float* targets;
  int64_t row_size;
  float rate;
};

// Gathers pairs into blocks, and trains on each while the rows of the next are on their way.
class BlockTrainer {
 public:
  BlockTrainer(WordLoop loop, const WordTables& tables, const AliasTable& noise, int64_t negatives,
               const PhiloxStream& stream)
      : loop_(loop), tables_(tables), noise_(noise), negatives_(negatives), stream_(stream) {
    for (WordBlock& block : blocks_) {
      block.size = tables.row_size;
      block.rate = tables.rate;
      block.num_targets = 0;
    }
  }

  void Train(absl::Span<const int32_t> inputs, absl::Span<const int32_t> labels) {
    while (!inputs.empty()) {
      const size_t taken = ChooseInputs(inputs);
      for (size_t pair = 0, input = 0; pair < taken; ++pair) {
        input += pair > 0 && inputs[pair] != inputs[pair - 1] ? 1 : 0;
        const int target = PlaceOf(labels[pair]);
        ++filling().seen[target][input];
        ++filling().weight[target][input];
      }
      AddNegatives();
      Submit();
      inputs.remove_prefix(taken);
      labels.remove_prefix(taken);
    }
    Submit();
  }

 private:
  static constexpr int kInputs = WordBlock::kInputs;
  static constexpr int kSlots = WordBlock::kPaddedInputs;

  WordBlock& filling() { return blocks_[filling_]; }

  // Takes the runs of equal words at the front, and returns how many pairs those are.
  size_t ChooseInputs(absl::Span<const int32_t> inputs) {
    inputs = inputs.first(std::min<size_t>(inputs.size(), WordBlock::kMostTargets));
    pairs_of_.fill(0);
    rows_.fill(tables_.inputs + (inputs.front() * tables_.row_size));
    size_t taken = 0;
    for (num_inputs_ = 0; num_inputs_ < kInputs && taken < inputs.size(); ++num_inputs_) {
      const size_t first = taken;
      while (taken < inputs.size() && inputs[taken] == inputs[first]) ++taken;
      rows_[num_inputs_] = tables_.inputs + (inputs[first] * tables_.row_size);
      pairs_of_[num_inputs_] = static_cast<float>(taken - first);
    }
    num_pairs_ = static_cast<int64_t>(taken);
    return taken;
  }

  // Each input meets about as many negatives as in TensorFlow: with half as many, analogies lose a
  // point. A pair has no use for a negative that is its own label.
  void AddNegatives() {
    const int64_t count = DivideRoundingUp(negatives_ * num_pairs_, num_inputs_);
    const float share = count > 0 ? static_cast<float>(negatives_) / static_cast<float>(count) : 0;
    for (int64_t i = 0; i < count; ++i) {
      if (filling().num_targets == WordBlock::kMostTargets) Submit();
      const int target = PlaceOf(noise_.Draw(stream_.Next64()));
      WordBlock& block = filling();
      for (int input = 0; input < kSlots; ++input) {
        block.weight[target][input] += (pairs_of_[input] - block.seen[target][input]) * share;
      }
    }
  }

  // Words that clash in the table of places get two, which only costs time.
  int PlaceOf(int32_t word) {
    WordBlock& block = filling();
    float* const row = tables_.targets + (word * tables_.row_size);
    uint8_t& place = places_[static_cast<uint32_t>(word) % places_.size()];
    if (place < block.num_targets && block.targets[place] == row) return place;
    place = static_cast<uint8_t>(block.num_targets++);
    block.targets[place] = row;
    std::ranges::fill(block.seen[place], 0);
    std::ranges::fill(block.weight[place], 0);
    return place;
  }

  // Trains on the block before this one.
  void Submit() {
    WordBlock& filled = filling();
    std::ranges::copy(rows_, filled.inputs);
    filling_ = 1 - filling_;
    WordBlock& earlier = filling();
    earlier.next = filled.num_targets > 0 ? &filled : &earlier;
    if (earlier.num_targets > 0) loop_.train(earlier);
    earlier.num_targets = 0;
  }

  const WordLoop loop_;
  const WordTables tables_;
  const AliasTable& noise_;
  const int64_t negatives_;  // For each pair.
  PhiloxStream stream_;

  std::array<WordBlock, 2> blocks_;
  int filling_ = 0;
  std::array<uint8_t, 512> places_ = {};
  std::array<float*, kInputs> rows_ = {};
  std::array<float, kSlots> pairs_of_ = {};  // For each input.
  int64_t num_inputs_ = 0;
  int64_t num_pairs_ = 0;
};

class NegTrainKernel final : public Kernel, public Resumable {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    constexpr int64_t kMostNegatives = 1 << 12;
    const auto counts = setup.attrs.get<std::vector<int64_t>>("vocab_count");
    const auto negatives = setup.attrs.get<int64_t>("num_negative_samples");
    if (counts.empty() || std::ranges::min(counts) < 0 || std::ranges::max(counts) == 0) {
      return InvalidArgument("vocab_count must have a count above zero, and none below");
    }
    if (negatives > kMostNegatives) {
      return InvalidArgument("num_negative_samples is %d, and the most is %d", negatives,
                             kMostNegatives);
    }
    std::vector<double> weights(counts.size());
    std::ranges::transform(counts, weights.begin(), [](int64_t count) {
      return std::pow(static_cast<double>(count), 0.75);
    });
    return std::make_unique<NegTrainKernel>(AliasTable(std::move(weights)), negatives);
  }

  NegTrainKernel(AliasTable noise, int64_t negatives)
      : noise_(std::move(noise)), negatives_(negatives) {}

  absl::Status Compute(KernelContext& c) const override {
    // They are copies, since a reference variable could change after it has been checked.
    SLUICE_ASSIGN_OR_RETURN(const std::vector<int32_t> inputs, WordsOf(c, 2));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<int32_t> labels, WordsOf(c, 3));
    const int64_t pieces = DivideRoundingUp(std::ssize(inputs), kPairsPerPiece);
    const uint64_t first_piece = pieces_so_far_.fetch_add(pieces);
    const auto train = [&](absl::Span<const VariableView> variables) {
      const WordTables tables = {variables[0].values<float>().data(),
                                 variables[1].values<float>().data(), variables[0].shape.dim(1),
                                 c.input(4).scalar<float>()};
      c.ParallelFor(pieces, kCostOfPiece, [&](int64_t begin, int64_t end) {
        for (int64_t piece = begin; piece < end; ++piece) {
          const size_t first = inputs.size() * piece / pieces;
          const size_t count = (inputs.size() * (piece + 1) / pieces) - first;
          BlockTrainer(loop_, tables, noise_, negatives_, PhiloxStream(first_piece + piece, 0))
              .Train(absl::MakeSpan(inputs).subspan(first, count),
                     absl::MakeSpan(labels).subspan(first, count));
        }
      });
      return absl::OkStatus();
    };
    return c.UpdateVariables({.num_variables = 2, .use_locking = false}, train);
  }

  void Keep(Archive& archive) const override {
    const int64_t pieces = archive.Number(static_cast<int64_t>(pieces_so_far_));
    if (archive.is_loading()) pieces_so_far_ = pieces;
  }

 private:
  static constexpr int64_t kCostOfPiece = 1 << 20;  // Each is worth a thread.

  absl::StatusOr<std::vector<int32_t>> WordsOf(const KernelContext& c, int index) const {
    const absl::Span<const int32_t> given = c.input(index).values<int32_t>();
    std::vector words(given.begin(), given.end());
    for (const int32_t word : words) {
      if (word >= 0 && word < noise_.size()) continue;
      return InvalidArgument("%s has word %d, but there are %d", InputName(c, index), word,
                             noise_.size());
    }
    return words;
  }

  const WordLoop loop_ = FindLoop<WordLoop>("NegTrain", DType::kFloat);
  const AliasTable noise_;
  const int64_t negatives_;
  mutable std::atomic<uint64_t> pieces_so_far_ = 0;  // Each is the key of a random stream.
};

}  // namespace

void RegisterNegTrainKernels(KernelRegistry& kernels) {
  kernels.Add<NegTrainKernel>("NegTrain");
  kernels.Add<NegTrainKernel>("NegTrainWord2vec");
}

}  // namespace sluice::internal
