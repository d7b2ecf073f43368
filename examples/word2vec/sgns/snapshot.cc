#include "word2vec/sgns/snapshot.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <absl/container/flat_hash_map.h>

#include "sluice/ops.h"

namespace word2vec {
namespace {

using sluice::DType;
using sluice::Tensor;

constexpr std::array<std::pair<const char*, DType>, 8> kTensors = {{
    {"words", DType::kString},
    {"counts", DType::kInt64},
    {"contexts", DType::kFloat},
    {"targets", DType::kFloat},
    {"words_done", DType::kInt64},
    {"dimensions", DType::kInt64},
    {"uses_tree", DType::kBool},
    {"job", DType::kString},
}};

}  // namespace

absl::StatusOr<Snapshot> ReadSnapshot(const std::filesystem::path& prefix) {
  const sluice::GraphBuilder graph;
  std::vector<sluice::Name> names;
  names.reserve(kTensors.size());
  for (const auto& [name, dtype] : kTensors) {
    names.emplace_back(graph.Named(name).AddOp(
        "VariableV2", {}, {{"dtype", dtype}, {"shape", sluice::PartialShape::Unknown()}}));
  }
  bool is_whole = true;
  SLUICE_ASSIGN_OR_RETURN(
      const auto session,
      sluice::Session::Create(graph, {.threads = 1,
                                      .optimize = false,
                                      .on_warning = [&](absl::string_view) { is_whole = false; }}));
  SLUICE_RETURN_IF_ERROR(session.Restore(prefix));
  const auto foreign = [&] {
    return sluice::InvalidArgument("%s: it is not a checkpoint of sluice-word2vec",
                                   prefix.string());
  };
  if (!is_whole) return foreign();
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> values, session.Run({}, names));
  const auto words = values[0].values<std::string>();
  const auto counts = values[1].values<int64_t>();
  if (words.empty() || words.size() != counts.size() || values[2].rank() != 2 ||
      values[3].rank() != 2 || values[2].dim(0) != std::ssize(words) ||
      values[3].dim(0) < std::ssize(words) || values[4].scalar<int64_t>() < 0) {
    return foreign();
  }
  return Snapshot{.vocabulary = {{words.begin(), words.end()}, {counts.begin(), counts.end()}},
                  .contexts = values[2],
                  .targets = values[3],
                  .position = values[4].scalar<int64_t>(),
                  .dimensions = values[5].scalar<int64_t>(),
                  .uses_tree = values[6].scalar<bool>(),
                  .job = values[7].scalar<std::string>()};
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
                             const SgnsOptions& options, const std::string& job)
    : model_(model), vocabulary_(vocabulary), options_(options) {
  const sluice::GraphBuilder graph = model.contexts.graph();
  const auto keep = [&](const char* name, const Tensor& value) {
    return Variable(graph.Named(name), Const(graph, value));
  };
  keep("words", Tensor::Vector<std::string>(vocabulary.words));
  keep("counts", Tensor::Vector<int64_t>(vocabulary.counts));
  keep("dimensions", Tensor::Scalar(options.dimensions));
  keep("uses_tree", Tensor::Scalar(options.sampling.uses_tree));
  keep("job", Tensor::Scalar(job));
  set_position_ = Assign(keep("words_done", Tensor::Scalar<int64_t>(0)), model.position);
  ids_ = Placeholder(graph, DType::kInt32);
  rows_ = Placeholder(graph, DType::kFloat);
  set_contexts_ = sluice::AddOp("ScatterUpdate", {model.contexts, ids_, rows_});
  set_targets_ = sluice::AddOp("ScatterUpdate", {model.targets, ids_, rows_});
}

absl::Status SnapshotNodes::Save(const sluice::Session& session, int64_t position,
                                 const std::filesystem::path& prefix) const {
  SLUICE_RETURN_IF_ERROR(
      session.Run({{model_.position, Tensor::Scalar(position)}}, {}, {set_position_}));
  return session.Save(prefix);
}

absl::Status SnapshotNodes::Load(const sluice::Session& session, const Snapshot& snapshot) const {
  const auto set = [&](const sluice::Operation& table, absl::Span<const int32_t> ids,
                       const Tensor& rows) {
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

  // Other counts give another tree, whose forks start anew.
  const bool is_alike = snapshot.vocabulary.counts == vocabulary_.counts &&
                        snapshot.uses_tree == options_.sampling.uses_tree &&
                        snapshot.vocabulary.words == vocabulary_.words &&
                        snapshot.targets.dim(0) == model_.targets.shape().dim(0);
  const bool had_negatives = snapshot.targets.dim(0) > (snapshot.uses_tree ? std::ssize(ids) : 0);
  if (is_alike) {
    ids.resize(snapshot.targets.dim(0));
    std::iota(ids.begin(), ids.end(), 0);
  } else if (!had_negatives || options_.sampling.negatives == 0) {
    return absl::OkStatus();
  }
  return set(set_targets_, ids, snapshot.targets);
}

}  // namespace word2vec
