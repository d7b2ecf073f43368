// The outline of a Graph. It checks each node as a run would, but goes on past a fault.

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

#include "core/flow/lower.h"
#include "core/graph/annotations.h"
#include "core/graph/graph_access.h"
#include "core/graph/variable_identity.h"
#include "core/typed/shape_inference.h"
#include "core/words.h"
#include "inspect/outline/outline.h"
#include "inspect/outline/roles.h"
#include "sluice/kernel.h"

namespace sluice::internal {
namespace {

// TensorFlow's names tell what an op that Sluice lacks does to variables and checkpoints.
StateRole GuessStateRole(absl::string_view op) {
  if (absl::StartsWith(op, "Save")) return StateRole::kSaves;
  if (absl::StartsWith(op, "Restore")) return StateRole::kRestores;
  if (absl::StrContains(op, "Initialized")) return StateRole::kIgnoresValue;
  op = absl::StripPrefix(absl::StripPrefix(op, "Resource"), "Sparse");
  if (absl::StartsWith(op, "Apply")) return StateRole::kAppliesGradient;
  const bool updates = absl::StartsWith(op, "Assign") || absl::StartsWith(op, "Scatter");
  return updates ? StateRole::kUpdates : StateRole::kNone;
}

TensorKind KindOfOutputs(const Node& node, const OpTraits& traits) {
  // It stands for a layer that could not be imported.
  if (node.attrs.Find(annotation::kImportFaults) != nullptr) return TensorKind::kArray;
  const std::string& op = node.op;
  if (traits.declares_variable()) return TensorKind::kVariable;
  if (op == "Placeholder" || op == "PlaceholderV2") return TensorKind::kPlaceholder;
  return op == "Const" ? TensorKind::kConstant : TensorKind::kArray;
}

class Outliner {
 public:
  Outliner(const Graph& graph, const OpRegistry& ops, Dim batch)
      : original_(graph), graph_(Lower(graph, ops, Loops::kLower)), ops_(ops), batch_(batch) {}

  Outline Run() && {
    for (const Node& node : graph_.nodes()) Declare(node);
    for (int id = 0; id < std::ssize(graph_.nodes()); ++id) Link(id);
    for (const auto& [name, signature] : graph_.signatures()) AddSignature(name, signature);
    const std::string& init_node = GraphAccess::Model(graph_).init_node;
    if (const auto id = graph_.IndexOf(TensorName::Parse(init_node).node))
      outline_.initializers = {*id};
    outline_.Sort();
    constants_.resize(outline_.values.size());
    for (const int id : outline_.order) {
      if (typed_[id]) Check(id, *typed_[id]);
      TakeNotedShapes(outline_.nodes[id]);
    }
    FindRoles(original_, typed_, outline_);
    return std::move(outline_);
  }

 private:
  void AddFault(Outline::Fault::Kind kind, int id, absl::string_view message, int input = -1) {
    outline_.faults.push_back({kind, id, std::string(message), input});
  }

  int AddOutput(int id, int index, const Port& port) {
    Outline::Node& node = outline_.nodes[id];
    const int value = outline_.FindOrMention(TensorName{node.name, index}.ToString());
    Outline::Value& output = outline_.values[value];
    output.is_defined = true;
    output.kind = KindOfOutputs(graph_.nodes()[id], node.traits);
    output.dtype = node.is_function ? port.dtype : node.attrs.get<DType>("dtype");
    output.producers = {id};
    node.outputs.push_back(value);
    ports_.resize(outline_.values.size(), {nullptr, DType::kInvalid});
    ports_[value] = port;
    return value;
  }

