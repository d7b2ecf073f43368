// Adding a GraphDef to a graph, under new names and with new inputs.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "bindings/c/graph/graph.h"
#include "bindings/c/values/status.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/wire/graph_def.h"
#include "core/words.h"

struct TF_ImportGraphDefOptions {
  using Source = std::pair<std::string, int>;  // A node, and an output or Endpoint::kControl.

  std::string prefix;
  std::string default_device;
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  std::map<Source, TF_Output> replacements;
  std::vector<TF_Operation*> control_inputs;
  std::vector<Source> wanted_outputs;
  std::vector<std::string> wanted_operations;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  // The replacements for what the GraphDef neither has nor reads.
  std::vector<std::string> missing_nodes;
  std::vector<int> missing_indices;
  std::vector<const char*> missing_names;  // They point into missing_nodes.
};

namespace sluice::c_api {
namespace {

class Importer {
 public:
  Importer(TF_Graph& graph, const TF_ImportGraphDefOptions& options, Graph source)
      : graph_(graph), options_(options), source_(std::move(source)) {}

  absl::StatusOr<TF_ImportGraphDefResults> Run() && {
    SLUICE_RETURN_IF_ERROR(CheckOptions());
    SLUICE_RETURN_IF_ERROR(ChooseNames());
    Graph renamed;
    GraphAccess::Functions(renamed) = GraphAccess::Functions(source_);
    for (const Node& node : source_.nodes()) {
      SLUICE_ASSIGN_OR_RETURN(
          Node copy, WithContext(internal::DescribeNode(node.name, node.op), Rename(node)));
      if (auto rest = GraphAccess::NodeRemainders(source_).extract(node.name)) {
        GraphAccess::NodeRemainders(renamed)[copy.name] = std::move(rest.mapped());
      }
      SLUICE_RETURN_IF_ERROR(renamed.AddNode(std::move(copy)));
    }
    SLUICE_RETURN_IF_ERROR(graph_.Add(std::move(renamed)));
    return Results();
  }

 private:
  using GraphAccess = internal::GraphAccess;
  using Source = TF_ImportGraphDefOptions::Source;
  static constexpr int kControl = internal::Endpoint::kControl;

  absl::Status CheckOptions() const {
    for (const auto& [source, output] : options_.replacements) {
      SLUICE_RETURN_IF_ERROR(source.second == kControl ? graph_.Check(output.oper)
                                                       : graph_.NameOf(output).status());
    }
    for (const TF_Operation* input : options_.control_inputs)
      SLUICE_RETURN_IF_ERROR(graph_.Check(input));
    std::vector<std::string> wanted = options_.wanted_operations;
    for (const Source& output : options_.wanted_outputs) {
      if (!options_.replacements.contains(output)) wanted.push_back(output.first);
    }
    for (const std::string& name : wanted) {
      if (source_.Find(name) != nullptr) continue;
      return InvalidArgument("%s is to be returned, but is not in the GraphDef",
                             internal::Quoted(name));
    }
    return absl::OkStatus();
  }

  absl::Status ChooseNames() {
    prefix_ = std::string(absl::StripSuffix(options_.prefix, "/"));
    if (!prefix_.empty()) {
      SLUICE_RETURN_IF_ERROR(CheckNodeName(prefix_));
      if (options_.uniquify_prefix) prefix_ = graph_.FreeName(prefix_);
      prefix_ += "/";
    }
    for (const Node& node : source_.nodes()) {
      std::string name = prefix_ + node.name;
      if (options_.uniquify_names && prefix_.empty()) {
        const auto is_taken = [&] {
          return graph_.IsTaken(name) || (name != node.name && source_.Find(name) != nullptr);
        };
        for (int suffix = 1; is_taken(); ++suffix) name = absl::StrCat(node.name, "_", suffix);
      }
      names_[node.name] = std::move(name);
    }
    return absl::OkStatus();
  }

  // What stands in the graph for a tensor or a node of the GraphDef.
  absl::StatusOr<TensorName> Translate(const Source& source) {
    if (const auto found = options_.replacements.find(source);
        found != options_.replacements.end()) {
      used_.insert(source);
      return TensorName{found->second.oper->node.name, found->second.index};
    }
    const auto name = names_.find(source.first);
    if (name != names_.end()) return TensorName{name->second, source.second};
    return InvalidArgument("its input %s is not in the GraphDef", internal::Quoted(source.first));
  }

  absl::StatusOr<Node> Rename(Node node) {
    const size_t num_inputs = node.inputs.size() + node.control_inputs.size();
    size_t num_replaced = 0;
    for (TensorName& input : node.inputs) {
      num_replaced += options_.replacements.count({input.node, input.index});
      SLUICE_ASSIGN_OR_RETURN(input, Translate({input.node, input.index}));
    }
    for (std::string& input : node.control_inputs) {
      num_replaced += options_.replacements.count({input, kControl});
      SLUICE_ASSIGN_OR_RETURN(const TensorName translated, Translate({input, kControl}));
      input = translated.node;
    }
    // Any other node waits by way of its inputs.
    for (const TF_Operation* input : options_.control_inputs) {
      if (num_replaced == num_inputs &&
          std::ranges::count(node.control_inputs, input->node.name) == 0) {
        node.control_inputs.push_back(input->node.name);
      }
    }
    node.name = names_.at(node.name);
    if (node.device.empty()) node.device = options_.default_device;
    RenameInAttrs(node.attrs);
    return node;
  }

