// Lowers a config to a graph, layer by layer.
#include <set>

#include "core/builder/builder_state.h"
#include "core/graph/graph_access.h"
#include "core/typed/prune.h"
#include "importers/paddle/config.h"
#include "importers/paddle/layer.h"
#include "importers/paddle/parameter.h"

namespace sluice::internal::paddle {
namespace {

using Names = std::vector<std::string>;

LayerTypes AllLayerTypes() {
  LayerTypes types;
  for (const auto add : {AddDenseLayers, AddMixedLayers, AddCostLayers, AddSequenceLayers,
                         AddImageLayers, AddRecurrentLayers}) {
    add(types);
  }
  return types;
}

std::string InputCountOf(const LayerType& type) {
  if (type.min_inputs == type.max_inputs) return absl::StrCat(type.min_inputs);
  if (type.max_inputs == LayerType::kMany) return absl::StrCat("at least ", type.min_inputs);
  return absl::StrCat(type.min_inputs, " or ", type.max_inputs);
}

// The positions of these nodes, and of all that they depend on.
absl::StatusOr<std::set<int>> NeededFor(const Graph& graph, const Names& names) {
  std::vector<int> roots;
  for (const std::string& name : names) {
    if (const std::optional<int> index = graph.IndexOf(name)) roots.push_back(*index);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> linked, Prune(graph, roots));
  std::set<int> needed;
  for (const LinkedNode& node : linked) needed.insert(node.index);
  return needed;
}

absl::StatusOr<Signature> SignatureOf(const Graph& graph, const Names& outputs) {
  Signature signature;
  for (const std::string& name : outputs) signature.outputs[name] = TensorName{name}.ToString();
  SLUICE_ASSIGN_OR_RETURN(const std::set<int> needed, NeededFor(graph, outputs));
  for (const int index : needed) {
    const Node& node = graph.nodes()[index];
    if (node.op == "Placeholder" && node.attrs.Find(annotation::kImportFaults) == nullptr) {
      signature.inputs[node.name] = TensorName{node.name}.ToString();
    }
  }
  return signature;
}

class Importer {
 public:
  explicit Importer(const schema::ModelConfig& config) : config_(config) {}

  absl::StatusOr<Graph> Run() && {
    network_.is_training =
        builder()
            .Named("is_training")
            .AddOp("PlaceholderWithDefault", {Tensor::Scalar(false)}, {{"shape", PartialShape()}})
            .output();
    Keep(network_.is_training.operation());
    AddParameters();
    FindIdReaders();
    for (const schema::LayerConfig& layer : config_.layers()) {
      SLUICE_RETURN_IF_ERROR(builder().status());
      AddLayer(layer);
    }
    Keep(InitializeVariables(builder()));
    if (!network_.statistics_updates.empty()) {
      Keep(Group(builder().Named("update_statistics"), network_.statistics_updates));
    }
    const std::map<std::string, Names> outputs = OutputsBySignature();
    if (!faults_.empty()) {
      Keep(builder().Named("faults").AddOp("NoOp", {}, {{annotation::kImportFaults, faults_}}));
    }

    SLUICE_ASSIGN_OR_RETURN(Graph graph, builder().Build());
    SLUICE_RETURN_IF_ERROR(DropUnused(graph));
    ModelInfo model;
    for (const auto& [name, layers] : outputs) {
      SLUICE_ASSIGN_OR_RETURN(model.signatures[name], SignatureOf(graph, layers));
    }
    GraphAccess::SetModel(graph, std::move(model));
    return graph;
  }

 private:
  const GraphBuilder& builder() const { return network_.graph; }
  void Keep(const Operation& operation) { kept_.push_back(operation.name()); }

  void AddParameters() {
    for (const schema::ParameterConfig& config : config_.parameters()) {
      const absl::StatusOr<Output> variable = AddParameter(builder(), config);
      if (!variable.ok()) faults_.emplace_back(variable.status().message());
      network_.parameters.try_emplace(config.name(), variable);
    }
  }

  void FindIdReaders() {
    for (const schema::LayerConfig& layer : config_.layers()) {
      const int label = IdLabelOf(layer);
      for (int i = 0; i < layer.inputs_size(); ++i) {
        if (i != label && layer.inputs(i).proj_conf().type() != "table") continue;
        network_.id_readers.try_emplace(layer.inputs(i).input_layer_name(), layer.name());
      }
    }
  }

  void AddLayer(const schema::LayerConfig& config) {
    if (config.name().empty() || BuilderState::Of(builder()).graph().IndexOf(config.name())) {
      faults_.push_back(absl::StrFormat("layer %s needs a name of its own", Quoted(config.name())));
      return;
    }
    Layer layer(config, network_);
    const bool is_ids = config.type() == "data" && network_.id_readers.contains(config.name());
    Output values;
    if (layer.Require(
            is_ids || !config.has_size() || (layer.size() > 0 && layer.size() <= INT32_MAX),
            "its size is %d, but must be from 1 to 2^31 - 1", config.size())) {
      values = config.type() == "data" ? AddData(layer, is_ids) : AddComputed(layer);
    }
    if (!layer.faults().empty()) values = AddStandIn(layer);
    Keep(values.operation());
    network_.layers.try_emplace(config.name(), Batch{values, layer.layout()});
  }

