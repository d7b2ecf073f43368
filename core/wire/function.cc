#include "core/wire/function.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/registry/op_def.h"
#include "core/wire/graph_def.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// A function's body names tensors "node:argument:index", by the op's named outputs.
struct OutputGroup {
  std::string name;
  int64_t size;
};

// A file may leave out an attr that has its default.
int64_t LengthOf(const ArgDef& arg, const OpDef& op, const Attrs& attrs) {
  if (!arg.is_list()) return 1;
  const std::string& name = arg.is_type_list ? arg.type_attr : arg.count_attr;
  const AttrValue* const given = attrs.Find(name);
  const AttrValue value = given != nullptr ? *given : op.FindAttr(name)->default_value.value_or(1);
  if (const auto* count = value.get_if<int64_t>()) return *count;
  const auto* types = value.get_if<std::vector<DType>>();
  return types != nullptr ? std::ssize(*types) : 0;
}

// Empty if the op is unknown, which is reported if a run needs the node.
std::vector<OutputGroup> OutputGroups(const Node& node, const FunctionLibrary& library,
                                      const OpRegistry& ops) {
  std::vector<OutputGroup> groups;
  if (const OpDef* op = ops.Find(node.op)) {
    for (const ArgDef& arg : op->outputs) {
      const int64_t size = LengthOf(arg, *op, node.attrs);
      groups.push_back({arg.name, std::clamp<int64_t>(size, 0, INT32_MAX)});
    }
  } else if (const auto callee = library.find(node.op); callee != library.end()) {
    for (const auto& arg : callee->second->def().signature().output_arg()) {
      groups.push_back({arg.name(), 1});
    }
  }
  return groups;
}

// Puts the function's attrs in the place of "$name".
// NOLINTNEXTLINE(misc-no-recursion): the parser has limited the depth.
void Substitute(const AttrMap& values, AttrMap& attrs) {
  for (auto& [name, attr] : attrs) {
    if (attr.has_func()) Substitute(values, *attr.mutable_func()->mutable_attr());
    if (attr.value_case() != proto::AttrValue::kPlaceholder) continue;
    if (const auto value = values.find(attr.placeholder()); value != values.end()) {
      attr = value->second;
    }
  }
}

class Instantiator {
 public:
  Instantiator(const proto::FunctionDef& def, AttrMap attrs, const FunctionLibrary& library,
               const OpRegistry& ops)
      : def_(def), attrs_(std::move(attrs)), library_(library), ops_(ops) {
    for (const auto& attr : def.signature().attr()) {
      if (attr.has_default_value()) attrs_.insert({attr.name(), attr.default_value()});
    }
  }

  absl::StatusOr<FunctionBody> Run() && {
    for (const auto& arg : def_.signature().input_arg()) {
      body_.arguments.push_back(arg.name());
      SLUICE_ASSIGN_OR_RETURN(body_.argument_types.emplace_back(), TypeOf(arg));
    }
    for (proto::NodeDef node : def_.node_def()) {
      Substitute(attrs_, *node.mutable_attr());
      body_.nodes.push_back(DecodeNode(node));
      const Node& added = body_.nodes.back();
      if (!groups_.emplace(added.name, OutputGroups(added, library_, ops_)).second) {
        return InvalidArgument("it has two nodes named %s", Quoted(added.name));
      }
    }
    for (Node& node : body_.nodes) {
      for (TensorName& input : node.inputs) SLUICE_RETURN_IF_ERROR(Respell(input));
      // A saved dataset has such a handle to the seeds or the cache of the process that saved it.
      if (node.op == "Const" && node.attrs.get<DType>("dtype") == DType::kResource) {
        node.op = "DummySeedGenerator";
        node.attrs = {};
      }
    }
    for (const auto& arg : def_.signature().output_arg()) {
      const auto result = def_.ret().find(arg.name());
      if (result == def_.ret().end())
        return InvalidArgument("it never sets %s", Quoted(arg.name()));
      SLUICE_RETURN_IF_ERROR(
          Respell(body_.results.emplace_back(TensorName::Parse(result->second))));
      SLUICE_ASSIGN_OR_RETURN(body_.result_types.emplace_back(), TypeOf(arg));
    }
    for (const auto& [name, node] : def_.control_ret()) body_.side_effects.push_back(node);
    std::ranges::sort(body_.side_effects);
    return std::move(body_);
  }

