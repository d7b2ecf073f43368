#include "importers/meta_graph.h"

#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/graph/graph_access.h"
#include "core/memory/memory_budget.h"
#include "core/wire/graph_def.h"
#include "core/words.h"
#include "importers/tensorflow/frozen_updates.h"
#include "importers/tensorflow/keras_twins.h"
#include "importers/tensorflow/saved_gradients.h"
#include "importers/tensorflow/static_variables.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

constexpr const char* kInitSignature = "__saved_model_init_op";

absl::StatusOr<proto::MetaGraphDef*> ChooseByTags(proto::SavedModel& model,
                                                  const std::vector<std::string>& tags) {
  if (tags.empty() && model.meta_graphs_size() == 1) return model.mutable_meta_graphs(0);
  std::set<std::string> wanted(tags.begin(), tags.end());
  if (wanted.empty()) wanted = {"serve"};
  std::vector<std::string> choices;
  for (proto::MetaGraphDef& meta : *model.mutable_meta_graphs()) {
    const auto& own = meta.meta_info_def().tags();
    if (std::set(own.begin(), own.end()) == wanted) return &meta;
    choices.push_back(Quoted(absl::StrJoin(own, ",")));
  }
  return NotFound("it has no graph with the tags %s. Choose %s with --tags.",
                  Quoted(absl::StrJoin(wanted, ",")), ListOf(choices, "or"));
}

// The parts of a sparse or ragged tensor get keys of their own: "ids.indices", "words.0".
std::map<std::string, std::string> TensorsByKey(
    const google::protobuf::Map<std::string, proto::TensorInfo>& infos) {
  std::map<std::string, std::string> tensors;
  for (const auto& [key, info] : infos) {
    if (info.has_name()) tensors[key] = info.name();
    if (info.has_coo_sparse()) {
      tensors[key + ".indices"] = info.coo_sparse().indices_tensor_name();
      tensors[key + ".values"] = info.coo_sparse().values_tensor_name();
      tensors[key + ".dense_shape"] = info.coo_sparse().dense_shape_tensor_name();
    }
    for (int i = 0; i < info.composite_tensor().components_size(); ++i) {
      tensors[absl::StrCat(key, ".", i)] = info.composite_tensor().components(i).name();
    }
  }
  return tensors;
}

const proto::CollectionDef& Collection(const proto::MetaGraphDef& meta, const char* name) {
  const auto found = meta.collection_def().find(name);
  return found == meta.collection_def().end() ? proto::CollectionDef::default_instance()
                                              : found->second;
}

// Each era of TensorFlow has another place for it.
std::string InitNodeOf(const proto::MetaGraphDef& meta) {
  if (const auto found = meta.signature_def().find(kInitSignature);
      found != meta.signature_def().end() && found->second.outputs().contains(kInitSignature)) {
    return found->second.outputs().at(kInitSignature).name();
  }
  for (const char* name : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& nodes = Collection(meta, name).node_list().value();
    if (!nodes.empty()) return nodes[0];
  }
  return "";
}

absl::Status FindFiles(const proto::MetaGraphDef& meta, const std::filesystem::path& folder,
                       ModelInfo& model) {
  // Where the folder is there, a missing index is an error. TensorFlow 1 leaves it empty, or out,
  // when there is nothing to save.
  std::error_code absent;
  if (!std::filesystem::is_empty(folder / "variables", absent) && !absent) {
    model.checkpoint = folder / "variables" / "variables";
  }
  model.init_node = InitNodeOf(meta);
  std::vector assets(meta.asset_file_def().begin(), meta.asset_file_def().end());
  for (const auto& packed : Collection(meta, "saved_model_assets").any_list().value()) {
    if (!assets.emplace_back().ParseFromString(packed.value())) {
      return InvalidArgument("its list of assets is damaged");
    }
  }
  for (const proto::AssetFileDef& asset : assets) {
    const std::filesystem::path name = std::filesystem::path(asset.filename()).lexically_normal();
    if (name.is_absolute() || (!name.empty() && *name.begin() == "..")) {
      return InvalidArgument("its asset %s is outside its folder", Quoted(asset.filename()));
    }
    model.assets[asset.tensor_info().name()] = folder / "assets" / name;
  }
  return absl::OkStatus();
}

