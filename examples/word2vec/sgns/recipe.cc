#include "word2vec/sgns/recipe.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ostream>
#include <utility>

#include "word2vec/interruption.h"
#include "word2vec/recipe.h"

namespace word2vec {
namespace {

using Clock = std::chrono::steady_clock;
using sluice::Tensor;

// Long enough to keep many threads busy, and short enough for the progress bar to move.
constexpr int64_t kWordsPerRun = int64_t{1} << 19;
// How far each task of a cluster goes before they merge their changes.
constexpr int64_t kWordsPerRound = int64_t{1} << 17;
// A run that is learning stays far below.
constexpr float kDivergedLoss = 100;

// All that a job must have in common with the one that it resumes.
std::string DescribeJob(const Corpus& corpus, const SgnsOptions& options) {
  const SamplingOptions& sampling = options.sampling;
  return absl::StrFormat(
      "text %08x of %d words, dimensions %d, window %d, negatives %d, subsample %g, cbow %d, tree "
      "%d, loss %d, "
      "learning rate %g, epochs %d, seed %d",
      corpus.checksum(), corpus.size(), options.dimensions, sampling.window, sampling.negatives,
      sampling.subsample, sampling.uses_bags, sampling.uses_tree, static_cast<int>(options.loss),
      options.learning_rate, options.epochs, options.seed);
}

class Training {
 public:
  Training(const Corpus& corpus, const SgnsOptions& options, Checkpointing checkpointing,
           const sluice::Cluster* cluster)
      : corpus_(corpus),
        rank_(cluster != nullptr ? cluster->rank() : 0),
        num_tasks_(cluster != nullptr ? cluster->size() : 1),
        options_(options),
        checkpointing_(std::move(checkpointing)),
        job_(DescribeJob(corpus, options)),
        model_(AddSgnsModel(graph_, corpus.vocabulary().counts, corpus.size(), options, cluster)),
        snapshots_(model_, corpus.vocabulary(), options, job_) {}

  absl::StatusOr<WordVectors> Run(const sluice::SessionOptions& session_options,
                                  const examples::Console& console) {
    SLUICE_ASSIGN_OR_RETURN(const auto session, sluice::Session::Create(graph_, session_options));
    if (checkpointing_.start)
      SLUICE_RETURN_IF_ERROR(StartFrom(*std::exchange(checkpointing_.start, {}), session));
    SLUICE_RETURN_IF_ERROR(RunEpochs(session, console));
    SLUICE_RETURN_IF_ERROR(Converge(session));
    if (checkpointing_.saves_at_the_end)
      SLUICE_RETURN_IF_ERROR(snapshots_.Save(session, done_, checkpointing_.prefix));
    SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {model_.vectors}));
    return WordVectors{.words = corpus_.vocabulary().words, .values = fetched[0]};
  }

 private:
  absl::Status StartFrom(const Snapshot& snapshot, const sluice::Session& session) {
    if (checkpointing_.resumes && snapshot.job != job_) {
      return sluice::FailedPrecondition(
          "%s is of another job, so it cannot be resumed.\n  It has:   %s\n  This has: %s",
          checkpointing_.prefix.string(), snapshot.job, job_);
    }
    if (snapshot.dimensions != options_.dimensions) {
      return sluice::FailedPrecondition(
          "the checkpoint's vectors are of another size. Give --dimensions %d.",
          snapshot.dimensions);
    }
    done_ = checkpointing_.resumes ? snapshot.position : 0;
    return snapshots_.Load(session, snapshot);
  }

  absl::StatusOr<bool> OnAnyTask(const sluice::Session& session, bool holds) const {
    if (num_tasks_ == 1) return holds;
    SLUICE_ASSIGN_OR_RETURN(
        const auto sum,
        session.Run({{model_.vote, Tensor::Scalar<int32_t>(holds ? 1 : 0)}}, {model_.votes}));
    return sum[0].scalar<int32_t>() > 0;
  }

  // Runs one step of each table's exchange. A single task has none.
  absl::Status Exchange(const sluice::Session& session, sluice::Operation RowExchange::* step,
                        std::array<int32_t, 2> rows = {}) const {
    if (model_.exchanges.empty()) return absl::OkStatus();
    return session
        .Run({{model_.rows_due, Tensor::Vector<int32_t>(rows)}}, {},
             {model_.exchanges[0].*step, model_.exchanges[1].*step})
        .status();
  }