 private:
  absl::StatusOr<DType> TypeOf(const proto::OpDef::ArgDef& arg) const {
    if (!arg.number_attr().empty() || !arg.type_list_attr().empty()) {
      return Unimplemented("%s is a list, which is not implemented", Quoted(arg.name()));
    }
    if (arg.type_attr().empty()) return FromProto(arg.type());
    const auto type = attrs_.find(arg.type_attr());
    if (type != attrs_.end()) return FromProto(type->second.type());
    return InvalidArgument("its attr %s is not given", Quoted(arg.type_attr()));
  }

  // From {"node:argument", index} to {"node", index among all outputs}.
  absl::Status Respell(TensorName& tensor) const {
    const size_t colon = tensor.node.find(':');
    if (colon == std::string::npos) return absl::OkStatus();
    const std::string group_name = tensor.node.substr(colon + 1);
    tensor.node.resize(colon);
    const auto groups = groups_.find(tensor.node);
    if (groups == groups_.end() || groups->second.empty()) return absl::OkStatus();
    int64_t first = 0;
    for (const OutputGroup& group : groups->second) {
      // An op with one named output may call it otherwise here than in TensorFlow.
      if ((group.name == group_name || groups->second.size() == 1) && tensor.index < group.size) {
        tensor.index = static_cast<int>(std::min<int64_t>(first + tensor.index, INT32_MAX));
        return absl::OkStatus();
      }
      first += group.size;
    }
    return InvalidArgument("its node %s has no output %s", Quoted(tensor.node),
                           Quoted(absl::StrCat(group_name, ":", tensor.index)));
  }

  const proto::FunctionDef& def_;
  AttrMap attrs_;
  const FunctionLibrary& library_;
  const OpRegistry& ops_;
  FunctionBody body_;
  absl::flat_hash_map<std::string, std::vector<OutputGroup>> groups_;  // By node.
};

}  // namespace

Function::Function(const std::string& name, const FunctionBody& body, const OpRegistry& ops) {
  absl::flat_hash_map<std::string, std::vector<OutputGroup>> groups;
  for (const Node& node : body.nodes) groups[node.name] = OutputGroups(node, {}, ops);
  const auto spell = [&](const TensorName& tensor) {
    int64_t index = tensor.index;
    for (const OutputGroup& group : groups[tensor.node]) {
      if (index < group.size) return absl::StrCat(tensor.node, ":", group.name, ":", index);
      index -= group.size;
    }
    return tensor.node;  // An argument.
  };

  proto::OpDef& signature = *def_.mutable_signature();
  signature.set_name(name);
  for (size_t i = 0; i < body.arguments.size(); ++i) {
    proto::OpDef::ArgDef& arg = *signature.add_input_arg();
    arg.set_name(body.arguments[i]);
    arg.set_type(ToProto(body.argument_types[i]));
  }
  for (size_t i = 0; i < body.results.size(); ++i) {
    proto::OpDef::ArgDef& arg = *signature.add_output_arg();
    arg.set_name(absl::StrCat("result_", i));
    arg.set_type(ToProto(body.result_types[i]));
    (*def_.mutable_ret())[arg.name()] = spell(body.results[i]);
  }
  for (const std::string& node : body.side_effects) {
    signature.add_control_output(node);
    (*def_.mutable_control_ret())[node] = node;
  }
  for (const Node& node : body.nodes) {
    proto::NodeDef& out = *def_.add_node_def();
    EncodeNode(node, out);
    for (int i = 0; i < std::ssize(node.inputs); ++i) out.set_input(i, spell(node.inputs[i]));
  }
}

absl::StatusOr<FunctionBody> Instantiate(const FunctionAttr& function,
                                         const FunctionLibrary& library, const OpRegistry& ops) {
  const auto found = library.find(function.name);
  if (found == library.end()) {
    return NotFound("the graph has no function %s", Quoted(function.name));
  }
  proto::NameAttrList given;
  given.ParseFromString(function.serialized_attrs);
  return WithContext("function " + Quoted(function.name),
                     Instantiator(found->second->def(), given.attr(), library, ops).Run());
}

FunctionAttr CalleeOf(const Node& node) {
  proto::NameAttrList given;
  for (const auto& [name, value] : node.attrs) (*given.mutable_attr())[name] = EncodeAttr(value);
  return {.name = node.op, .serialized_attrs = given.SerializeAsString()};
}

}  // namespace sluice::internal
