#include "word2vec/sgns/snapshot.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include "sluice/ops.h"
#include "word2vec/vectors/vectors.h"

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
                                               {"phrase_threshold", DType::kDouble},
                                               {"is_as_is", DType::kBool},
                                               {"segments", DType::kBool}}));
  const auto rules = values[0].scalar<int64_t>();
  if (rules < 0 || rules > static_cast<int64_t>(Normalization::kWords)) return Foreign(prefix);
  Reading reading = {.normalization = static_cast<Normalization>(rules),
                     .is_as_is = values[4].scalar<bool>(),
                     .segments = values[5].scalar<bool>()};
  for (const absl::string_view phrase :
       absl::StrSplit(values[1].scalar<std::string>(), '\n', absl::SkipEmpty()))
    reading.phrases.Add(std::string(phrase));
  const auto threshold = values[3].scalar<double>();
  return TextSettings{std::move(reading), values[2].scalar<int64_t>(),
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
  static constexpr LazyRE2 kSubwords = {R"(subwords (\d+)-(\d+) in ([1-9]\d{0,8}) buckets)"};
  NGrams& ngrams = model.ngrams;
  RE2::PartialMatch(job, *kSubwords, &ngrams.shortest, &ngrams.longest, &ngrams.buckets);
  return model;
}

}  // namespace

std::string DescribeJob(const Corpus& corpus, const SgnsOptions& options) {
  const SamplingOptions& sampling = options.sampling;
  const NGrams& ngrams = options.ngrams;
  const std::string subwords = absl::StrFormat(", subwords %d-%d in %d buckets", ngrams.shortest,
                                               ngrams.longest, ngrams.buckets);
  return absl::StrFormat(
      "text %08x of %d words, dimensions %d, window %d, negatives %d, subsample %g, cbow %d, "
      "tree %d, loss %d, learning rate %g, epochs %d, seed %d%s",
      corpus.checksum(), corpus.size(), options.dimensions, sampling.window, sampling.negatives,
      sampling.subsample, sampling.uses_bags, sampling.uses_tree, static_cast<int>(options.loss),
      options.learning_rate, options.epochs, options.seed, ngrams.exist() ? subwords : "");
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
      values[3].rank() != 2 || values[2].dim(1) < model->dimensions ||
      values[3].dim(1) < model->dimensions || values[3].dim(0) < std::ssize(words) ||
      values[4].scalar<int64_t>() < 0) {
    return Foreign(prefix);
  }
  SubwordRows rows(words, model->ngrams);
  if (values[2].dim(0) != rows.num_rows) return Foreign(prefix);
  Snapshot snapshot = {.prefix = prefix,
                       .vocabulary = {{words.begin(), words.end()}, {counts.begin(), counts.end()}},
                       .rows = {.ngrams = model->ngrams,
                                .dimensions = model->dimensions,
                                .counts = {counts.begin(), counts.end()},
                                .inputs = UnalignedRows::Of(values[2]),
                                .row_of_input = std::move(rows.row_of_input),
                                .targets = UnalignedRows::Of(values[3])},
                       .num_targets = values[3].dim(0),
                       .position = values[4].scalar<int64_t>(),
                       .model = *model,
                       .job = std::string(absl::StripPrefix(job, kVersion2))};
  if (snapshot.job != job) {
    SLUICE_ASSIGN_OR_RETURN(snapshot.text, ReadTextSettings(prefix));
  }
  return snapshot;
}

