#include "word2vec/train.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>

#include "sluice/file.h"
#include "word2vec/basic/recipe.h"
#include "word2vec/memory_limit.h"
#include "word2vec/sgns/recipe.h"
#include "word2vec/vectors/classes.h"
#include "word2vec/vectors/space.h"

namespace word2vec {
namespace {

namespace fs = std::filesystem;

// How many words are counted at once: by default, or for each that is to be kept, and at least.
constexpr int64_t kUsualCapacity = 20'000'000;
constexpr int64_t kCapacityPerWord = 8;
constexpr int64_t kLeastCapacity = 100'000;

// Finds out now what would otherwise fail after all the training.
absl::Status CheckOutput(const fs::path& output, const Input& input) {
  if (input.Includes(output)) {
    return sluice::InvalidArgument(
        "%s: it would replace the text, or a part of it. Give it another name.", output.string());
  }
  // The reader of a pipe would take a trial for the whole output.
  if (std::error_code absent; output.empty() || fs::is_fifo(output, absent))
    return absl::OkStatus();
  return sluice::FileWriter::Open(output).status();
}

class Job {
 public:
  Job(const TrainOptions& options, Input input, const examples::Console& console)
      : options_(options),
        words_(options.vocabulary),
        console_(console),
        text_(std::move(input), {words_.normalize, options.session.threads}, console.messages) {}

  absl::StatusOr<WordVectors> operator()(const BasicOptions& recipe) {
    if (num_tasks() > 1) return sluice::InvalidArgument("--recipe basic runs on one rank only");
    SLUICE_ASSIGN_OR_RETURN(const Vocabulary all, Count());
    Vocabulary vocabulary = WithUnknownWord(all, words_.most_words.value_or(kBasicVocabularySize));
    SLUICE_RETURN_IF_ERROR(CheckFitsInMemory(
        3.0 * sizeof(float) * static_cast<double>(vocabulary.size() * recipe.dimensions)));
    SLUICE_ASSIGN_OR_RETURN(const Corpus corpus, Encode(std::move(vocabulary), kUnknownWord));
    if (corpus.size() < 2) return AboutText(sluice::InvalidArgument("it has only one word"));
    return Train(corpus, recipe, options_.session, console_);
  }

  absl::StatusOr<WordVectors> operator()(const SgnsOptions& recipe) {
    SLUICE_ASSIGN_OR_RETURN(Checkpointing checkpointing, PlanCheckpoints());
    SLUICE_ASSIGN_OR_RETURN(Vocabulary vocabulary, ChooseWords(checkpointing));
    SLUICE_RETURN_IF_ERROR(CheckFitsInMemory(BytesNeeded(vocabulary.size(), recipe, num_tasks())));
    SLUICE_ASSIGN_OR_RETURN(const Corpus corpus, Encode(std::move(vocabulary), std::nullopt));
    if (!corpus.has_neighbours()) {
      return AboutText(sluice::InvalidArgument(
          "no line has two words that occur %d times, so there is nothing to learn from. "
          "Put a sentence or a paragraph on each line.",
          words_.min_count));
    }
    SLUICE_ASSIGN_OR_RETURN(WordVectors vectors, Train(corpus, recipe, std::move(checkpointing),
                                                       options_.session, console_));
    SLUICE_ASSIGN_OR_RETURN(const std::string lines,
                            DescribeSomeWords(vectors, /*among=*/2000, options_.session.threads));
    console_.results << lines << std::flush;
    return vectors;
  }

  fs::path checkpoint() const {
    if (!options_.checkpoints.prefix.empty()) return options_.checkpoints.prefix;
    std::error_code absent;
    return (fs::is_other(options_.output, absent) ? options_.output.filename() : options_.output)
               .string() +
           ".checkpoint";
  }

 private:
  int num_tasks() const {
    return options_.session.cluster != nullptr ? options_.session.cluster->size() : 1;
  }

  absl::Status AboutText(const absl::Status& status) const {
    const fs::path& first = options_.texts.front();
    return sluice::WithContext(absl::StrCat(first == "-" ? "standard input" : first.string(),
                                            options_.texts.size() > 1 ? " and the rest" : ""),
                               status);
  }

  absl::StatusOr<Checkpointing> PlanCheckpoints() const {
    const CheckpointOptions& asked = options_.checkpoints;
    Checkpointing plan = {checkpoint(), asked.every_seconds,
                          /*saves_at_the_end=*/!asked.prefix.empty()};
    const bool exists = SnapshotExists(plan.prefix);
    if (exists && !asked.resume && asked.continue_from != plan.prefix) {
      return sluice::FailedPrecondition(
          "%s.index is the checkpoint of an earlier job. Add --resume to go on with that, or "
          "remove the file.",
          plan.prefix.string());
    }
    if (asked.resume && !exists)
      console_.messages << "There is no checkpoint yet, so this starts at the beginning.\n";
    plan.resumes = asked.resume && exists;
    if (plan.resumes || !asked.continue_from.empty()) {
      SLUICE_ASSIGN_OR_RETURN(plan.start,
                              ReadSnapshot(plan.resumes ? plan.prefix : asked.continue_from));
    }
    return plan;
  }