  void RenameInAttrs(Attrs& attrs) const {
    namespace annotation = internal::annotation;
    if (const auto* frame = attrs.get_if<std::string>("frame_name")) {
      attrs.Set("frame_name", prefix_ + *frame);
    }
    auto colocations = attrs.get<std::vector<std::string>>(annotation::kColocations);
    for (std::string& entry : colocations) {
      const auto name = names_.find(absl::StripPrefix(entry, annotation::kColocationPrefix));
      if (name != names_.end()) entry = annotation::kColocationPrefix + name->second;
    }
    if (!colocations.empty()) attrs.Set(annotation::kColocations, std::move(colocations));
  }

  absl::StatusOr<TF_ImportGraphDefResults> Results() {
    TF_ImportGraphDefResults results;
    for (const Source& wanted : options_.wanted_outputs) {
      SLUICE_ASSIGN_OR_RETURN(const TensorName name, Translate(wanted));
      results.outputs.push_back({graph_.Find(name.node), name.index});
    }
    for (const std::string& wanted : options_.wanted_operations) {
      results.operations.push_back(graph_.Find(names_.at(wanted)));
    }
    for (const auto& [source, replacement] : options_.replacements) {
      const auto name = names_.find(source.first);
      const bool exists =
          name != names_.end() && source.second < graph_.Find(name->second)->typed.num_outputs();
      if (exists || used_.contains(source)) continue;
      results.missing_nodes.push_back(source.first);
      results.missing_indices.push_back(source.second);
    }
    return results;
  }

  TF_Graph& graph_;
  const TF_ImportGraphDefOptions& options_;
  Graph source_;
  std::string prefix_;
  absl::flat_hash_map<std::string, std::string> names_;  // From the old to the new.
  std::set<Source> used_;
};

absl::StatusOr<TF_ImportGraphDefResults> Import(TF_Graph& graph, const TF_Buffer& graph_def,
                                                const TF_ImportGraphDefOptions& options) {
  std::optional<internal::SplitGraph> split =
      internal::SplitGraph::Parse({static_cast<const char*>(graph_def.data), graph_def.length});
  if (!split)
    return InvalidArgument("the %d bytes are not a serialised GraphDef", graph_def.length);
  const proto::VersionDef versions = split->rest.versions();
  SLUICE_ASSIGN_OR_RETURN(Graph source, internal::DecodeGraph(*std::move(split)));
  const std::scoped_lock lock(graph.mutex);
  SLUICE_ASSIGN_OR_RETURN(auto results, Importer(graph, options, std::move(source)).Run());
  // The producer stays, since the nodes have been respelled as it would write them.
  graph.versions.set_min_consumer(std::max(graph.versions.min_consumer(), versions.min_consumer()));
  return results;
}

}  // namespace

extern "C" {

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() { return new TF_ImportGraphDefOptions; }

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  options->prefix = prefix;
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  options->default_device = device;
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char enable) {
  options->uniquify_names = enable != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char enable) {
  options->uniquify_prefix = enable != 0;
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* node,
                                             int index, TF_Output replacement) {
  options->replacements[{node, index}] = replacement;
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* node, TF_Operation* replacement) {
  constexpr int kControl = internal::Endpoint::kControl;
  options->replacements[{node, kControl}] = {replacement, kControl};
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* operation) {
  options->control_inputs.push_back(operation);
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* node,
                                             int index) {
  options->wanted_outputs.emplace_back(node, index);
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* node) {
  options->wanted_operations.emplace_back(node);
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->wanted_outputs.size());
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return static_cast<int>(options->wanted_operations.size());
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  Report(status, [&] { return Import(*graph, *graph_def, *options).status(); });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int num_outputs,
                                             TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    if (num_outputs != std::ssize(options->wanted_outputs)) {
      return InvalidArgument("the options ask for %d outputs, but there is room for %d",
                             options->wanted_outputs.size(), num_outputs);
    }
    SLUICE_ASSIGN_OR_RETURN(const auto results, Import(*graph, *graph_def, *options));
    std::ranges::copy(results.outputs, outputs);
    return absl::OkStatus();
  });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  auto* const results = ReportNew<TF_ImportGraphDefResults>(
      status, [&] { return Import(*graph, *graph_def, *options); });
  if (results == nullptr) return nullptr;
  for (const std::string& node : results->missing_nodes)
    results->missing_names.push_back(node.c_str());
  return results;
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) {
  *count = static_cast<int>(results->outputs.size());
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations) {
  *count = static_cast<int>(results->operations.size());
  *operations = results->operations.data();
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* count, const char*** nodes,
                                                        int** indices) {
  *count = static_cast<int>(results->missing_names.size());
  *nodes = results->missing_names.data();
  *indices = results->missing_indices.data();
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }

}  // extern "C"
}  // namespace sluice::c_api