absl::StatusOr<Snapshot> ReadVectorsAsSnapshot(const std::filesystem::path& path,
                                               std::ostream& messages) {
  SLUICE_ASSIGN_OR_RETURN(VectorTable vectors, ReadVectors(path, messages));
  SubwordModel rows = vectors.subwords != nullptr
                          ? *vectors.subwords
                          : SubwordModel{.ngrams = {},
                                         .dimensions = vectors.dimensions(),
                                         .counts = std::vector<int64_t>(vectors.size(), 1),
                                         .inputs = UnalignedRows::Of(vectors.values)};
  if (!std::ranges::all_of(vectors.values.values<float>(),
                           [](float x) { return std::isfinite(x); }))
    return InvalidArgument("%s: some of its vectors are not finite", path.string());
  const SgnsOptions model = {.dimensions = rows.dimensions, .ngrams = rows.ngrams};
  const int64_t num_targets = rows.targets.bytes != nullptr ? vectors.size() : 0;
  return Snapshot{.prefix = path,
                  .vocabulary = {std::move(vectors.words), rows.counts},
                  .rows = std::move(rows),
                  .num_targets = num_targets,
                  .model = model,
                  .job = ""};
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

SnapshotNodes::SnapshotNodes(const SgnsModel& model, const SubwordRows& rows,
                             const Vocabulary& vocabulary, const SgnsOptions& options,
                             const std::string& job, const TextSettings& text)
    : model_(model), subword_rows_(rows), vocabulary_(vocabulary), options_(options) {
  const GraphBuilder graph = model.contexts.graph();
  const auto keep = [&](const char* name, const Tensor& value) {
    return Variable(graph.Named(name), Const(graph, value));
  };
  keep("words", Tensor::Vector<std::string>(vocabulary.words));
  keep("counts", Tensor::Vector<int64_t>(vocabulary.counts));
  keep("job", Tensor::Scalar(absl::StrCat(kVersion2, job)));
  keep("normalization", Tensor::Scalar(static_cast<int64_t>(text.reading.normalization)));
  keep("phrases", Tensor::Scalar(absl::StrJoin(text.reading.phrases.Sorted(), "\n")));
  keep("is_as_is", Tensor::Scalar(text.reading.is_as_is));
  keep("segments", Tensor::Scalar(text.reading.segments));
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
  absl::flat_hash_map<absl::string_view, int32_t> id_of;
  for (const std::string& word : vocabulary_.words) id_of.emplace(word, id_of.size());
  std::vector<int32_t> ids;
  ids.reserve(snapshot.vocabulary.size());
  for (const std::string& word : snapshot.vocabulary.words) ids.push_back(id_of.at(word));
  SLUICE_RETURN_IF_ERROR(Copy(session, set_contexts_, ContextsFrom(snapshot, ids)));
  return Copy(session, set_targets_, TargetsFrom(snapshot, ids));
}

std::vector<SnapshotNodes::RowCopy> SnapshotNodes::ContextsFrom(
    const Snapshot& snapshot, absl::Span<const int32_t> ids) const {
  const SubwordModel& earlier = snapshot.rows;
  const std::vector<int32_t>& row_of_input = subword_rows_.row_of_input;
  std::vector<RowCopy> copies;
  for (int64_t word = 0; word < std::ssize(ids); ++word) {
    // New subwords start near zero, so a word keeps its vector if its own row makes up for them.
    const int64_t num_rows = subword_rows_.starts[ids[word] + 1] - subword_rows_.starts[ids[word]];
    copies.push_back({row_of_input[ids[word]], earlier.InputRow(word),
                      earlier.ngrams.exist() ? 1 : static_cast<float>(num_rows)});
  }
  for (int64_t bucket = 0; bucket < earlier.ngrams.buckets; ++bucket) {
    const RowCopy copy = {row_of_input[vocabulary_.size() + bucket],
                          earlier.InputRow(earlier.num_words() + bucket)};
    if (copy.row != SubwordModel::kNoRow && copy.floats != nullptr) copies.push_back(copy);
  }
  return copies;
}

std::vector<SnapshotNodes::RowCopy> SnapshotNodes::TargetsFrom(
    const Snapshot& snapshot, absl::Span<const int32_t> ids) const {
  const bool had_tree = snapshot.model.sampling.uses_tree;
  // Other counts give another tree, whose forks start anew.
  const bool is_alike = snapshot.vocabulary.counts == vocabulary_.counts &&
                        had_tree == options_.sampling.uses_tree &&
                        snapshot.vocabulary.words == vocabulary_.words &&
                        snapshot.num_targets == model_.targets.shape().dim(0);
  const bool had_negatives = snapshot.num_targets > (had_tree ? std::ssize(ids) : 0);
  if (!is_alike && (!had_negatives || options_.sampling.negatives == 0)) return {};
  std::vector<RowCopy> copies(is_alike ? snapshot.num_targets : ids.size());
  for (int32_t row = 0; row < std::ssize(copies); ++row)
    copies[row] = {is_alike ? row : ids[row], snapshot.rows.targets.row(row)};
  return copies;
}

absl::Status SnapshotNodes::Copy(const Session& session, const Operation& set_table,
                                 absl::Span<const RowCopy> copies) const {
  constexpr size_t kRowsAtOnce = 4096;
  const int64_t width = model_.contexts.shape().dim(1);
  for (size_t first = 0; first < copies.size(); first += kRowsAtOnce) {
    const absl::Span<const RowCopy> batch = copies.subspan(first, kRowsAtOnce);
    std::vector<int32_t> ids;
    SLUICE_ASSIGN_OR_RETURN(Tensor rows, Tensor::Zeros(DType::kFloat, {std::ssize(batch), width}));
    for (const RowCopy& copy : batch) {
      const absl::Span<float> row =
          rows.mutable_values<float>().subspan(ids.size() * width, options_.dimensions);
      std::memcpy(row.data(), copy.floats, row.size() * sizeof(float));
      for (float& x : row) x *= copy.scale;
      ids.push_back(copy.row);
    }
    SLUICE_RETURN_IF_ERROR(
        session.Run({{ids_, Tensor::Vector<int32_t>(ids)}, {rows_, rows}}, {}, {set_table}));
  }
  return absl::OkStatus();
}

}  // namespace sluice::word2vec
