// graph_seeds FOLDER writes small graphs in which each op of the registry runs.
#include <fstream>
#include <iostream>

#include <absl/strings/str_cat.h>

#include "core/state/variable.h"
#include "core/tensor/element_types.h"
#include "sluice/graph_io.h"
#include "tests/ops/node_search.h"

namespace sluice::testing {
namespace {

constexpr int kGraphsPerOp = 3;

class SeedWriter {
 public:
  // The nodes that the call's handles come from are there too.
  Graph GraphOf(const Call& call) {
    graph_ = {};
    Node node = {.name = call.node.name, .op = call.node.op->name, .attrs = call.node.attrs};
    for (int i = 0; i < std::ssize(call.inputs); ++i) {
      node.inputs.push_back(SourceOf(call.inputs[i], call.node.input_ports[i], node));
    }
    Add(node);
    for (int i = 0; i < std::ssize(call.outputs); ++i) {
      const Tensor& output = call.outputs[i];
      if (!internal::IsHandle(output.dtype())) continue;
      makers_[internal::ResourceOf(output, output.dtype())] = {graph_, {node.name, i}};
    }
    return graph_;
  }

 private:
  void Add(const Node& node) { graph_.AddNode(node).IgnoreError(); }

  TensorName SourceOf(const Tensor& value, const internal::Port& port, Node& reader) {
    const std::string name = absl::StrCat(reader.name, "/", reader.inputs.size());
    if (!internal::IsHandle(value.dtype())) return Constant(name, value);
    const auto variable = internal::VariableState::Of(value);
    if (!variable.ok() || !(*variable)->is_initialized()) {
      const auto& [graph, tensor] = makers_[internal::ResourceOf(value, value.dtype())];
      for (const Node& node : graph.nodes()) Add(node);
      return tensor;
    }
    const Tensor first = *(*variable)->Snapshot();
    const bool is_reference = port.arg->is_reference;
    Add({.name = name,
         .op = is_reference ? "VariableV2" : "VarHandleOp",
         .attrs = {{"dtype", first.dtype()}, {"shape", PartialShape::Unknown()}}});
    Add({.name = name + "/set",
         .op = is_reference ? "Assign" : "AssignVariableOp",
         .inputs = {{name}, Constant(name + "/first", first)},
         .attrs = {{is_reference ? "T" : "dtype", first.dtype()}}});
    reader.control_inputs.push_back(name + "/set");
    return {name};
  }

  TensorName Constant(const std::string& name, const Tensor& value) {
    Add({.name = name, .op = "Const", .attrs = {{"dtype", value.dtype()}, {"value", value}}});
    return {name};
  }

  Graph graph_;
  std::map<const internal::Resource*, std::pair<Graph, TensorName>> makers_;
};

void WriteSeeds(const std::filesystem::path& folder) {
  NodeSearch search(1);
  SeedWriter writer;
  for (const internal::OpDef* op : SearchableOps()) {
    for (int i = 0; i < kGraphsPerOp; ++i) {
      const absl::StatusOr<Call> call = search.Find(*op, HintFor(op->name), i == 0 ? 2000 : 20);
      if (!call.ok()) {
        if (i == 0) std::cerr << "no graph for " << op->name << ": " << call.status() << "\n";
        break;
      }
      std::ofstream(folder / absl::StrCat(op->name, i), std::ios::binary)
          << *SerializeGraph(writer.GraphOf(*call), GraphFormat::kBinary);
    }
  }
}

}  // namespace
}  // namespace sluice::testing

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  sluice::testing::WriteSeeds(argv[1]);
}
