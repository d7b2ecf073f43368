#include "importers/tensorflow/saved_gradients.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "core/graph/annotations.h"
#include "core/graph/unique_names.h"
#include "core/wire/graph_def.h"
#include "core/words.h"
#include "importers/tensorflow/captures.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

// The Python function returned a gradient or None for each input. The saved one has only tensors.
absl::StatusOr<std::vector<int64_t>> TargetsBySignature(const proto::StructuredValue& returned) {
  constexpr int kMostPartsOfSlices = 3;  // Values, indices and a shape.
  std::vector<const proto::StructuredValue*> items;
  for (const auto& item : returned.list_value().values()) items.push_back(&item);
  for (const auto& item : returned.tuple_value().values()) items.push_back(&item);
  if (items.empty()) items.push_back(&returned);
  std::vector<int64_t> targets;
  for (int64_t input = 0; input < std::ssize(items); ++input) {
    const proto::TypeSpecProto& spec = items[input]->type_spec_value();
    if (items[input]->has_tensor_spec_value()) {
      targets.push_back(input);
    } else if (spec.type_spec_class() == proto::TypeSpecProto::INDEXED_SLICES_SPEC) {
      targets.insert(targets.end(), std::clamp(spec.num_flat_components(), 0, kMostPartsOfSlices),
                     input);
    } else if (!items[input]->has_none_value()) {
      return Unimplemented("its result for input %d is neither a tensor nor slices of one", input);
    }
  }
  return targets;
}

absl::StatusOr<std::vector<int64_t>> TargetsByCount(const proto::NodeDef& node,
                                                    const proto::OpDef& function) {
  // tf.custom_gradient passes its first result through an IdentityN, and gives that no gradient.
  const int skipped = CountDataInputs(node) - function.output_arg_size();
  if (function.input_arg_size() != CountDataInputs(node) ||
      (skipped != 0 && (skipped != 1 || node.op() != "IdentityN"))) {
    return InvalidArgument("only the SavedModel that the graph came from says how to call it");
  }
  std::vector<int64_t> targets(function.output_arg_size());
  std::iota(targets.begin(), targets.end(), skipped);
  return targets;
}

class GradientLinker {
 public:
  GradientLinker(const proto::GraphDef& graph, const proto::SavedObjectGraph& objects,
                 const ObjectNodes& object_nodes)
      : objects_(objects), object_nodes_(object_nodes), tracer_(graph) {
    absl::flat_hash_map<std::string, const proto::OpDef*> by_name;
    for (const proto::FunctionDef& function : graph.library().function()) {
      by_name.emplace(function.signature().name(), &function.signature());
    }
    for (const proto::RegisteredGradient& gradient : graph.library().registered_gradients()) {
      const auto function = by_name.find(gradient.gradient_func());
      if (function != by_name.end()) gradients_[gradient.registered_op_type()] = function->second;
    }
  }

  // `owner` is the function that has the nodes. It is empty for the graph.
  void LinkAll(const proto::OpDef& owner, NodeDefs& nodes) {
    Scope scope = {owner.name()};
    for (const proto::NodeDef& node : nodes) scope.names.Reserve(node.name());
    for (const auto& argument : owner.input_arg()) scope.names.Reserve(argument.name());
    for (proto::NodeDef& node : nodes) {
      const auto gradient = gradients_.find(AttrOf(node, annotation::kGradientOpType).s());
      if (gradient == gradients_.end() || node.attr().contains(annotation::kGradientFunction) ||
          node.attr().contains(annotation::kGradientFault)) {
        continue;
      }
      const absl::StatusOr<Attrs> link = Link(node, *gradient->second, scope);
      for (const auto& [name, value] :
           link.value_or(Attrs{{annotation::kGradientFault, link.status().message()}})) {
        (*node.mutable_attr())[name] = EncodeAttr(value);
      }
    }
    for (auto& [id, copy] : scope.copies) nodes.Add(std::move(copy));
  }

 private:
  struct Scope {
    std::string function;
    UniqueNames names = {};
    std::map<int, proto::NodeDef> copies = {};  // Of variables and constants, by object.
  };

  absl::StatusOr<Attrs> Link(const proto::NodeDef& node, const proto::OpDef& function,
                             Scope& scope) {
    // TensorFlow traced it with an upstream gradient for each input, and captures come after those.
    std::vector<std::string> arguments(CountDataInputs(node));
    std::vector<int64_t> targets;
    const auto described = objects_.concrete_functions().find(function.name());
    if (described == objects_.concrete_functions().end()) {
      SLUICE_ASSIGN_OR_RETURN(targets, TargetsByCount(node, function));
    } else {
      SLUICE_ASSIGN_OR_RETURN(targets, TargetsBySignature(described->second.output_signature()));
      for (const int id : described->second.bound_inputs()) {
        SLUICE_ASSIGN_OR_RETURN(arguments.emplace_back(), Capture(id, scope));
      }
    }
    return Attrs{{annotation::kGradientFunction, FunctionAttr{function.name()}},
                 {annotation::kGradientArguments, std::move(arguments)},
                 {annotation::kGradientTargets, std::move(targets)}};
  }

  // The name in `scope` of an object that a gradient function captured.
  absl::StatusOr<std::string> Capture(int id, Scope& scope) {
    const proto::SavedObject& object = ObjectAt(objects_, id);
    if (object.has_captured_tensor()) {
      const proto::CapturedTensor& captured = object.captured_tensor();
      if (const auto tensor = tracer_.Find(captured, scope.function)) return tensor->ToString();
      return Unimplemented("it reads %s of function %s, which is not passed on to this node's",
                           Quoted(captured.name()), Quoted(captured.concrete_function()));
    }
    const auto node = object_nodes_.find(id);
    if (node == object_nodes_.end()) {
      return Unimplemented("it reads an object that is not a tensor, a variable or a constant");
    }
    // The forward pass need not use the object, so the function gets a node of its own for it.
    const auto [entry, is_new] = scope.copies.try_emplace(id, *node->second);
    proto::NodeDef& copy = entry->second;
    if (is_new) {
      if (object.has_variable()) {
        (*copy.mutable_attr())["shared_name"].set_s(SharedNameOf(*node->second));
      }
      copy.set_name(scope.names.Take("captured/" + copy.name()));
      copy.clear_input();
    }
    return copy.name();
  }

  const proto::SavedObjectGraph& objects_;
  const ObjectNodes& object_nodes_;
  CaptureTracer tracer_;
  absl::flat_hash_map<std::string, const proto::OpDef*> gradients_;  // By the name that nodes give.
};

}  // namespace

void LinkSavedGradients(proto::GraphDef& graph, const proto::SavedObjectGraph& objects,
                        const ObjectNodes& object_nodes) {
  if (graph.library().registered_gradients().empty()) return;
  GradientLinker linker(graph, objects, object_nodes);
  for (proto::FunctionDef& function : *graph.mutable_library()->mutable_function()) {
    linker.LinkAll(function.signature(), *function.mutable_node_def());
  }
  linker.LinkAll(proto::OpDef(), *graph.mutable_node());
}

}  // namespace sluice::internal
