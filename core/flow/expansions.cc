#include "core/flow/expansions.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "core/flow/compounds.h"
#include "core/graph/annotations.h"
#include "core/graph/unique_names.h"
#include "core/typed/typed_graph.h"
#include "core/wire/function.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

using TensorNames = std::vector<TensorName>;
using NodeNames = std::vector<std::string>;
using DTypes = std::vector<DType>;

// Collects the nodes that replace one node.
class Replacement {
 public:
  explicit Replacement(const CallSite& site) : site_(site) {
    // TensorFlow 2 names the ordinary gradient of a call in this way too.
    const auto name = site.node.attrs.get<std::string>(annotation::kGradientOpType);
    if (!name.empty() && !name.starts_with("PartitionedCall")) {
      custom_gradient_.Set(annotation::kGradientOpType, name);
    }
  }

  // Checks the node's attrs and the number of its inputs.
  absl::Status Bind() {
    const OpDef* op = site_.ops.Find(site_.node.op);
    if (op == nullptr) return NotFound("no such op is registered");
    SLUICE_ASSIGN_OR_RETURN(typed_, TypedNode::Bind(site_.node, *op));
    if (std::ssize(site_.node.inputs) == typed_.num_inputs()) return absl::OkStatus();
    return InvalidArgument("the node has %s, but needs %d",
                           CountOf(std::ssize(site_.node.inputs), "input"), typed_.num_inputs());
  }

  const Attrs& attrs() const { return typed_.attrs; }
  DTypes input_types() const { return TypesOf(typed_.input_ports); }
  DTypes output_types() const { return TypesOf(typed_.output_ports); }

  void Reserve(const std::string& local_name) { local_names_.Reserve(local_name); }
  std::string FullName(absl::string_view local) const {
    return absl::StrCat(site_.scope, "/", local);
  }
  std::string NewName(const std::string& wanted) { return FullName(local_names_.Take(wanted)); }

  TensorName Add(Node node) { return {nodes_.emplace_back(std::move(node)).name}; }
  TensorName Add(const char* op, TensorNames inputs, Attrs attrs = {}, NodeNames after = {}) {
    return Add({NewName(op), op, std::move(inputs), std::move(after), "", std::move(attrs)});
  }

  // One node that has all that the replaced node waits for. It is dead if that would be, and in its
  // frame, so nodes with no inputs of their own must wait for it.
  std::string AddInputs() {
    return Add(Bundle(NewName("inputs"), site_.node.inputs, input_types(),
                      site_.node.control_inputs))
        .node;
  }

  std::string AddCall(const std::string& name, const FunctionAttr& function, TensorNames arguments,
                      const DTypes& argument_types, const DTypes& result_types,
                      NodeNames after = {}) {
    return Add({NewName(name),
                "PartitionedCall",
                std::move(arguments),
                std::move(after),
                "",
                {{"f", function}, {"Tin", argument_types}, {"Tout", result_types}}})
        .node;
  }

  // `function` is as Function::gradient says.
  void SetGradient(const FunctionAttr& function) {
    NodeNames arguments;
    for (const TensorName& input : site_.node.inputs) arguments.push_back(input.ToString());
    arguments.resize(arguments.size() + typed_.num_outputs());
    std::vector<int64_t> targets(typed_.num_inputs());
    std::iota(targets.begin(), targets.end(), typed_.num_outputs());
    custom_gradient_ = {{annotation::kGradientOpType, function.name},
                        {annotation::kGradientFunction, function},
                        {annotation::kGradientArguments, std::move(arguments)},
                        {annotation::kGradientTargets, std::move(targets)}};
  }

  std::vector<Node> Finish(TensorNames results, NodeNames after) && {
    if (HasCustomGradient(custom_gradient_) && !results.empty()) AddCustomGradient(results);
    Add(Bundle(site_.node.name, std::move(results), output_types(), std::move(after)));
    return std::move(nodes_);
  }

 private:
  static DTypes TypesOf(const Ports& ports) {
    DTypes types(ports.size());
    std::ranges::transform(ports, types.begin(), &Port::dtype);
    return types;
  }

  static Node Bundle(std::string name, TensorNames tensors, const DTypes& types, NodeNames after) {
    if (types.empty()) return {std::move(name), "NoOp", {}, std::move(after)};
    return {std::move(name), "IdentityN", std::move(tensors), std::move(after), "", {{"T", types}}};
  }

