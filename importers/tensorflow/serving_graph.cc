#include "importers/tensorflow/serving_graph.h"

#include <set>

#include <absl/strings/str_cat.h>

#include "core/flow/lower.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/graph/unique_names.h"
#include "core/graph/variable_identity.h"
#include "core/typed/resolve.h"
#include "core/wire/graph_def.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"
#include "session/saving/tables.h"
#include "sluice/export.h"

namespace sluice::internal {
namespace {

using TensorInfos = google::protobuf::Map<std::string, proto::TensorInfo>;

// Adds the nodes by which TensorFlow saves and restores variables and tables.
class SaverBuilder {
 public:
  struct Variable {
    std::string node;
    std::string read;
    std::string assignment;
    bool is_resource;
    bool is_trainable;
  };

  explicit SaverBuilder(Graph& graph) : graph_(graph) {
    UniqueNames names;
    for (const Node& node : graph.nodes()) {
      names.Reserve(node.name);
      names.ReserveScopesOf(node.name);
    }
    scope_ = names.Take("save") + "/";
  }

  void AddVariable(const Node& node, bool is_resource) {
    const auto dtype = node.attrs.get<DType>("dtype");
    const Attrs typed = {{is_resource ? "dtype" : "T", dtype}};
    const std::string read = Add(is_resource ? "ReadVariableOp" : "Identity", {{node.name}}, typed);
    assignments_.push_back(Add(is_resource ? "AssignVariableOp" : "Assign",
                               {{node.name}, Store(node.name, {read}, dtype)}, typed));
    variables_.push_back({node.name, read, assignments_.back(), is_resource,
                          IsFloating(dtype) && !node.attrs.get<bool>(annotation::kIsStatic)});
  }

  void AddTable(const Node& node) {
    const std::string version = node.op.ends_with("V2") ? "V2" : "";
    const auto keys = node.attrs.get<DType>("key_dtype");
    const auto values = node.attrs.get<DType>("value_dtype");
    const std::string pairs =
        Add("LookupTableExport" + version, {{node.name}}, {{"Tkeys", keys}, {"Tvalues", values}});
    const auto [keys_name, values_name] = StoredNamesOf(node);
    assignments_.push_back(Add(
        "LookupTableImport" + version,
        {{node.name}, Store(keys_name, {pairs, 0}, keys), Store(values_name, {pairs, 1}, values)},
        {{"Tin", keys}, {"Tout", values}}));
  }

  const std::string& scope() const { return scope_; }
  const std::vector<Variable>& variables() const { return variables_; }

  // It is empty if there is nothing to save.
  absl::StatusOr<ModelInfo::Saver> Finish() {
    if (keys_.empty()) return ModelInfo::Saver();
    const TensorName prefix = AddText(Tensor::Scalar<std::string>("model"));
    std::vector<TensorName> inputs = {
        prefix, AddText(Tensor::Vector<std::string>(keys_)),
        AddText(Tensor::Vector<std::string>(std::vector<std::string>(keys_.size())))};
    nodes_.push_back({scope_ + kReader, "RestoreV2", inputs, {}, "", {{"dtypes", dtypes_}}});
    inputs.insert(inputs.end(), stored_.begin(), stored_.end());
    const std::string writer = Add("SaveV2", std::move(inputs), {{"dtypes", dtypes_}});
    ModelInfo::Saver saver = {prefix.node + ":0",
                              Add("Identity", {prefix}, {{"T", DType::kString}}, {writer}) + ":0",
                              Add("NoOp", {}, {}, assignments_)};
    for (Node& node : nodes_) SLUICE_RETURN_IF_ERROR(graph_.AddNode(std::move(node)));
    return saver;
  }

 private:
  static constexpr const char* kReader = "RestoreV2";

  std::string Add(const std::string& op, std::vector<TensorName> inputs, Attrs attrs,
                  std::vector<std::string> after = {}) {
    nodes_.push_back({absl::StrCat(scope_, op, "_", nodes_.size()), op, std::move(inputs),
                      std::move(after), "", std::move(attrs)});
    return nodes_.back().name;
  }

  TensorName AddText(const Tensor& text) {
    return {Add("Const", {}, {{"dtype", DType::kString}, {"value", text}})};
  }

