#include "word2vec/sgns/recipe.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ostream>
#include <utility>

#include <absl/strings/str_cat.h>

#include "word2vec/interruption.h"
#include "word2vec/recipe.h"
#include "word2vec/rescue.h"

namespace sluice::word2vec {
namespace {

using Clock = std::chrono::steady_clock;

// Long enough to keep many threads busy, and short enough for the progress bar to move.
constexpr int64_t kWordsPerRun = int64_t{1} << 19;
constexpr int64_t kWordsPerRunOfAGpu = int64_t{1} << 21;
// How far each task of a cluster goes before they merge their changes.
constexpr int64_t kWordsPerRound = int64_t{1} << 17;
// A run that is learning stays far below.
constexpr float kDivergedLoss = 100;

class Training {
 public:
  Training(const Corpus& corpus, const SgnsOptions& options, Checkpointing checkpointing,
           const Cluster* cluster)
      : corpus_(corpus),
        rank_(cluster != nullptr ? cluster->rank() : 0),
        num_tasks_(cluster != nullptr ? cluster->size() : 1),
        options_(options),
        checkpointing_(std::move(checkpointing)),
        job_(DescribeJob(corpus, options)),
        rows_(corpus.vocabulary().words, options.ngrams),
        model_(AddSgnsModel(graph_, corpus.vocabulary().counts, rows_, corpus.size(), options,
                            cluster)),
        snapshots_(model_, rows_, corpus.vocabulary(), options, job_, checkpointing_.text) {}

  absl::StatusOr<VectorTable> Run(const SessionOptions& session_options, const Console& console,
                                  absl::FunctionRef<absl::Status(const VectorTable&)> write) {
    SLUICE_ASSIGN_OR_RETURN(const auto session, Session::Create(graph_, session_options));
    if (checkpointing_.start)
      SLUICE_RETURN_IF_ERROR(StartFrom(*std::exchange(checkpointing_.start, {}), session));
    SLUICE_RETURN_IF_ERROR(RunEpochs(
        session, session_options.gpu_devices > 0 ? kWordsPerRunOfAGpu : kWordsPerRun, console));
    SLUICE_RETURN_IF_ERROR(Converge(session));
    absl::StatusOr<VectorTable> vectors = FetchVectors(session);
    if (vectors.ok()) SLUICE_RETURN_IF_ERROR(CheckIsFinite(*vectors));
    const absl::Status written = vectors.ok() && rank_ == 0 ? write(*vectors) : vectors.status();
    SLUICE_ASSIGN_OR_RETURN(const bool is_lost, OnAnyTask(session, !written.ok()));
    if (is_lost) {
      return SaveAndFail(session,
                         written.ok() ? absl::AbortedError("another rank has failed") : written);
    }
    if (!checkpointing_.is_kept) return vectors;
    const absl::Status saved = Save(session, checkpointing_.prefix);
    if (saved.ok()) return vectors;
    return SaveAndFail(session, WithContext("the vectors are written", saved));
  }

 private:
  absl::StatusOr<VectorTable> FetchVectors(const Session& session) const {
    if (options_.ngrams.exist()) return ComposeVectors(session);
    SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {model_.vectors}));
    return VectorTable{.words = corpus_.vocabulary().words, .values = fetched[0]};
  }

  absl::StatusOr<VectorTable> ComposeVectors(const Session& session) const {
    SLUICE_ASSIGN_OR_RETURN(const auto fetched, session.Run({}, {model_.contexts, model_.targets}));
    const auto& [words, counts] = corpus_.vocabulary();
    SubwordModel model = {
        .ngrams = options_.ngrams,
        .dimensions = options_.dimensions,
        .counts = counts,
        .is_normalized = checkpointing_.text.reading.normalization != Normalization::kNone,
        .inputs = UnalignedRows::Of(fetched[0]),
        .row_of_input = rows_.row_of_input,
        .targets =
            options_.sampling.negatives > 0 ? UnalignedRows::Of(fetched[1]) : UnalignedRows()};
    SLUICE_ASSIGN_OR_RETURN(Tensor values, model.Compose(words, /*first=*/0, /*threads=*/1));
    return VectorTable{words, std::move(values), std::make_shared<SubwordModel>(std::move(model))};
  }