  // As tf.custom_gradient does, this passes the results and the inputs through one node, whose
  // gradient leads from the former straight to the latter.
  void AddCustomGradient(TensorNames& results) {
    TensorNames both = results;
    both.insert(both.end(), site_.node.inputs.begin(), site_.node.inputs.end());
    DTypes types = output_types();
    for (const DType dtype : input_types()) types.push_back(dtype);
    Attrs attrs = custom_gradient_;
    attrs.Set("T", std::move(types));
    const std::string joint = Add("IdentityN", std::move(both), std::move(attrs)).node;
    for (int i = 0; i < std::ssize(results); ++i) results[i] = {joint, i};
  }

  const CallSite& site_;
  TypedNode typed_;
  Attrs custom_gradient_;  // Annotations.
  UniqueNames local_names_;
  std::vector<Node> nodes_;
};

std::string TypeOfCall(const DTypes& arguments, const DTypes& results) {
  const auto format = [](std::string* out, DType dtype) { out->append(DTypeName(dtype)); };
  return absl::StrCat("(", absl::StrJoin(arguments, ", ", format), ") -> (",
                      absl::StrJoin(results, ", ", format), ")");
}

// For an annotation that is a list of names.
void RewriteEach(const char* attr, Node& node,
                 absl::FunctionRef<std::string(const std::string&)> rewrite) {
  auto names = node.attrs.get<NodeNames>(attr);
  if (names.empty()) return;
  std::ranges::transform(names, names.begin(), rewrite);
  node.attrs.Set(attr, std::move(names));
}

absl::StatusOr<std::vector<Node>> ExpandCall(const CallSite& site) {
  Replacement out(site);
  SLUICE_RETURN_IF_ERROR(out.Bind());
  const auto callee = out.attrs().get<FunctionAttr>("f");
  SLUICE_ASSIGN_OR_RETURN(FunctionBody body, Instantiate(callee, site.library, site.ops));
  if (body.argument_types != out.input_types() || body.result_types != out.output_types()) {
    return InvalidArgument("function %s is %s, but is called as %s", Quoted(callee.name),
                           TypeOfCall(body.argument_types, body.result_types),
                           TypeOfCall(out.input_types(), out.output_types()));
  }
  if (const std::string& gradient = site.library.at(callee.name)->gradient(); !gradient.empty()) {
    out.SetGradient({gradient, callee.serialized_attrs});
  }
  for (const Node& node : body.nodes) out.Reserve(node.name);
  const std::string inputs = out.AddInputs();
  absl::flat_hash_map<std::string, int> argument_named;
  for (int i = 0; i < std::ssize(body.arguments); ++i) argument_named[body.arguments[i]] = i;
  const auto rename = [&](const TensorName& tensor) {
    const auto argument = argument_named.find(tensor.node);
    return argument != argument_named.end() ? TensorName{inputs, argument->second}
                                            : TensorName{out.FullName(tensor.node), tensor.index};
  };

  for (Node& node : body.nodes) {
    node.name = out.FullName(node.name);
    for (TensorName& input : node.inputs) input = rename(input);
    for (std::string& input : node.control_inputs) input = rename({input}).node;
    if (node.inputs.empty() && node.control_inputs.empty()) node.control_inputs = {inputs};
    RewriteEach(annotation::kColocations, node, [&](const std::string& group) {
      return annotation::kColocationPrefix +
             out.FullName(absl::StripPrefix(group, annotation::kColocationPrefix));
    });
    RewriteEach(annotation::kGradientArguments, node, [&](const std::string& name) {
      return name.empty() ? name : rename(TensorName::Parse(name)).ToString();
    });
    out.Add(std::move(node));
  }
  for (TensorName& result : body.results) result = rename(result);
  for (std::string& node : body.side_effects) node = out.FullName(node);
  body.side_effects.push_back(inputs);
  return std::move(out).Finish(std::move(body.results), std::move(body.side_effects));
}

