#include "bindings/c/graph/function.h"

#include <farmhash.h>

#include <algorithm>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "bindings/c/values/attrs.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "core/graph/graph_access.h"
#include "core/wire/graph_def.h"
#include "core/words.h"

namespace sluice::c_api {
namespace {

class FunctionMaker {
 public:
  FunctionMaker(const TF_Graph& graph, const FunctionSpec& spec) : graph_(graph), spec_(spec) {}

  absl::StatusOr<proto::FunctionDef> Make() && {
    for (const std::string& name : spec_.output_names) {
      if (taken_.insert(name).second) continue;
      return InvalidArgument("two outputs are named %s", internal::Quoted(name));
    }
    SLUICE_RETURN_IF_ERROR(AddArguments());
    SLUICE_ASSIGN_OR_RETURN(const std::vector<const TF_Operation*> operations, Operations());
    for (const TF_Operation* operation : operations) names_[operation] = Take(operation->node.name);
    for (const TF_Operation* operation : operations) SLUICE_RETURN_IF_ERROR(AddCopyOf(*operation));
    for (const TF_Output output : spec_.outputs) {
      SLUICE_ASSIGN_OR_RETURN(body_.results.emplace_back(), Translate(output));
      body_.result_types.push_back(DTypeOf(output));
    }
    proto::FunctionDef def = internal::Function(spec_.name, body_, GlobalOps()).def();
    NameOutputs(def);
    SLUICE_RETURN_IF_ERROR(AddControlOutputs(def));
    for (const TF_Operation* operation : operations)
      NoteInSignature(*operation, *def.mutable_signature());
    return def;
  }

 private:
  std::string Take(const std::string& name) {
    std::string free = name;
    for (int suffix = 0; !taken_.insert(free).second; ++suffix)
      free = absl::StrCat(name, "_", suffix);
    return free;
  }

  // The name of an argument is in lower case, and starts with a letter.
  std::string TakeForArgument(std::string name) {
    for (char& c : name) c = absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '_';
    name.erase(name.begin(), std::ranges::find_if(name, absl::ascii_isalpha));
    return Take(name.empty() ? "unknown" : name);
  }

