#include "word2vec/sgns/snapshot.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include "sluice/ops.h"

namespace sluice::word2vec {
namespace {

// The tensor "job" starts with this in a checkpoint that has the settings of its text.
constexpr absl::string_view kVersion2 = "version 2: ";
constexpr double kNoThreshold = -1;

absl::Status Foreign(const std::filesystem::path& prefix) {
  return InvalidArgument("%s: it is not a checkpoint of sluice-word2vec", prefix.string());
}

absl::StatusOr<std::vector<Tensor>> ReadTensors(
    const std::filesystem::path& prefix, absl::Span<const std::pair<const char*, DType>> wanted) {
  const GraphBuilder graph;
  std::vector<Name> names;
  names.reserve(wanted.size());
  for (const auto& [name, dtype] : wanted) {
    names.emplace_back(graph.Named(name).AddOp(
        "VariableV2", {}, {{"dtype", dtype}, {"shape", PartialShape::Unknown()}}));
  }
  SLUICE_ASSIGN_OR_RETURN(
      const auto session,
      Session::Create(graph,
                      {.threads = 1, .optimize = false, .on_warning = [](absl::string_view) {}}));
  SLUICE_RETURN_IF_ERROR(session.Restore(prefix, {.allow_missing = true}));
  // A variable that the checkpoint lacks has no value.
  absl::StatusOr<std::vector<Tensor>> values = session.Run({}, names);
  if (absl::IsFailedPrecondition(values.status())) return Foreign(prefix);
  return values;
}

absl::StatusOr<TextSettings> ReadTextSettings(const std::filesystem::path& prefix) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                          ReadTensors(prefix, {{"normalization", DType::kInt64},
                                               {"phrases", DType::kString},
                                               {"min_count", DType::kInt64},
                                               {"phrase_threshold", DType::kDouble}}));
  const auto rules = values[0].scalar<int64_t>();
  if (rules < 0 || rules > static_cast<int64_t>(Normalization::kWords)) return Foreign(prefix);
  const auto pairs = values[1].scalar<std::string>();
  const auto threshold = values[3].scalar<double>();
  return TextSettings{
      {static_cast<Normalization>(rules), absl::StrSplit(pairs, '\n', absl::SkipEmpty())},
      values[2].scalar<int64_t>(),
      threshold == kNoThreshold ? std::nullopt : std::optional(threshold)};
}

std::optional<SgnsOptions> ModelOf(const std::string& job) {
  static constexpr LazyRE2 kModel = {
      R"(dimensions (\d+),.* negatives (\d+),.* cbow ([01]), tree ([01]), loss ([012]),)"};
  SgnsOptions model;
  int uses_bags = 0;
  int uses_tree = 0;
  int loss = 0;
  if (!RE2::PartialMatch(job, *kModel, &model.dimensions, &model.sampling.negatives, &uses_bags,
                         &uses_tree, &loss)) {
    return std::nullopt;
  }
  model.sampling.uses_bags = uses_bags == 1;
  model.sampling.uses_tree = uses_tree == 1;
  model.loss = static_cast<Loss>(loss);
  return model;
}

}  // namespace

std::string DescribeJob(const Corpus& corpus, const SgnsOptions& options) {
  const SamplingOptions& sampling = options.sampling;
  return absl::StrFormat(
      "text %08x of %d words, dimensions %d, window %d, negatives %d, subsample %g, cbow %d, "
      "tree %d, loss %d, learning rate %g, epochs %d, seed %d",
      corpus.checksum(), corpus.size(), options.dimensions, sampling.window, sampling.negatives,
      sampling.subsample, sampling.uses_bags, sampling.uses_tree, static_cast<int>(options.loss),
      options.learning_rate, options.epochs, options.seed);
}

absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& prefix) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                          ReadTensors(prefix, {{"words", DType::kString},
                                               {"counts", DType::kInt64},
                                               {"contexts", DType::kFloat},
                                               {"targets", DType::kFloat},
                                               {"words_done", DType::kInt64},
                                               {"job", DType::kString}}));
  const auto words = values[0].values<std::string>();
  const auto counts = values[1].values<int64_t>();
  const auto job = values[5].scalar<std::string>();
  const std::optional<SgnsOptions> model = ModelOf(job);
  if (!model || words.empty() || words.size() != counts.size() || values[2].rank() != 2 ||
      values[3].rank() != 2 || values[2].dim(0) != std::ssize(words) ||
      values[3].dim(0) < std::ssize(words) || values[4].scalar<int64_t>() < 0) {
    return Foreign(prefix);
  }
  Snapshot snapshot = {.prefix = prefix,
                       .vocabulary = {{words.begin(), words.end()}, {counts.begin(), counts.end()}},
                       .contexts = values[2],
                       .targets = values[3],
                       .position = values[4].scalar<int64_t>(),
                       .model = *model,
                       .job = std::string(absl::StripPrefix(job, kVersion2))};
  if (snapshot.job != job) {
    SLUICE_ASSIGN_OR_RETURN(snapshot.text, ReadTextSettings(prefix));
  }
  return snapshot;
}