absl::StatusOr<std::vector<Node>> ExpandSymbolicGradient(const CallSite& site) {
  Replacement out(site);
  SLUICE_RETURN_IF_ERROR(out.Bind());
  SLUICE_ASSIGN_OR_RETURN(const FunctionAttr gradient,
                          DefineSymbolicGradient(out.attrs(), site.library, site.ops));
  const std::string call = out.AddCall("gradient", gradient, site.node.inputs, out.input_types(),
                                       out.output_types(), site.node.control_inputs);
  TensorNames results(out.output_types().size());
  for (int i = 0; i < std::ssize(results); ++i) results[i] = {call, i};
  return std::move(out).Finish(std::move(results), {});
}

struct Branch {
  std::string name;
  FunctionAttr function;
  TensorName condition;
  int taken_if;  // The value of the condition, which is also the Switch's output.
};

// `inputs` has the selector first, then the arguments.
std::vector<Node> JoinBranches(Replacement out, const std::string& inputs,
                               absl::Span<const Branch> branches) {
  const DTypes input_types = out.input_types();
  const DTypes argument_types(input_types.begin() + 1, input_types.end());
  DTypes merged_types = out.output_types();
  std::vector<TensorNames> alternatives(merged_types.size() + 1);
  for (const Branch& branch : branches) {
    const auto gate = [&](const TensorName& tensor, DType dtype) {
      return TensorName{out.Add("Switch", {tensor, branch.condition}, {{"T", dtype}}).node,
                        branch.taken_if};
    };
    TensorNames arguments;
    for (int i = 1; i < std::ssize(input_types); ++i)
      arguments.push_back(gate({inputs, i}, input_types[i]));
    const Attrs of_bool = {{"T", DType::kBool}};
    const TensorName taken = out.Add("Identity", {gate(branch.condition, DType::kBool)}, of_bool);
    const std::string call = out.AddCall(branch.name, branch.function, std::move(arguments),
                                         argument_types, merged_types, {taken.node});
    for (int i = 0; i < std::ssize(merged_types); ++i) alternatives[i].push_back({call, i});
    // One more result says that the branch has ended, since it may have no other.
    alternatives.back().push_back(out.Add("Identity", {taken}, of_bool, {call}));
  }
  merged_types.push_back(DType::kBool);
  TensorNames results;
  for (size_t i = 0; i < alternatives.size(); ++i) {
    results.push_back(
        out.Add("Merge", alternatives[i], {{"T", merged_types[i]}, {"N", std::ssize(branches)}}));
  }
  const std::string ended = results.back().node;
  results.pop_back();
  return std::move(out).Finish(std::move(results), {ended});
}

absl::StatusOr<std::vector<Node>> ExpandIf(const CallSite& site) {
  Replacement out(site);
  SLUICE_RETURN_IF_ERROR(out.Bind());
  const std::string inputs = out.AddInputs();
  const TensorName condition = out.Add("ToBool", {{inputs, 0}}, {{"T", out.input_types()[0]}});
  const std::array branches = {
      Branch{"then", out.attrs().get<FunctionAttr>("then_branch"), condition, 1},
      Branch{"else", out.attrs().get<FunctionAttr>("else_branch"), condition, 0}};
  return JoinBranches(std::move(out), inputs, branches);
}

absl::StatusOr<std::vector<Node>> ExpandCase(const CallSite& site) {
  Replacement out(site);
  SLUICE_RETURN_IF_ERROR(out.Bind());
  const std::string inputs = out.AddInputs();
  // The last branch is for any other index too. As an unsigned number, a negative one is large.
  const TensorName index =
      out.Add("Cast", {{inputs, 0}}, {{"SrcT", DType::kInt32}, {"DstT", DType::kUInt32}});
  const auto functions = out.attrs().get<std::vector<FunctionAttr>>("branches");
  std::vector<Branch> branches;
  for (uint32_t i = 0; i < functions.size(); ++i) {
    const TensorName number =
        out.Add("Const", {}, {{"dtype", DType::kUInt32}, {"value", Tensor::Scalar(i)}}, {inputs});
    const TensorName is_chosen = out.Add(i + 1 < functions.size() ? "Equal" : "GreaterEqual",
                                         {index, number}, {{"T", DType::kUInt32}});
    branches.push_back({absl::StrCat("branch_", i), functions[i], is_chosen, 1});
  }
  return JoinBranches(std::move(out), inputs, branches);
}

