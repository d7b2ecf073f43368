#include "word2vec/text/vocabulary.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "sluice/file.h"
#include "sluice/status.h"
#include "word2vec/text/lines.h"
#include "word2vec/text/words.h"

namespace word2vec {
namespace {

class Counter {
 public:
  void Add(absl::string_view word, int64_t count = 1) {
    const auto [entry, is_new] = entries_.try_emplace(word, Entry{0, seen_});
    entry->second.count += count;
    seen_ += is_new ? 1 : 0;
  }

  // `later` has counted what follows in the text.
  void Add(const Counter& later) {
    for (const auto& [word, entry] : later.entries_) {
      entries_.try_emplace(word, Entry{0, seen_ + entry.order}).first->second.count += entry.count;
    }
    seen_ += later.seen_;
  }

  void ShrinkTo(size_t capacity) {
    if (entries_.size() <= capacity) return;
    // To half, or it would have to be done again at once.
    for (int64_t least = 2; entries_.size() > capacity / 2; least += 1 + (least / 4)) {
      absl::erase_if(entries_, [&](const auto& entry) { return entry.second.count < least; });
    }
  }

  Vocabulary Sorted() const {
    std::vector<const std::pair<const std::string, Entry>*> order;
    order.reserve(entries_.size());
    for (const auto& entry : entries_) order.push_back(&entry);
    std::ranges::sort(order, {}, [](const auto* entry) {
      return std::pair(-entry->second.count, entry->second.order);
    });
    Vocabulary vocabulary;
    vocabulary.words.reserve(order.size());
    for (const auto* entry : order) {
      vocabulary.words.push_back(entry->first);
      vocabulary.counts.push_back(entry->second.count);
    }
    return vocabulary;
  }

 private:
  struct Entry {
    int64_t count;
    int64_t order;
  };

  absl::flat_hash_map<std::string, Entry> entries_;
  int64_t seen_ = 0;
};

absl::StatusOr<Vocabulary> Count(Text& text, size_t capacity,
                                 void (*count_stretch)(absl::string_view, Counter&)) {
  Counter all;
  SLUICE_RETURN_IF_ERROR(text.Pass([&](absl::string_view stretch) -> Text::Conclusion {
    Counter own;
    count_stretch(stretch, own);
    return [&, own = std::move(own)] {
      all.Add(own);
      all.ShrinkTo(capacity);
      return absl::OkStatus();
    };
  }));
  return all.Sorted();
}

void CountPairs(absl::string_view stretch, Counter& counter) {
  absl::string_view previous;
  const auto add = [&](absl::string_view word) {
    if (!previous.empty()) counter.Add(absl::StrCat(previous, " ", word));
    previous = word;
  };
  Tokenize(stretch, add, [&] { previous = ""; });
}

}  // namespace

absl::StatusOr<Vocabulary> CountWords(Text& text, size_t capacity) {
  return Count(text, capacity, [](absl::string_view stretch, Counter& counter) {
    Tokenize(stretch, [&](absl::string_view word) { counter.Add(word); }, [] {});
  });
}

absl::StatusOr<absl::flat_hash_set<std::string>> FindPhrases(Text& text,
                                                             const PhraseOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const Vocabulary words, CountWords(text, options.capacity));
  SLUICE_ASSIGN_OR_RETURN(const Vocabulary pairs, Count(text, options.capacity, CountPairs));
  absl::flat_hash_map<absl::string_view, double> count_of;
  for (int32_t id = 0; id < words.size(); ++id)
    count_of[words.words[id]] = static_cast<double>(words.counts[id]);
  const double total = std::reduce(words.counts.begin(), words.counts.end(), 0.0);
  absl::flat_hash_set<std::string> phrases;
  for (int32_t id = 0; id < pairs.size() && pairs.counts[id] > options.min_count; ++id) {
    const absl::string_view pair = pairs.words[id];
    const size_t space = pair.find(' ');
    const double by_chance =
        count_of[pair.substr(0, space)] * count_of[pair.substr(space + 1)] / total;
    if (by_chance > 0 &&
        static_cast<double>(pairs.counts[id] - options.min_count) > options.threshold * by_chance) {
      phrases.emplace(pair);
    }
  }
  return phrases;
}

Vocabulary Trimmed(Vocabulary vocabulary, int64_t min_count, int64_t most) {
  const int64_t size = std::min<int64_t>(
      most, std::ranges::count_if(vocabulary.counts, [&](int64_t n) { return n >= min_count; }));
  return {{std::move_iterator(vocabulary.words.begin()),
           std::move_iterator(vocabulary.words.begin() + size)},
          {vocabulary.counts.begin(), vocabulary.counts.begin() + size}};
}

Vocabulary Merged(const Vocabulary& a, const Vocabulary& b) {
  Counter both;
  for (const Vocabulary* part : {&a, &b}) {
    for (int32_t id = 0; id < part->size(); ++id) both.Add(part->words[id], part->counts[id]);
  }
  return both.Sorted();
}

bool LooksRaw(const Vocabulary& vocabulary) {
  int64_t raw = 0;
  int64_t all = 0;
  for (int32_t id = 0; id < vocabulary.size(); ++id) {
    const std::string& word = vocabulary.words[id];
    const bool has_mark = word.size() > 1 && absl::ascii_ispunct(word.back());
    raw += has_mark || LowerCase(word) != word ? vocabulary.counts[id] : 0;
    all += vocabulary.counts[id];
  }
  return raw > all / 10;
}

absl::StatusOr<Vocabulary> ReadVocabulary(const std::filesystem::path& path) {
  Counter counter;
  SLUICE_RETURN_IF_ERROR(ForEachLineOf(path, [&](const Fields& fields) {
    int64_t count = 0;
    if (fields.size() != 2 || !absl::SimpleAtoi(fields[1], &count) || count < 1 ||
        count > int64_t{1} << 48) {
      return sluice::InvalidArgument("it is not a word and its count");
    }
    counter.Add(fields[0], count);
    return absl::OkStatus();
  }));
  Vocabulary vocabulary = counter.Sorted();
  if (vocabulary.size() == 0) return sluice::InvalidArgument("%s: it has no words", path.string());
  return vocabulary;
}

absl::Status WriteVocabulary(const std::filesystem::path& path, const Vocabulary& vocabulary) {
  std::string text;
  for (int32_t id = 0; id < vocabulary.size(); ++id)
    absl::StrAppend(&text, vocabulary.words[id], " ", vocabulary.counts[id], "\n");
  return sluice::WriteFile(path, text);
}

}  // namespace word2vec