bool SnapshotExists(const std::filesystem::path& prefix) {
  std::error_code absent;
  return std::filesystem::exists(prefix.string() + ".index", absent);
}

void RemoveSnapshot(const std::filesystem::path& prefix) {
  std::error_code absent;
  for (const char* ending : {".index", ".data-00000-of-00001"})
    std::filesystem::remove(prefix.string() + ending, absent);
}

SnapshotNodes::SnapshotNodes(const SgnsModel& model, const Vocabulary& vocabulary,
                             const SgnsOptions& options, const std::string& job,
                             const TextSettings& text)
    : model_(model), vocabulary_(vocabulary), options_(options) {
  const GraphBuilder graph = model.contexts.graph();
  const auto keep = [&](const char* name, const Tensor& value) {
    return Variable(graph.Named(name), Const(graph, value));
  };
  keep("words", Tensor::Vector<std::string>(vocabulary.words));
  keep("counts", Tensor::Vector<int64_t>(vocabulary.counts));
  keep("job", Tensor::Scalar(absl::StrCat(kVersion2, job)));
  keep("normalization", Tensor::Scalar(static_cast<int64_t>(text.reading.normalization)));
  std::vector<absl::string_view> pairs(text.reading.phrases.begin(), text.reading.phrases.end());
  std::ranges::sort(pairs);
  keep("phrases", Tensor::Scalar(absl::StrJoin(pairs, "\n")));
  keep("min_count", Tensor::Scalar(text.min_count));
  keep("phrase_threshold", Tensor::Scalar(text.phrase_threshold.value_or(kNoThreshold)));
  set_position_ = Assign(keep("words_done", Tensor::Scalar<int64_t>(0)), model.position);
  ids_ = Placeholder(graph, DType::kInt32);
  rows_ = Placeholder(graph, DType::kFloat);
  set_contexts_ = AddOp("ScatterUpdate", {model.contexts, ids_, rows_});
  set_targets_ = AddOp("ScatterUpdate", {model.targets, ids_, rows_});
}

absl::Status SnapshotNodes::Save(const Session& session, int64_t position,
                                 const std::filesystem::path& prefix,
                                 const SaveOptions& options) const {
  SLUICE_RETURN_IF_ERROR(
      session.Run({{model_.position, Tensor::Scalar(position)}}, {}, {set_position_}));
  return session.Save(prefix, options);
}

absl::Status SnapshotNodes::Load(const Session& session, const Snapshot& snapshot) const {
  const auto set = [&](const Operation& table, absl::Span<const int32_t> ids, const Tensor& rows) {
    const Tensor first_rows = Tensor::Borrow({std::ssize(ids), rows.dim(1)},
                                             rows.values<float>().first(ids.size() * rows.dim(1)));
    return session.Run({{ids_, Tensor::Vector(ids)}, {rows_, first_rows}}, {}, {table}).status();
  };
  absl::flat_hash_map<absl::string_view, int32_t> id_of;
  for (const std::string& word : vocabulary_.words) id_of.emplace(word, id_of.size());
  std::vector<int32_t> ids;
  ids.reserve(snapshot.vocabulary.size());
  for (const std::string& word : snapshot.vocabulary.words) ids.push_back(id_of.at(word));
  SLUICE_RETURN_IF_ERROR(set(set_contexts_, ids, snapshot.contexts));

  const bool had_tree = snapshot.model.sampling.uses_tree;
  // Other counts give another tree, whose forks start anew.
  const bool is_alike = snapshot.vocabulary.counts == vocabulary_.counts &&
                        had_tree == options_.sampling.uses_tree &&
                        snapshot.vocabulary.words == vocabulary_.words &&
                        snapshot.targets.dim(0) == model_.targets.shape().dim(0);
  const bool had_negatives = snapshot.targets.dim(0) > (had_tree ? std::ssize(ids) : 0);
  if (is_alike) {
    ids.resize(snapshot.targets.dim(0));
    std::iota(ids.begin(), ids.end(), 0);
  } else if (!had_negatives || options_.sampling.negatives == 0) {
    return absl::OkStatus();
  }
  return set(set_targets_, ids, snapshot.targets);
}

}  // namespace sluice::word2vec