// For each variable of a loop, whether its body gives it back unchanged. The first counts as
// changing, since a loop needs one variable to go round.
std::vector<bool> UnchangedVariables(const FunctionBody& body, size_t count) {
  absl::flat_hash_map<absl::string_view, const Node*> identities;
  for (const Node& node : body.nodes) {
    if (node.op == "Identity" && node.inputs.size() == 1) identities[node.name] = &node;
  }
  std::vector<bool> is_unchanged(count);
  for (size_t i = 1; i < std::min({count, body.arguments.size(), body.results.size()}); ++i) {
    const TensorName* result = &body.results[i];
    // Each is followed once, so a cycle ends.
    while (const auto identity = identities.extract(result->node)) {
      result = identity.mapped()->inputs.data();
    }
    is_unchanged[i] = result->node == body.arguments[i];
  }
  return is_unchanged;
}

absl::StatusOr<std::vector<Node>> ExpandWhile(const CallSite& site) {
  Replacement out(site);
  SLUICE_RETURN_IF_ERROR(out.Bind());
  const DTypes types = out.input_types();
  const auto cond = out.attrs().get<FunctionAttr>("cond");
  SLUICE_ASSIGN_OR_RETURN(const FunctionBody test, Instantiate(cond, site.library, site.ops));
  if (types.empty() || test.result_types.size() != 1) {
    return InvalidArgument("a loop must have a variable, and its condition one result");
  }
  const auto turn = out.attrs().get<FunctionAttr>("body");
  SLUICE_ASSIGN_OR_RETURN(const FunctionBody one_turn, Instantiate(turn, site.library, site.ops));
  const std::vector<bool> is_unchanged = UnchangedVariables(one_turn, types.size());
  const std::string inputs = out.AddInputs();
  NodeNames next_names(types.size());
  TensorNames current;
  for (int i = 0; i < std::ssize(types); ++i) {
    current.push_back(out.Add(
        "Enter", {{inputs, i}},
        {{"T", types[i]}, {"frame_name", site.node.name}, {"is_constant", bool{is_unchanged[i]}}}));
    if (is_unchanged[i]) continue;
    next_names[i] = out.NewName("NextIteration");
    current[i] = out.Add("Merge", {current[i], {next_names[i]}}, {{"T", types[i]}, {"N", 2}});
  }
  const std::string answer = out.AddCall("cond", cond, current, types, test.result_types);
  const TensorName goes_on =
      out.Add("LoopCond", {out.Add("ToBool", {{answer}}, {{"T", test.result_types[0]}})});

  TensorNames results;
  for (int i = 0; i < std::ssize(types); ++i) {
    if (is_unchanged[i]) {
      results.push_back({inputs, i});
      continue;
    }
    const TensorName fork = out.Add("Switch", {current[i], goes_on}, {{"T", types[i]}});
    results.push_back(out.Add("Exit", {fork}, {{"T", types[i]}}));
    current[i] = {fork.node, 1};
  }
  const std::string body = out.AddCall("body", turn, current, types, types);
  for (int i = 0; i < std::ssize(types); ++i) {
    if (is_unchanged[i]) continue;
    out.Add({.name = next_names[i],
             .op = "NextIteration",
             .inputs = {{body, i}},
             .attrs = {{"T", types[i]}}});
  }
  return std::move(out).Finish(std::move(results), {});
}

}  // namespace

const Expansion* FindExpansion(absl::string_view op) {
  static constexpr Expansion kCall = {ExpandCall, "f"};
  static constexpr Expansion kGradient = {ExpandSymbolicGradient, "f"};
  static constexpr Expansion kIf = {ExpandIf, "then_branch"};
  static constexpr Expansion kCase = {ExpandCase, "branches"};
  static constexpr Expansion kWhile = {ExpandWhile, "body", /*is_loop=*/true};
  if (op == "PartitionedCall" || op == "StatefulPartitionedCall") return &kCall;
  if (op == "SymbolicGradient") return &kGradient;
  if (const Expansion* compound = FindCompound(op)) return compound;
  absl::ConsumePrefix(&op, "Stateless");
  if (op == "If") return &kIf;
  if (op == "Case") return &kCase;
  return op == "While" ? &kWhile : nullptr;
}

}  // namespace sluice::internal