  // Returns the tensor that has the value again after a restore.
  TensorName Store(const std::string& key, TensorName value, DType dtype) {
    keys_.push_back(key);
    stored_.push_back(std::move(value));
    dtypes_.push_back(dtype);
    return {scope_ + kReader, static_cast<int>(keys_.size()) - 1};
  }

  Graph& graph_;
  std::string scope_;
  std::vector<Node> nodes_;
  std::vector<std::string> keys_;
  std::vector<TensorName> stored_;
  std::vector<DType> dtypes_;
  std::vector<std::string> assignments_;
  std::vector<Variable> variables_;
};

class ServingGraphMaker {
 public:
  ServingGraphMaker(Graph model, const OpRegistry& ops)
      : model_(Lower(std::move(model), ops, Loops::kLower)), ops_(ops) {}

  absl::Status AddSignature(const std::string& name, const Signature& signature) {
    if (signature.outputs.empty()) return InvalidArgument("it has no outputs");
    Request request;
    for (const auto& [key, tensor] : signature.inputs) request.feeds.push_back(tensor);
    for (const auto& [key, tensor] : signature.outputs) request.fetches.push_back(tensor);
    SLUICE_ASSIGN_OR_RETURN(const TypedGraph typed, Resolve(model_, request, ops_));
    for (const TypedNode& node : typed.nodes) {
      if (node.op->name != "Placeholder" || IsAsset(node.name)) continue;
      return InvalidArgument("it needs %s, which is not among its inputs", node.Describe());
    }
    const auto describe = [&](const std::string& tensor, Endpoint at, proto::TensorInfo& info) {
      info.set_name(tensor);
      info.set_dtype(ToProto(typed.port(at).dtype));
      *info.mutable_tensor_shape() = ToProto(typed.facts(at).shape);
      roots_.push_back(model_.IndexOf(TensorName::Parse(tensor).node).value_or(0));
    };
    proto::SignatureDef& def = (*result_.meta.mutable_signature_def())[name];
    def.set_method_name("tensorflow/serving/predict");
    for (int i = 0; const auto& [key, tensor] : signature.inputs) {
      describe(tensor, {i++, 0}, (*def.mutable_inputs())[key]);
    }
    for (int i = 0; const auto& [key, tensor] : signature.outputs) {
      describe(tensor, typed.fetches[i++], (*def.mutable_outputs())[key]);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ServingGraph> Finish() && {
    Graph& graph = result_.graph;
    SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> setters, KeepSettersOfAssets());
    SLUICE_ASSIGN_OR_RETURN(const NeededNodes needed, NeededNodes::Find(model_, roots_));
    for (const int id : needed.in_order()) {
      Node node = model_.nodes()[id];
      node.device.clear();
      // Other annotations may name nodes or functions that are left behind.
      node.attrs = WithOnlyGradientAnnotations(node.attrs);
      SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(node)));
    }
    SaverBuilder saver(graph);
    std::set<std::pair<bool, std::string>> seen;
    for (const int id : needed.in_order()) {
      const Node& node = model_.nodes()[id];
      const OpTraits op = TraitsOf(ops_, node.op);
      if (!op.declares_variable() && !op.declares_table()) continue;
      if (!seen.emplace(op.declares_table(), VariableIdentity(node.name, node.attrs)).second)
        continue;
      op.declares_table() ? saver.AddTable(node)
                          : saver.AddVariable(node, op.state == StateRole::kDeclaresResource);
    }
    ModelInfo info;
    info.file = GraphAccess::Model(model_).file;
    SLUICE_ASSIGN_OR_RETURN(info.saver, saver.Finish());
    if (!setters.empty()) {
      info.init_node = saver.scope() + "set_assets";
      SLUICE_RETURN_IF_ERROR(graph.AddNode({info.init_node, "NoOp", {}, setters}));
    }
    for (const auto& [tensor, path] : GraphAccess::Model(model_).assets) {
      if (graph.Find(TensorName::Parse(tensor).node) != nullptr) info.assets[tensor] = path;
    }

    Graph renamed = graph;
    SLUICE_ASSIGN_OR_RETURN(new_names_, RenameForTensorFlow(renamed));
    *result_.meta.mutable_graph_def() = EncodeGraph(renamed);
    DescribeModel(info);
    for (const SaverBuilder::Variable& variable : saver.variables()) ListVariable(variable);
    GraphAccess::SetModel(graph, std::move(info));
    return std::move(result_);
  }