  Output AddData(Layer& layer, bool is_ids) {
    layer.Require(is_ids || layer.size() > 0, "it has no size");
    if (!layer.faults().empty()) return {};
    const std::string& name = layer.config().name();
    Output values =
        is_ids ? Placeholder(builder().Named(name), DType::kInt32, {kUnknownDim})
               : Placeholder(builder().Named(name), DType::kFloat, {kUnknownDim, layer.size()});
    const auto scope = builder().NameScope(name);
    const auto add_starts = [&](const char* kind) {
      const Output fed = Placeholder(builder().Named(kind), DType::kInt32, {kUnknownDim});
      starts_.insert(fed.operation().name());
      const auto own_scope = builder().NameScope(kind);
      return CheckedStarts(fed);
    };
    layer.set_layout({name, add_starts("starts"), add_starts("sub_starts")});
    return values;
  }

  Output AddComputed(Layer& layer) {
    const schema::LayerConfig& config = layer.config();
    Output values;
    {
      const auto scope = builder().NameScope(config.name());
      values = layer.Finish(SumOf(layer));
    }
    // An op's error is the layer's fault, and the next layer starts afresh.
    const absl::Status status = std::exchange(BuilderState::Of(builder()).status(), {});
    layer.Require(status.ok(), "%s", status.message());
    layer.Require(values.is_valid(), "it gives no values");
    if (!layer.faults().empty()) return {};

    Attrs attrs;
    if (config.error_clipping_threshold() > 0) {
      attrs.Set(annotation::kGradientLimit, config.error_clipping_threshold());
    }
    if (layer.gradient_scale != 1) attrs.Set(annotation::kGradientScale, layer.gradient_scale);
    return builder().Named(config.name()).AddOp("Identity", {values}, std::move(attrs)).output();
  }

  Output SumOf(Layer& layer) const {
    const auto found = types_.find(layer.config().type());
    if (found == types_.end()) {
      layer.Lack("layer type", layer.config().type());
      return {};
    }
    for (const schema::LayerInputConfig& input : layer.config().inputs()) {
      const std::string& argument = input.input_layer_argument();
      if (!argument.empty()) layer.Lack("input_layer_argument", argument);
    }
    const LayerType& type = found->second;
    const int count = layer.num_inputs();
    return layer.Require(count >= type.min_inputs && count <= type.max_inputs,
                         "it has %s, but a layer of type %s has %s", CountOf(count, "input"),
                         Quoted(found->first), InputCountOf(type))
               ? type.sum(layer)
               : Output();
  }

  // It has the layer's size and comes after what the layer reads, so the model keeps its outline.
  Output AddStandIn(const Layer& layer) const {
    std::vector<Operation> read;
    const auto note_parameter = [&](const std::string& name) {
      const auto found = network_.parameters.find(name);
      if (found == network_.parameters.end() || !found->second.ok()) return;
      read.push_back(found->second->operation());
    };
    for (const schema::LayerInputConfig& input : layer.config().inputs()) {
      const auto found = network_.layers.find(input.input_layer_name());
      if (found != network_.layers.end()) read.push_back(found->second.values.operation());
      note_parameter(input.input_parameter_name());
    }
    note_parameter(layer.config().bias_parameter_name());
    const auto after_inputs = builder().ControlDependencies(read);
    const PartialShape shape = {kUnknownDim, std::clamp<Dim>(layer.size(), 1, INT32_MAX)};
    return builder()
        .Named(layer.config().name())
        .AddOp("Placeholder", {},
               {{"dtype", DType::kFloat},
                {"shape", shape},
                {annotation::kImportFaults, layer.faults()}})
        .output();
  }

  // Layers are listed with the model, so a sub-model is no more than other outputs.
  std::map<std::string, Names> OutputsBySignature() {
    std::map<std::string, Names> outputs;
    const auto add = [&](const std::string& signature, const auto& layers) {
      for (const std::string& layer : layers) {
        if (network_.layers.contains(layer)) {
          outputs[signature].push_back(layer);
        } else {
          faults_.push_back(absl::StrFormat("output %s is not a layer", Quoted(layer)));
        }
      }
    };
    add("serving_default", config_.output_layer_names());
    for (const schema::SubModelConfig& part : config_.sub_models()) {
      if (part.is_recurrent_layer_group()) {
        faults_.push_back(
            absl::StrFormat("sub-model %s is a recurrent layer group, which Sluice does not import",
                            Quoted(part.name())));
      } else if (part.name() != "root") {
        add(part.name(), part.output_layer_names());
      }
    }
    return outputs;
  }

  // Starts that no layer reads may still be fed, but get a default, so as not to pass for inputs.
  absl::Status DropUnused(Graph& graph) const {
    SLUICE_ASSIGN_OR_RETURN(const std::set<int> needed, NeededFor(graph, kept_));
    std::vector<Node> nodes = GraphAccess::TakeNodes(graph);
    for (int i = 0; i < std::ssize(nodes); ++i) {
      Node& node = nodes[i];
      if (!needed.contains(i)) {
        if (!starts_.contains(node.name)) continue;
        node.op = "PlaceholderWithDefault";
        node.inputs = {{node.name + "/default"}};
        SLUICE_RETURN_IF_ERROR(graph.AddNode(
            {.name = node.inputs[0].node,
             .op = "Const",
             .attrs = {{"dtype", DType::kInt32}, {"value", Tensor::Vector<int32_t>({0})}}}));
      }
      SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(node)));
    }
    return absl::OkStatus();
  }

  const schema::ModelConfig& config_;
  const LayerTypes types_ = AllLayerTypes();
  Network network_;
  Names kept_;
  std::set<std::string> starts_;
  Names faults_;  // Those of no one layer.
};

}  // namespace

absl::StatusOr<Graph> Import(const Config& config) { return Importer(*config).Run(); }

}  // namespace sluice::internal::paddle