  absl::Status MergeMostUsed(const sluice::Session& session, int64_t count) const {
    if (model_.exchanges.empty()) return absl::OkStatus();
    // In slices, so that what is on its way stays in the cache, however large the tables are.
    constexpr int64_t kRowsAtOnce = 1024;
    count = std::min<int64_t>(count, corpus_.vocabulary().size());
    for (int64_t first = 0; first < count; first += kRowsAtOnce) {
      const auto end = static_cast<int32_t>(std::min(first + kRowsAtOnce, count));
      SLUICE_RETURN_IF_ERROR(
          Exchange(session, &RowExchange::merge, {static_cast<int32_t>(first), end}));
    }
    return absl::OkStatus();
  }

  // Leaves all tasks with the same tables.
  absl::Status Converge(const sluice::Session& session) const {
    SLUICE_RETURN_IF_ERROR(MergeMostUsed(session, INT32_MAX));
    return Exchange(session, &RowExchange::finish);
  }

  absl::Status RunEpochs(const sluice::Session& session, const examples::Console& console) {
    SLUICE_ASSIGN_OR_RETURN(
        const sluice::Plan plan,
        session.Compile({.feeds = {model_.text, model_.position}, .fetches = {model_.loss}}));
    const int64_t total = options_.epochs * corpus_.size();
    const Interruption interruption;
    examples::Progress progress(console, total, "words", done_);
    Clock::time_point last_saved = Clock::now();
    std::vector<int32_t> text;
    SLUICE_RETURN_IF_ERROR(Exchange(session, &RowExchange::start));
    for (int64_t round = 1; done_ < total; ++round) {
      const int64_t stretch = std::min(num_tasks_ == 1 ? kWordsPerRun : kWordsPerRound * num_tasks_,
                                       corpus_.size() - (done_ % corpus_.size()));
      const auto start_of = [&](int rank) { return done_ + (stretch * rank / num_tasks_); };
      text.resize(start_of(rank_ + 1) - start_of(rank_));
      SLUICE_RETURN_IF_ERROR(corpus_.Read(start_of(rank_), absl::MakeSpan(text)));
      SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                              plan.Run({Tensor::Borrow<int32_t>({std::ssize(text)}, text),
                                        Tensor::Scalar(start_of(rank_))}));
      const auto loss = fetched[0].scalar<float>();
      if (std::isnan(loss) || loss > kDivergedLoss) return Diverged(loss, options_.learning_rate);
      done_ += stretch;
      progress.Update(done_, loss);
      SLUICE_RETURN_IF_ERROR(MergeMostUsed(session, RowsDueAfter(round)));

      const std::chrono::duration<double> unsaved = Clock::now() - last_saved;
      SLUICE_ASSIGN_OR_RETURN(const bool stops, OnAnyTask(session, Interruption::has_come()));
      SLUICE_ASSIGN_OR_RETURN(const bool saves,
                              OnAnyTask(session, unsaved.count() >= checkpointing_.every_seconds));
      if (!stops && !saves) continue;
      SLUICE_RETURN_IF_ERROR(Converge(session));
      SLUICE_RETURN_IF_ERROR(snapshots_.Save(session, done_, checkpointing_.prefix));
      SLUICE_RETURN_IF_ERROR(Exchange(session, &RowExchange::start));
      last_saved = Clock::now();
      if (stops) {
        return absl::CancelledError(absl::StrFormat(
            "stopped at %d%%, and saved in %s. To go on, add --resume to the command.",
            100 * done_ / total, checkpointing_.prefix.string()));
      }
    }
    return absl::OkStatus();
  }

  const Corpus& corpus_;
  const int rank_;
  const int num_tasks_;
  const SgnsOptions options_;
  Checkpointing checkpointing_;
  const std::string job_;
  const sluice::GraphBuilder graph_;
  const SgnsModel model_;
  const SnapshotNodes snapshots_;
  int64_t done_ = 0;  // Words of all epochs.
};

}  // namespace

absl::StatusOr<WordVectors> Train(const Corpus& corpus, const SgnsOptions& options,
                                  Checkpointing checkpointing,
                                  const sluice::SessionOptions& session_options,
                                  const examples::Console& console) {
  return Training(corpus, options, std::move(checkpointing), session_options.cluster)
      .Run(session_options, console);
}

}  // namespace word2vec