  absl::Status Save(const Session& session, const std::filesystem::path& prefix) const {
    // A folder must not come to stand for a checkpoint that is deleted when the job ends.
    return snapshots_.Save(session, done_, prefix, {.becomes_latest = checkpointing_.is_kept});
  }

  // Returns `cause`, and adds how to go on.
  absl::Status SaveAndFail(const Session& session, const absl::Status& cause) const {
    if (checkpointing_.prefix.empty()) return cause;
    const absl::StatusOr<std::filesystem::path> prefix =
        SaveSomewhere(checkpointing_.prefix,
                      [&](const std::filesystem::path& path) { return Save(session, path); });
    if (rank_ > 0) return cause;  // The first task saves for all, and knows where.
    if (!prefix.ok()) {
      return absl::DataLossError(absl::StrCat(
          cause.message(), "\nThe job could not be saved: ", prefix.status().message()));
    }
    return {cause.code(),
            absl::StrFormat(
                "%s\nThe job is saved in %s. To go on, add --resume%s to the command.",
                cause.message(), prefix->string(),
                *prefix == checkpointing_.prefix ? "" : " --checkpoint " + prefix->string())};
  }

  absl::Status StartFrom(const Snapshot& snapshot, const Session& session) {
    if (checkpointing_.resumes && snapshot.job != job_) {
      return FailedPrecondition(
          "%s is of another job, so it cannot be resumed.\n  It has:   %s\n  This has: %s",
          checkpointing_.prefix.string(), snapshot.job, job_);
    }
    if (snapshot.model.dimensions != options_.dimensions) {
      return FailedPrecondition(
          "%s: its vectors are of another size. Give --dimensions %d, or none.",
          snapshot.prefix.string(), snapshot.model.dimensions);
    }
    if (const NGrams& own = snapshot.model.ngrams; own.exist() && own != options_.ngrams) {
      return FailedPrecondition(
          "%s: it has --subwords %d-%d and --buckets %d. Give those, or none.",
          snapshot.prefix.string(), own.shortest, own.longest, own.buckets);
    }
    done_ = checkpointing_.resumes ? snapshot.position : 0;
    return snapshots_.Load(session, snapshot);
  }

  absl::StatusOr<bool> OnAnyTask(const Session& session, bool holds) const {
    if (num_tasks_ == 1) return holds;
    SLUICE_ASSIGN_OR_RETURN(
        const auto sum,
        session.Run({{model_.vote, Tensor::Scalar<int32_t>(holds ? 1 : 0)}}, {model_.votes}));
    return sum[0].scalar<int32_t>() > 0;
  }

  // Runs one step of each table's exchange. A single task has none.
  absl::Status Exchange(const Session& session, Operation RowExchange::* step,
                        std::array<int32_t, 2> rows = {}) const {
    if (model_.exchanges.empty()) return absl::OkStatus();
    return session
        .Run({{model_.rows_due, Tensor::Vector<int32_t>(rows)}}, {},
             {model_.exchanges[0].*step, model_.exchanges[1].*step})
        .status();
  }

  absl::Status MergeMostUsed(const Session& session, int64_t count) const {
    if (model_.exchanges.empty()) return absl::OkStatus();
    // In slices, so that what is on its way stays in the cache, however large the tables are.
    constexpr int64_t kRowsAtOnce = 1024;
    count = std::min<int64_t>(count, rows_.num_rows);
    for (int64_t first = 0; first < count; first += kRowsAtOnce) {
      const auto end = static_cast<int32_t>(std::min(first + kRowsAtOnce, count));
      SLUICE_RETURN_IF_ERROR(
          Exchange(session, &RowExchange::merge, {static_cast<int32_t>(first), end}));
    }
    return absl::OkStatus();
  }

