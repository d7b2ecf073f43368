// The kernel that makes word2vec's pairs of a word and a neighbour from a text file. It draws
// TensorFlow's random numbers, and so gives its pairs.
#include <array>
#include <cmath>
#include <mutex>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "core/state/variable_store.h"
#include "kernels/data/files.h"
#include "kernels/data/seeds.h"
#include "kernels/kernel_kit.h"
#include "kernels/words/registration.h"
#include "sluice/file.h"

namespace sluice::internal {
namespace {

// Word 0 stands for all rare ones. The others go by falling count, and then by first occurrence.
struct NumberedText {
  Tensor words;
  Tensor counts;
  std::vector<int32_t> numbers;
};

absl::StatusOr<NumberedText> NumberWords(absl::string_view text, int64_t least_count) {
  absl::flat_hash_map<absl::string_view, int32_t> first_numbers;
  std::vector<absl::string_view> words;
  std::vector<int32_t> counts;
  std::vector<int32_t> numbers;
  const auto is_space = [](char c) { return absl::ascii_isspace(static_cast<unsigned char>(c)); };
  for (const char* end = text.data();;) {
    const char* const start = std::find_if_not(end, text.end(), is_space);
    if (start == text.end()) break;
    end = std::find_if(start, text.end(), is_space);
    if (numbers.size() == INT32_MAX) return Unimplemented("it has more than %d words", INT32_MAX);
    const auto [entry, is_new] =
        first_numbers.try_emplace(absl::string_view(start, end - start), words.size());
    if (is_new) {
      words.push_back(entry->first);
      counts.push_back(0);
    }
    ++counts[numbers.emplace_back(entry->second)];
  }

  std::vector<int32_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int32_t word) { return counts[word] < least_count; });
  std::ranges::stable_sort(order, std::greater(), [&](int32_t word) { return counts[word]; });
  std::vector<std::string> kept = {"UNK"};
  std::vector<int32_t> kept_counts = {static_cast<int32_t>(numbers.size())};
  std::vector<int32_t> final_numbers(words.size());
  for (const int32_t word : order) {
    final_numbers[word] = static_cast<int32_t>(kept.size());
    kept.emplace_back(words[word]);
    kept_counts.push_back(counts[word]);
    kept_counts.front() -= counts[word];
  }
  for (int32_t& number : numbers) number = final_numbers[number];
  return NumberedText{Tensor::Vector<std::string>(kept), Tensor::Vector<int32_t>(kept_counts),
                      std::move(numbers)};
}

// Goes round and round a text. Its sizes are TensorFlow's, which show in the pairs and the counts.
class PairMaker {
 public:
  PairMaker(const NumberedText& text, Replica shard, int64_t window, float subsample)
      : window_(static_cast<uint32_t>(window)) {
    const auto start_of = [&](int index) { return text.numbers.size() * index / shard.count; };
    text_ = absl::MakeSpan(text.numbers.data() + start_of(shard.index),
                           text.numbers.data() + start_of(shard.index + 1));
    if (!(subsample > 0)) return;
    const float threshold = subsample * static_cast<float>(text.numbers.size());
    for (const int32_t count : text.counts.values<int32_t>()) {
      const auto size = static_cast<float>(count);
      chances_.push_back((std::sqrt(size / threshold) + 1) * threshold / size);
    }
  }

  int64_t words_per_epoch() const { return std::ssize(text_); }
  int32_t epoch() const { return epoch_; }
  int64_t words_used() const { return words_used_; }

  void Take(int32_t* centres, int32_t* neighbours, int64_t count) {
    while (true) {
      if (next_pair_ >= kPairsAhead) MakePairs();
      const int64_t some = std::min<int64_t>(count, kPairsAhead - next_pair_);
      if (some == 0) return;
      centres = std::copy_n(centres_.begin() + next_pair_, some, centres);
      neighbours = std::copy_n(neighbours_.begin() + next_pair_, some, neighbours);
      next_pair_ += some;
      count -= some;
    }
  }

  void Keep(Archive& archive) {
    archive(random_, next_word_, epoch_, words_used_, centre_, neighbour_, last_neighbour_,
            next_pair_);
    for (int32_t& word : sentence_) archive(word);
    for (size_t i = 0; i < kPairsAhead; ++i) archive(centres_[i], neighbours_[i]);
    archive.Require(centre_ < kSentence && last_neighbour_ < kSentence);
    centre_ %= kSentence;
    last_neighbour_ %= kSentence;
  }

 private:
  static constexpr uint32_t kSentence = 1000;
  static constexpr uint32_t kPairsAhead = 3000;