 private:
  // TensorFlow 2 keeps the path of an asset in a variable, which each loader must set anew.
  absl::StatusOr<std::vector<std::string>> KeepSettersOfAssets() {
    SLUICE_ASSIGN_OR_RETURN(const NeededNodes needed, NeededNodes::Find(model_, roots_));
    std::vector<std::string> setters;
    for (int id = 0; id < std::ssize(model_.nodes()); ++id) {
      const Node& node = model_.nodes()[id];
      if (node.op != "AssignVariableOp" || node.inputs.size() != 2 ||
          !IsAsset(node.inputs[1].node) ||
          std::ranges::count(needed.in_order(), model_.IndexOf(node.inputs[0].node)) == 0) {
        continue;
      }
      roots_.push_back(id);
      setters.push_back(node.name);
    }
    return setters;
  }

  bool IsAsset(const std::string& node) const {
    return GraphAccess::Model(model_).assets.contains(node + ":0");
  }

  // TensorFlow wants the index of a tensor even if it is 0.
  std::string NewNameOf(const std::string& tensor) const {
    const auto [node, index] = TensorName::Parse(tensor);
    const auto renamed = new_names_.find(node);
    return absl::StrCat(renamed != new_names_.end() ? renamed->second : node, ":", index);
  }

  void DescribeModel(const ModelInfo& info) {
    proto::MetaGraphDef& meta = result_.meta;
    meta.mutable_meta_info_def()->add_tags("serve");
    for (auto& [name, signature] : *meta.mutable_signature_def()) {
      for (TensorInfos* const tensors : {signature.mutable_inputs(), signature.mutable_outputs()}) {
        for (auto& [key, tensor] : *tensors) tensor.set_name(NewNameOf(tensor.name()));
      }
    }
    for (const auto& [tensor, path] : info.assets) {
      proto::AssetFileDef& asset = *meta.add_asset_file_def();
      asset.mutable_tensor_info()->set_name(NewNameOf(tensor));
      asset.set_filename(path.lexically_relative(info.file.parent_path() / "assets").string());
    }
    if (!info.init_node.empty()) {
      (*meta.mutable_collection_def())["saved_model_main_op"].mutable_node_list()->add_value(
          info.init_node);
    }
    if (info.saver.restore_node.empty()) return;
    proto::SaverDef& saver = *meta.mutable_saver_def();
    saver.set_filename_tensor_name(info.saver.filename_tensor);
    saver.set_save_tensor_name(info.saver.save_tensor);
    saver.set_restore_op_name(info.saver.restore_node);
    saver.set_version(proto::SaverDef::V2);
  }

  // By these lists tf.saved_model.load makes its objects for the variables.
  void ListVariable(const SaverBuilder::Variable& variable) {
    proto::VariableDef def;
    def.set_variable_name(NewNameOf(variable.node));
    def.set_initializer_name(variable.assignment);
    def.set_snapshot_name(NewNameOf(variable.read));
    def.set_is_resource(variable.is_resource);
    def.set_trainable(variable.is_trainable);
    auto& collections = *result_.meta.mutable_collection_def();
    collections["variables"].mutable_bytes_list()->add_value(def.SerializeAsString());
    if (!variable.is_trainable) return;
    collections["trainable_variables"].mutable_bytes_list()->add_value(def.SerializeAsString());
  }

  const Graph model_;
  const OpRegistry& ops_;
  std::vector<int> roots_;
  std::map<std::string, std::string> new_names_;
  ServingGraph result_;
};

}  // namespace

absl::StatusOr<ServingGraph> MakeServingGraph(Graph model,
                                              const std::map<std::string, Signature>& signatures,
                                              const OpRegistry& ops) {
  if (signatures.empty()) {
    return InvalidArgument("it has no signature, so a SavedModel of it must be given one");
  }
  ServingGraphMaker maker(std::move(model), ops);
  for (const auto& [name, signature] : signatures) {
    SLUICE_RETURN_IF_ERROR(
        WithContext("signature " + Quoted(name), maker.AddSignature(name, signature)));
  }
  return std::move(maker).Finish();
}

}  // namespace sluice::internal