  void Declare(const Node& node) {
    const int id = static_cast<int>(outline_.nodes.size());
    const OpDef* const def = ops_.Find(node.op);
    const OpTraits traits =
        def != nullptr ? def->traits : OpTraits{.state = GuessStateRole(node.op)};
    const TensorKind kind = KindOfOutputs(node, traits);
    outline_.nodes.push_back({.name = node.name,
                              .op = node.op,
                              .meaning = node.op,
                              .def = def,
                              .traits = traits,
                              .attrs = node.attrs,
                              .is_function = kind == TensorKind::kArray,
                              .is_inlined = original_.Find(node.name) == nullptr});
    for (const std::string& fault :
         node.attrs.get<std::vector<std::string>>(annotation::kImportFaults)) {
      AddFault(Outline::Fault::kImport, id, fault);
    }
    typed_.emplace_back();
    if (def == nullptr) return;
    absl::StatusOr<TypedNode> typed = TypedNode::Bind(node, *def);
    if (absl::IsUnimplemented(typed.status())) {
      NoteLack(id, typed.status());
    } else if (!typed.ok()) {
      AddFault(Outline::Fault::kOther, id, typed.status().message());
    }
    if (!typed.ok()) return;
    // A program with ops of its own may keep their kernels anywhere.
    if (&ops_ == &GlobalOps() && GlobalKernels().Find(node.op, typed->attrs) == nullptr) {
      outline_.nodes[id].lack = "no kernel fits its dtypes.";
    }
    typed_[id] = *std::move(typed);
    if (kind == TensorKind::kVariable && SharesAnEarlierVariable(node)) return;
    for (int i = 0; i < typed_[id]->num_outputs(); ++i) {
      AddOutput(id, i, typed_[id]->output_ports[i]);
    }
  }

  bool SharesAnEarlierVariable(const Node& node) {
    const auto [first, is_new] =
        shared_.try_emplace(VariableIdentity(node.name, node.attrs), outline_.values.size());
    if (!is_new) outline_.value_named[TensorName{node.name}.ToString()] = first->second;
    return !is_new;
  }

  // A node with no signature has whatever outputs are asked of it.
  int ValueOf(const TensorName& tensor) {
    const std::optional<int> id = graph_.IndexOf(tensor.node);
    const bool is_new = !outline_.value_named.contains(tensor.ToString());
    if (is_new && id && !typed_[*id])
      return AddOutput(*id, tensor.index, {nullptr, DType::kInvalid});
    return outline_.FindOrMention(tensor.ToString());
  }

  void Link(int id) {
    const Node& node = graph_.nodes()[id];
    for (const TensorName& input : node.inputs) outline_.AddInput(id, ValueOf(input));
    for (const std::string& name : node.control_inputs) {
      if (const std::optional<int> earlier = graph_.IndexOf(name)) {
        outline_.nodes[id].after.push_back(*earlier);
        outline_.nodes[*earlier].is_waited_for = true;
      } else {
        outline_.values[outline_.FindOrMention(name)].readers.push_back(id);
      }
    }
    if (!typed_[id] && !outline_.nodes[id].is_waited_for) ValueOf({node.name});
  }

  void AddSignature(const std::string& name, const Signature& signature) {
    Outline::Entrance& entrance = outline_.signatures.emplace_back(Outline::Entrance{name});
    for (const auto& [key, tensor] : signature.inputs) {
      entrance.inputs.push_back(ValueOf(TensorName::Parse(tensor)));
    }
    for (const auto& [key, tensor] : signature.outputs) {
      const TensorName output = TensorName::Parse(tensor);
      const std::optional<int> id = graph_.IndexOf(output.node);
      if (id && typed_[*id] && typed_[*id]->num_outputs() == 0) {
        entrance.targets.push_back(*id);
        continue;
      }
      const int value = entrance.outputs.emplace_back(ValueOf(output));
      if (std::ranges::count(outline_.outputs, value) == 0) outline_.outputs.push_back(value);
    }
  }

  void NoteLack(int id, const absl::Status& why) {
    outline_.nodes[id].def = nullptr;
    outline_.nodes[id].lack = absl::StrCat(absl::StripSuffix(why.message(), "."), ".");
  }