  // Leaves all tasks with the same tables.
  absl::Status Converge(const Session& session) const {
    SLUICE_RETURN_IF_ERROR(MergeMostUsed(session, INT32_MAX));
    return Exchange(session, &RowExchange::finish);
  }

  absl::Status RunEpochs(const Session& session, int64_t words_per_run, const Console& console) {
    SLUICE_ASSIGN_OR_RETURN(
        const Plan plan,
        session.Compile({.feeds = {model_.text, model_.position}, .fetches = {model_.loss}}));
    const int64_t total = options_.epochs * corpus_.size();
    Progress progress(console, total, "words", done_);
    Clock::time_point last_saved = Clock::now();
    std::vector<int32_t> text;
    SLUICE_RETURN_IF_ERROR(Exchange(session, &RowExchange::start));
    for (int64_t round = 1; done_ < total; ++round) {
      const int64_t stretch =
          std::min(num_tasks_ == 1 ? words_per_run : kWordsPerRound * num_tasks_,
                   corpus_.size() - (done_ % corpus_.size()));
      const auto start_of = [&](int rank) { return done_ + (stretch * rank / num_tasks_); };
      text.resize(start_of(rank_ + 1) - start_of(rank_));
      SLUICE_RETURN_IF_ERROR(corpus_.ReadMixed(start_of(rank_), absl::MakeSpan(text)));
      SLUICE_ASSIGN_OR_RETURN(const auto fetched,
                              plan.Run({Tensor::Borrow<int32_t>({std::ssize(text)}, text),
                                        Tensor::Scalar(start_of(rank_))}));
      const auto loss = fetched[0].scalar<float>();
      if (std::isnan(loss) || loss > kDivergedLoss) return Diverged(loss, options_.learning_rate);
      done_ += stretch;
      progress.Update(done_, loss);
      SLUICE_RETURN_IF_ERROR(MergeMostUsed(session, RowsDueAfter(round)));

      const std::chrono::duration<double> unsaved = Clock::now() - last_saved;
      SLUICE_ASSIGN_OR_RETURN(const bool stops, OnAnyTask(session, Interruption::has_come() ||
                                                                       !progress.should_go_on()));
      SLUICE_ASSIGN_OR_RETURN(const bool saves,
                              OnAnyTask(session, unsaved.count() >= checkpointing_.every_seconds));
      if (done_ == total || (!stops && !saves)) continue;
      SLUICE_RETURN_IF_ERROR(Converge(session));
      if (stops) {
        return SaveAndFail(
            session, absl::CancelledError(absl::StrFormat("stopped at %d%%", 100 * done_ / total)));
      }
      // To stop for want of a checkpoint would lose the very work that it is there to keep.
      if (const absl::Status saved = Save(session, checkpointing_.prefix); !saved.ok()) {
        progress.MakeWay();
        console.messages << "warning: training goes on without a new checkpoint: "
                         << saved.message() << '\n';
      }
      SLUICE_RETURN_IF_ERROR(Exchange(session, &RowExchange::start));
      last_saved = Clock::now();
    }
    return absl::OkStatus();
  }

  const Corpus& corpus_;
  const int rank_;
  const int num_tasks_;
  const SgnsOptions options_;
  Checkpointing checkpointing_;
  const std::string job_;
  const GraphBuilder graph_;
  const SubwordRows rows_;
  const SgnsModel model_;
  const SnapshotNodes snapshots_;
  int64_t done_ = 0;  // Words of all epochs.
};

}  // namespace

absl::StatusOr<VectorTable> Train(const Corpus& corpus, const SgnsOptions& options,
                                  Checkpointing checkpointing,
                                  const SessionOptions& session_options, const Console& console,
                                  absl::FunctionRef<absl::Status(const VectorTable&)> write) {
  return Training(corpus, options, std::move(checkpointing), session_options.cluster)
      .Run(session_options, console, write);
}

}  // namespace sluice::word2vec