// A runner names a node once for each of TensorFlow's threads that run it.
absl::Status FindQueueRunners(const proto::MetaGraphDef& meta, ModelInfo& model) {
  for (const std::string& bytes : Collection(meta, "queue_runners").bytes_list().value()) {
    proto::QueueRunnerDef runner;
    if (!runner.ParseFromString(bytes)) return InvalidArgument("its queue runners are damaged");
    std::vector<std::string>& nodes = model.queue_runners[runner.queue_name()];
    std::set seen(nodes.begin(), nodes.end());
    for (const std::string& node : runner.enqueue_op_name()) {
      if (seen.insert(node).second) nodes.push_back(node);
    }
  }
  return absl::OkStatus();
}

// Writes into the graph what training needs to know of the rest of the file.
void PrepareForTraining(proto::MetaGraphDef& meta) {
  MergeKerasTwins(meta);
  const NodeIndex index(*meta.mutable_graph_def());
  const ObjectNodes object_nodes = FindObjectNodes(meta, index);
  MarkStaticVariables(meta, index, object_nodes);
  LinkSavedGradients(*meta.mutable_graph_def(), meta.object_graph_def(), object_nodes);
}

absl::StatusOr<Graph> DecodeGraphDef(SplitGraph split) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, DecodeGraph(std::move(split)));
  DisarmFrozenUpdates(graph);
  return graph;
}

absl::StatusOr<Graph> DecodeMetaGraph(proto::MetaGraphDef meta, ModelInfo model) {
  PrepareForTraining(meta);
  SLUICE_ASSIGN_OR_RETURN(Graph graph,
                          DecodeGraphDef(SplitGraph::Of(std::move(*meta.mutable_graph_def()))));
  meta.clear_graph_def();
  for (const auto& [name, signature] : meta.signature_def()) {
    if (name == kInitSignature) continue;
    model.signatures[name] = {TensorsByKey(signature.inputs()), TensorsByKey(signature.outputs())};
  }
  model.saver = {.filename_tensor = meta.saver_def().filename_tensor_name(),
                 .save_tensor = meta.saver_def().save_tensor_name(),
                 .restore_node = meta.saver_def().restore_op_name()};
  SLUICE_RETURN_IF_ERROR(FindQueueRunners(meta, model));
  model.meta_graph = meta.SerializeAsString();
  GraphAccess::SetModel(graph, std::move(model));
  return graph;
}

}  // namespace

absl::StatusOr<Graph> DecodeModel(ParsedModel parsed, const LoadOptions& options,
                                  const std::optional<std::filesystem::path>& file) {
  const ScopedMemoryLimit limit(options.memory_limit);
  auto* const message = std::get_if<ModelMessage>(&parsed);
  if (auto* saved_model = std::get_if<proto::SavedModel>(message)) {
    SLUICE_ASSIGN_OR_RETURN(proto::MetaGraphDef* const meta,
                            ChooseByTags(*saved_model, options.tags));
    ModelInfo model;
    if (file) {
      model.file = *file;
      SLUICE_RETURN_IF_ERROR(FindFiles(*meta, file->parent_path(), model));
    }
    return DecodeMetaGraph(std::move(*meta), std::move(model));
  }
  if (!options.tags.empty()) return InvalidArgument("it is not a SavedModel, so it has no tags");
  if (message == nullptr) return DecodeGraphDef(std::get<SplitGraph>(std::move(parsed)));
  if (const auto* config = std::get_if<paddle::Config>(message)) return paddle::Import(*config);
  if (auto* meta = std::get_if<proto::MetaGraphDef>(message)) {
    return DecodeMetaGraph(std::move(*meta), {});
  }
  auto& graph = std::get<proto::GraphDef>(*message);
  LinkSavedGradients(graph);
  return DecodeGraphDef(SplitGraph::Of(std::move(graph)));
}

proto::MetaGraphDef EncodeMetaGraph(const Graph& graph) {
  proto::MetaGraphDef meta;
  meta.ParseFromString(GraphAccess::Model(graph).meta_graph);
  *meta.mutable_graph_def() = EncodeGraph(graph);
  return meta;
}

}  // namespace sluice::internal