  void CheckInputs(int id, const TypedNode& typed) {
    for (int i = 0; i < typed.num_inputs(); ++i) {
      const int value = outline_.nodes[id].inputs[i];
      Outline::Value& input = outline_.values[value];
      const Port& wanted = typed.input_ports[i];
      if (!input.is_defined) continue;
      const Port& given = ports_[value];
      const auto describe = [&](const std::string& text) {
        return absl::StrFormat("input %s is %s, %s", PortName(typed.input_ports, i),
                               Quoted(input.name), text);
      };
      if (given.arg == nullptr) {
        input.dtype = wanted.dtype;
      } else if (given.dtype != wanted.dtype) {
        AddFault(
            Outline::Fault::kDType, id,
            describe(absl::StrFormat("which is %s, but must be %s", given.dtype, wanted.dtype)),
            value);
      } else if (wanted.arg->is_reference && !given.arg->is_reference) {
        AddFault(Outline::Fault::kOther, id, describe("but must be a reference variable"));
      }
    }
  }

  void Check(int id, const TypedNode& typed) {
    const Outline::Node& node = outline_.nodes[id];
    if (std::ssize(node.inputs) != typed.num_inputs()) {
      AddFault(Outline::Fault::kOther, id,
               absl::StrFormat("it has %s, but needs %d", CountOf(std::ssize(node.inputs), "input"),
                               typed.num_inputs()));
      return;
    }
    const size_t earlier_faults = outline_.faults.size();
    CheckInputs(id, typed);
    if (outline_.faults.size() > earlier_faults) return;

    // What comes from an earlier iteration has no shape yet, so a loop's variables have none.
    std::vector<InputFacts> inputs;
    inputs.reserve(node.inputs.size());
    for (const int input : node.inputs) {
      inputs.push_back({&outline_.values[input].shape, constants_[input].get()});
    }
    std::vector<TensorFacts> outputs(typed.num_outputs());
    const absl::Status status = InferShapes(typed, absl::MakeSpan(inputs), absl::MakeSpan(outputs));
    if (absl::IsUnimplemented(status)) {
      NoteLack(id, status);
    } else if (!status.ok()) {
      AddFault(Outline::Fault::kShape, id, status.message());
    }
    for (size_t i = 0; status.ok() && i < node.outputs.size(); ++i) {
      Outline::Value& output = outline_.values[node.outputs[i]];
      output.shape = outputs[i].shape;
      constants_[node.outputs[i]] = outputs[i].value;
      if (output.kind == TensorKind::kPlaceholder) CloseBatch(output.shape);
    }
  }

  void CloseBatch(PartialShape& shape) const {
    if (shape.rank() == 0 || shape.dim(0) != kUnknownDim) return;
    Dims dims = shape.dims();
    dims.front() = batch_;
    shape = PartialShape(std::move(dims));
  }

  // TensorFlow may have noted what it inferred, also of ops that Sluice lacks.
  void TakeNotedShapes(const Outline::Node& node) {
    const auto noted = node.attrs.get<std::vector<PartialShape>>("_output_shapes");
    for (const int id : node.outputs) {
      Outline::Value& output = outline_.values[id];
      const int index = TensorName::Parse(output.name).index;
      if (!node.is_function || index >= std::ssize(noted) || output.dtype == DType::kResource ||
          output.dtype == DType::kVariant) {
        continue;
      }
      const auto is_size = [](Dim dim) { return dim >= kUnknownDim; };
      if (noted[index].rank() > kMaxRank || !std::ranges::all_of(noted[index].dims(), is_size)) {
        continue;
      }
      output.shape = Merge(output.shape, noted[index]).value_or(output.shape);
    }
  }

  const Graph& original_;
  const Graph graph_;
  const OpRegistry& ops_;
  const Dim batch_;
  Outline outline_;
  std::vector<std::optional<TypedNode>> typed_;  // For each node, if it has a signature.
  std::vector<Port> ports_;                      // For each tensor that is defined.
  std::vector<std::shared_ptr<const Tensor>> constants_;
  absl::flat_hash_map<std::string, int> shared_;  // Variables, by container and shared name.
};

}  // namespace

Outline OutlineOf(const Graph& graph, const OpRegistry& ops, Dim batch) {
  return Outliner(graph, ops, batch).Run();
}

}  // namespace sluice::internal