  absl::StatusOr<Vocabulary> Count() {
    const size_t capacity = words_.most_words
                                ? std::max(*words_.most_words * kCapacityPerWord, kLeastCapacity)
                                : kUsualCapacity;
    if (words_.phrase_threshold) {
      SLUICE_ASSIGN_OR_RETURN(
          auto phrases,
          FindPhrases(text_, {words_.min_count, *words_.phrase_threshold, capacity * 2}));
      console_.messages << absl::StrFormat("Found %d phrases\n", phrases.size());
      text_.JoinPhrases(std::move(phrases));
    }
    SLUICE_ASSIGN_OR_RETURN(Vocabulary all, words_.read_from.empty()
                                                ? CountWords(text_, capacity)
                                                : ReadVocabulary(words_.read_from));
    if (all.size() == 0) return AboutText(sluice::InvalidArgument("it has no words"));
    if (!words_.normalize && LooksRaw(all)) {
      console_.messages << "note: many words have capitals or punctuation. --normalize would make "
                           "\"Word,\" and \"word\" one.\n";
    }
    return all;
  }

  absl::StatusOr<Vocabulary> ChooseWords(const Checkpointing& checkpointing) {
    SLUICE_ASSIGN_OR_RETURN(Vocabulary all, Count());
    if (checkpointing.resumes) return checkpointing.start.value().vocabulary;
    const int64_t most_frequent = all.counts.front();
    Vocabulary kept =
        Trimmed(std::move(all), words_.min_count, words_.most_words.value_or(INT32_MAX));
    if (checkpointing.start) return Merged(checkpointing.start->vocabulary, kept);
    if (kept.size() > 0) return kept;
    return AboutText(
        sluice::InvalidArgument("no word occurs %d times; the most frequent has a count of %d. Use "
                                "a longer text, or lower --min-count.",
                                words_.min_count, most_frequent));
  }

  absl::StatusOr<Corpus> Encode(Vocabulary vocabulary, std::optional<int32_t> unknown) {
    if (!words_.write_to.empty())
      SLUICE_RETURN_IF_ERROR(WriteVocabulary(words_.write_to, vocabulary));
    return Corpus::Encode(text_, std::move(vocabulary), unknown);
  }

  const TrainOptions& options_;
  const VocabularyOptions& words_;
  const examples::Console& console_;
  Text text_;
};

absl::Status WriteResult(const WordVectors& vectors, const TrainOptions& options) {
  // No loss has seen the last updates.
  if (!std::ranges::all_of(vectors.values.values<float>(),
                           [](float x) { return std::isfinite(x); })) {
    return sluice::FailedPrecondition(
        "training diverged: some vectors are not finite. Give a lower --learning-rate.");
  }
  if (options.classes == 0)
    return WriteVectors(options.output, vectors, options.format, options.quantize);
  SLUICE_ASSIGN_OR_RETURN(const std::string lines,
                          ListClasses(vectors, options.classes, options.session.threads));
  return sluice::WriteFile(options.output, lines);
}

absl::Status TrainAndWrite(const TrainOptions& options, const examples::Console& console) {
  SLUICE_ASSIGN_OR_RETURN(Input input, Input::Open(options.texts));
  const fs::path& prefix = options.checkpoints.prefix;
  for (const fs::path& output : {options.output, options.vocabulary.write_to,
                                 fs::path(prefix.empty() ? "" : prefix.string() + ".index")}) {
    SLUICE_RETURN_IF_ERROR(CheckOutput(output, input));
  }
  Job job(options, std::move(input), console);
  SLUICE_ASSIGN_OR_RETURN(const WordVectors vectors, std::visit(job, options.recipe));
  if (options.session.cluster != nullptr && options.session.cluster->rank() > 0)
    return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(WriteResult(vectors, options));
  if (prefix.empty() && std::holds_alternative<SgnsOptions>(options.recipe))
    RemoveSnapshot(job.checkpoint());
  console.messages << absl::StrFormat("Wrote %s: %d words, %d dimensions\n",
                                      options.output.string(), vectors.size(),
                                      vectors.dimensions());
  return absl::OkStatus();
}

}  // namespace

absl::Status TrainCommand(const TrainOptions& options, const examples::Console& console) {
  SLUICE_ASSIGN_OR_RETURN(const sluice::Cluster cluster, sluice::Cluster::Join());
  if (cluster.size() == 1) return TrainAndWrite(options, console);
  if (std::ranges::count(options.texts, "-") > 0) {
    return sluice::InvalidArgument("every rank reads the text, so it cannot be standard input");
  }
  TrainOptions replica = options;
  replica.session.cluster = &cluster;
  replica.session.replicate = true;
  if (cluster.rank() == 0) return TrainAndWrite(replica, console);
  // The first rank speaks and writes for all.
  replica.vocabulary.write_to.clear();
  std::ostream nowhere(nullptr);
  return TrainAndWrite(replica, {nowhere, nowhere});
}

}  // namespace word2vec