  void MakePairs() {
    for (uint32_t made = 0; made < kPairsAhead;) {
      if (neighbour_ > last_neighbour_) TakeCentre();
      const int32_t centre = sentence_[centre_];
      for (; neighbour_ <= last_neighbour_ && made < kPairsAhead; ++neighbour_) {
        centres_[made] = centre;
        neighbours_[made] = sentence_[neighbour_];
        made += neighbour_ != centre_ ? 1 : 0;
      }
    }
    next_pair_ = 0;
  }

  void TakeCentre() {
    if (centre_ == kSentence - 1) ReadSentence();
    centre_ = (centre_ + 1) % kSentence;
    ++words_used_;
    const uint32_t reach = 1 + (random_.Next() % window_);
    neighbour_ = centre_ - std::min(centre_, reach);
    last_neighbour_ = std::min(centre_ + reach, kSentence - 1);
  }

  // A frequent word is left out by chance: equation 5 of Mikolov and others, 2013.
  void ReadSentence() {
    constexpr uint32_t kFractions = 1 << 23;
    for (uint32_t length = 0; length < kSentence;) {
      if (next_word_ >= text_.size()) {
        RunLimits::ThrowIfStopped();
        next_word_ = 0;
        ++epoch_;
      }
      const int32_t word = sentence_[length] = text_[next_word_++];
      const bool is_left_out =
          !chances_.empty() &&
          static_cast<float>(random_.Next() % kFractions) / kFractions > chances_[word];
      length += is_left_out ? 0 : 1;
    }
  }

  absl::Span<const int32_t> text_;
  const uint32_t window_;
  std::vector<float> chances_;  // For each word, that it is kept. Empty if all are.

  SeededWords random_{0, 0};
  size_t next_word_ = 0;
  int32_t epoch_ = 0;
  int64_t words_used_ = 0;
  std::array<int32_t, kSentence> sentence_ = {};
  // At first, as if a sentence had just ended.
  uint32_t centre_ = kSentence - 1;
  uint32_t neighbour_ = kSentence;
  uint32_t last_neighbour_ = kSentence - 1;
  std::array<int32_t, kPairsAhead> centres_ = {};
  std::array<int32_t, kPairsAhead> neighbours_ = {};
  uint32_t next_pair_ = kPairsAhead;
};

class SkipgramKernel final : public Kernel, public Resumable {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    constexpr int64_t kLeastWindows = 10;
    const auto path = setup.attrs.get<std::string>("filename");
    const auto window = setup.attrs.get<int64_t>("window_size");
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadWholeFile(setup.variables.files(), path));
    SLUICE_ASSIGN_OR_RETURN(const std::string decoded,
                            WithContext(path, DecodeText(std::move(bytes))));
    SLUICE_ASSIGN_OR_RETURN(
        NumberedText text,
        WithContext(path, NumberWords(decoded, setup.attrs.get<int64_t>("min_count"))));
    const Replica shard = setup.variables.services()->shard();
    if (std::ssize(text.numbers) / shard.count / kLeastWindows < window) {
      return InvalidArgument("%s: it has %d words, which are too few for a window of %d", path,
                             text.numbers.size(), window);
    }
    return std::make_unique<SkipgramKernel>(std::move(text), shard, window,
                                            setup.attrs.get<float>("subsample"));
  }

  SkipgramKernel(NumberedText text, Replica shard, int64_t window, float subsample)
      : text_(std::move(text)), pairs_(text_, shard, window, subsample) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const centres, c.AllocateOutput(5));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const neighbours, c.AllocateOutput(6));
    c.SetOutput(0, text_.words);
    c.SetOutput(1, text_.counts);
    const std::scoped_lock lock(mutex_);
    c.SetOutput(2, Tensor::Scalar(pairs_.words_per_epoch()));
    pairs_.Take(MutableElements<int32_t>(*centres), MutableElements<int32_t>(*neighbours),
                centres->size());
    c.SetOutput(3, Tensor::Scalar(pairs_.epoch()));
    return SetOutput(c, 4, Tensor::Scalar(pairs_.words_used()));
  }

  void Keep(Archive& archive) const override {
    const std::scoped_lock lock(mutex_);
    archive(pairs_);
  }

 private:
  const NumberedText text_;
  mutable std::mutex mutex_;
  mutable PairMaker pairs_;
};

}  // namespace

void RegisterSkipgramKernels(KernelRegistry& kernels) {
  kernels.Add<SkipgramKernel>("Skipgram");
  kernels.Add<SkipgramKernel>("SkipgramWord2vec");
}

}  // namespace sluice::internal