  absl::Status AddArguments() {
    for (const TF_Output input : spec_.inputs) {
      SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph_.NameOf(input));
      body_.arguments.push_back(TakeForArgument(name.node));
      body_.argument_types.push_back(DTypeOf(input));
      if (!arguments_.emplace(std::pair(input.oper, input.index), body_.arguments.back()).second) {
        return InvalidArgument("%s is among the inputs twice", internal::Quoted(name.ToString()));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<const TF_Operation*>> Operations() const {
    if (spec_.operations) {
      for (const TF_Operation* operation : *spec_.operations)
        SLUICE_RETURN_IF_ERROR(graph_.Check(operation));
      return *spec_.operations;
    }
    for (const TF_Output input : spec_.inputs) {
      if (input.oper->typed.num_outputs() == 1) continue;
      return InvalidArgument(
          "the input %s has several outputs, so the body's operations must be listed",
          internal::Quoted(input.oper->node.name));
    }
    std::vector<const TF_Operation*> operations;
    for (size_t id = 0; id < graph_.size(); ++id) {
      if (!arguments_.contains({&graph_[id], 0})) operations.push_back(&graph_[id]);
    }
    return operations;
  }

  absl::StatusOr<TensorName> Translate(TF_Output output) const {
    SLUICE_ASSIGN_OR_RETURN(const TensorName name, graph_.NameOf(output));
    const auto argument = arguments_.find({output.oper, output.index});
    if (argument != arguments_.end()) return TensorName{argument->second};
    const auto node = names_.find(output.oper);
    if (node != names_.end()) return TensorName{node->second, output.index};
    return InvalidArgument("%s is needed, but is neither an input nor in the body",
                           internal::Quoted(name.ToString()));
  }

  absl::StatusOr<std::string> Translate(const TF_Operation* operation) const {
    SLUICE_RETURN_IF_ERROR(graph_.Check(operation));
    if (const auto node = names_.find(operation); node != names_.end()) return node->second;
    SLUICE_ASSIGN_OR_RETURN(TensorName argument,
                            Translate({const_cast<TF_Operation*>(operation), 0}));
    return std::move(argument.node);
  }

  absl::Status AddCopyOf(const TF_Operation& operation) {
    Node& node = body_.nodes.emplace_back(operation.node);
    node.name = names_.at(&operation);
    // A body names tensors by the outputs of their ops, so a call of a function needs an op.
    if (operation.is_bound()) {
      node.op = operation.typed.op->name;
      node.attrs = operation.typed.attrs;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(node.inputs[i], Translate(operation.inputs[i]));
    }
    for (size_t i = 0; i < node.control_inputs.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(node.control_inputs[i], Translate(operation.control_inputs[i]));
    }
    return absl::OkStatus();
  }

  void NameOutputs(proto::FunctionDef& def) {
    const auto tensors = std::exchange(*def.mutable_ret(), {});
    for (int i = 0; i < std::ssize(spec_.outputs); ++i) {
      std::string& name = *def.mutable_signature()->mutable_output_arg(i)->mutable_name();
      const std::string& tensor = tensors.at(name);
      name = spec_.output_names.empty() ? TakeForArgument(spec_.outputs[i].oper->node.name)
                                        : spec_.output_names[i];
      (*def.mutable_ret())[name] = tensor;
    }
  }

  absl::Status AddControlOutputs(proto::FunctionDef& def) const {
    for (size_t i = 0; i < spec_.control_outputs.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(const std::string node, Translate(spec_.control_outputs[i]));
      const std::string& name =
          spec_.control_output_names.empty() ? node : spec_.control_output_names[i];
      def.mutable_signature()->add_control_output(name);
      (*def.mutable_control_ret())[name] = node;
    }
    return absl::OkStatus();
  }

  // A function has state if its body does, and an attr for each placeholder there.
  static void NoteInSignature(const TF_Operation& operation, proto::OpDef& signature) {
    const internal::OpDef* const op = GlobalOps().Find(operation.node.op);
    if (op == nullptr) return;
    if (op->is_stateful) signature.set_is_stateful(true);
    for (const auto& [name, value] : operation.node.attrs) {
      if (value.get_if<internal::OpaqueAttr>() == nullptr || op->FindAttr(name) == nullptr)
        continue;
      const std::string placeholder = internal::EncodeAttr(value).placeholder();
      if (placeholder.empty() ||
          std::ranges::count(signature.attr(), placeholder, &proto::OpDef::AttrDef::name) > 0) {
        continue;
      }
      proto::OpDef::AttrDef& attr = *signature.add_attr();
      attr.set_name(placeholder);
      attr.set_type(KindName(*op->FindAttr(name)));
    }
  }

  const TF_Graph& graph_;
  const FunctionSpec& spec_;
  absl::flat_hash_set<std::string> taken_;
  std::map<std::pair<const TF_Operation*, int>, std::string> arguments_;
  absl::flat_hash_map<const TF_Operation*, std::string> names_;
  internal::FunctionBody body_;
};

// Equal functions get equal suffixes.
absl::Status AppendHash(proto::FunctionDef& def) {
  const std::unique_ptr<TF_Buffer, decltype(&TF_DeleteBuffer)> bytes(TF_NewBuffer(),
                                                                     TF_DeleteBuffer);
  SLUICE_RETURN_IF_ERROR(Serialize(def, *bytes));
  absl::StrAppend(
      def.mutable_signature()->mutable_name(), "_",
      absl::Hex(util::Fingerprint64(static_cast<const char*>(bytes->data), bytes->length)));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<proto::FunctionDef> MakeFunction(const TF_Graph& graph, const FunctionSpec& spec) {
  const std::scoped_lock lock(graph.mutex);
  return WithContext("function " + internal::Quoted(spec.name), FunctionMaker(graph, spec).Make());
}

extern "C" {

TF_Function* TF_GraphToFunction(const TF_Graph* graph, const char* name, unsigned char append_hash,
                                int num_operations, const TF_Operation* const* operations,
                                int num_inputs, const TF_Output* inputs, int num_outputs,
                                const TF_Output* outputs, const char* const* output_names,
                                const TF_FunctionOptions* options, const char* description,
                                TF_Status* status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, append_hash, num_operations, operations, num_inputs, inputs, num_outputs,
      outputs, output_names, 0, nullptr, nullptr, options, description, status);
}

TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* graph, const char* name, unsigned char append_hash, int num_operations,
    const TF_Operation* const* operations, int num_inputs, const TF_Output* inputs, int num_outputs,
    const TF_Output* outputs, const char* const* output_names, int num_control_outputs,
    const TF_Operation* const* control_outputs, const char* const* control_output_names,
    const TF_FunctionOptions* /*options*/, const char* description, TF_Status* status) {
  return ReportNew<TF_Function>(status, [&]() -> absl::StatusOr<TF_Function> {
    FunctionSpec spec = {
        .name = name,
        .inputs = ListOf<TF_Output>(inputs, num_inputs),
        .outputs = ListOf<TF_Output>(outputs, num_outputs),
        .control_outputs = ListOf<const TF_Operation*>(control_outputs, num_control_outputs),
        .output_names = ListOf<std::string>(output_names, output_names ? num_outputs : 0),
        .control_output_names = ListOf<std::string>(
            control_output_names, control_output_names ? num_control_outputs : 0)};
    if (num_operations >= 0)
      spec.operations = ListOf<const TF_Operation*>(operations, num_operations);
    SLUICE_ASSIGN_OR_RETURN(proto::FunctionDef def, MakeFunction(*graph, spec));
    if (append_hash != 0) SLUICE_RETURN_IF_ERROR(AppendHash(def));
    if (description != nullptr) def.mutable_signature()->set_description(description);
    return TF_Function{std::move(def)};
  });
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) {
  return ReportNew<TF_Function>(status, [&]() -> absl::StatusOr<TF_Function> {
    SLUICE_ASSIGN_OR_RETURN(auto def, Parse<proto::FunctionDef>(proto, length));
    return TF_Function{std::move(def)};
  });
}

void TF_DeleteFunction(TF_Function* function) { delete function; }

const char* TF_FunctionName(TF_Function* function) {
  return function->def.signature().name().c_str();
}

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) {
  Report(status, [&] { return Serialize(function->def, *function_def); });
}

void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                  size_t length, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN((*function->def.mutable_attr())[name],
                            Parse<proto::AttrValue>(proto, length));
    return absl::OkStatus();
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* value,
                                  TF_Status* status) {
  Report(status, [&] {
    const auto found = function->def.attr().find(name);
    if (found != function->def.attr().end()) return Serialize(found->second, *value);
    return InvalidArgument("function %s has no attr %s",
                           internal::Quoted(TF_FunctionName(function)), internal::Quoted(name));
  });
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    if (function == nullptr) return InvalidArgument("the function is null");
    Graph more;
    internal::FunctionLibrary& library = internal::GraphAccess::Functions(more);
    std::string gradient_name;
    if (gradient != nullptr) {
      gradient_name = gradient->def.signature().name();
      SLUICE_RETURN_IF_ERROR(
          AddFunction(std::make_shared<internal::Function>(gradient->def), library));
    }
    SLUICE_RETURN_IF_ERROR(
        AddFunction(std::make_shared<internal::Function>(function->def, gradient_name), library));
    const std::scoped_lock lock(graph->mutex);
    return graph->Add(std::move(more));
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) {
  const std::scoped_lock lock(graph->mutex);
  return static_cast<int>(graph->functions().size());
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int capacity,
                         TF_Status* status) {
  return ReportOr(0, status, [&] {
    const std::scoped_lock lock(graph->mutex);
    int count = 0;
    for (const auto& [name, function] : graph->functions()) {
      if (count < capacity) functions[count++] = new TF_Function{function->def()};
    }
    return count;
  });
}

}  // extern "C"
}  // namespace sluice::c_api
