// Ops on the arrays and stacks of TensorFlow 1's loops. These are resources that last for as long
// as a run holds their handles. An array's ops are ordered by passing on a number, the flow, and
// their gradients travel along it, in a second array.
#include <absl/strings/str_cat.h>

#include "ops/flow/registration.h"
#include "ops/flow/sequence_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status ArrayOpShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const std::string name = c.input_name(i);
    if (name == "index" || name == "size" || name == "max_size") {
      SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
    } else if (name == "indices" || name == "lengths") {
      SLUICE_RETURN_IF_ERROR(c.input(i, Rank::Exactly(1)));
    } else if (name == "rows") {
      SLUICE_RETURN_IF_ERROR(c.input(i, Rank::AtLeast(1)));
    }
  }
  return absl::OkStatus();
}

// The ops come in three versions, which differ in their handles.
struct ArrayVersion {
  std::string Op(const char* verb) const { return absl::StrCat("TensorArray", verb, suffix); }

  const char* suffix;
  const char* handle;  // The type of an input. The first version's reference is read as a value.
  const char* new_handle;  // That of an output.
  bool starts_flow;        // Whether the ops that give a handle give a flow too.
};

// Each call of AddGradients has arrays of its own, which are told apart by its name scope.
Operation GradientArray(const ArrayVersion& version, const GradientContext& c, const Output& flow) {
  const std::string name = Identity(c.graph(), flow).operation().name();
  const size_t scope_end = name.find('/', name.find("gradients"));
  return AddOp(version.Op("Grad"), {c.input(0), flow}, {{"source", name.substr(0, scope_end)}});
}

// For an op that reads: the gradient goes into the array by the op that writes the same places.
GradientFunction WrittenBy(const ArrayVersion& version, const char* verb) {
  return [=](const GradientContext& c) {
    const Output flow = c.input(c.num_inputs() - 1);
    const Operation array = GradientArray(version, c, flow);
    std::vector<Operand> inputs = {array.output(0)};
    if (c.num_inputs() > 2) inputs.emplace_back(c.input(1));  // The places.
    inputs.emplace_back(c.upstream());
    if (c.num_outputs() > 1) inputs.emplace_back(c.output(1));  // The lengths.
    inputs.emplace_back(version.starts_flow ? array.output(1) : flow);
    Gradients gradients(c.num_inputs());
    gradients.back() = Apply(version.Op(verb), inputs);
    return gradients;
  };
}

// For an op that writes its input `value`, whose gradient comes out of the array.
GradientFunction ReadBy(const ArrayVersion& version, const char* verb, int value) {
  return [=](const GradientContext& c) {
    const Output flow = c.upstream();
    const auto after_write = c.graph().ControlDependencies({c.output().operation()});
    std::vector<Operand> inputs = {GradientArray(version, c, flow).output(0)};
    if (value > 1) inputs.emplace_back(c.input(1));  // The places.
    inputs.emplace_back(flow);
    Gradients gradients(c.num_inputs());
    gradients[value] = Apply(version.Op(verb), inputs, {{"dtype", c.attr<DType>("T")}});
    gradients.back() = flow;
    return gradients;
  };
}

void AddStateOp(OpRegistry& ops, OpSpec spec) {
  spec.shape = ArrayOpShape;
  spec.is_stateful = true;
  spec.on_host = IntegerArgsOf(spec);
  spec.cost = MovingCost;
  ops.Add(std::move(spec));
}

void RegisterStackOps(OpRegistry& ops, const std::string& version) {
  const std::string handle = version.empty() ? "handle: string" : "handle: resource";
  AddStateOp(ops, {"Stack" + version,
                   "A new stack of tensors.",
                   std::vector<std::string>(version.empty() ? 0 : 1, "max_size: int32"),
                   {version.empty() ? "handle: Ref(string)" : handle},
                   {"elem_type: any", "stack_name: string = ''"}});
  AddStateOp(ops, {"StackPush" + version,
                   "Its input, which it puts on a stack.",
                   {handle, "elem: T"},
                   {"output: T"},
                   {"T: any", "swap_memory: bool = false"}});
  AddStateOp(ops, {"StackPop" + version,
                   "Takes a tensor off a stack.",
                   {handle},
                   {"elem: elem_type"},
                   {"elem_type: any"}});
  AddStateOp(ops, {"StackClose" + version, "Empties a stack.", {handle}});
}

void RegisterArrayOps(OpRegistry& ops, const ArrayVersion& v) {
  using Args = std::vector<std::string>;
  const std::string handle = absl::StrCat("handle: ", v.handle);
  const std::string flow_in = "flow_in: float";
  const std::string flow_out = "flow_out: float";
  const std::string shape = "element_shape: shape = unknown";
  Args made = {absl::StrCat("handle: ", v.new_handle)};
  Args found = {absl::StrCat("grad_handle: ", v.new_handle)};
  Args settings = {"dtype: type", shape, "dynamic_size: bool = false",
                   "clear_after_read: bool = true", "tensor_array_name: string = ''"};
  if (v.starts_flow) {
    made.emplace_back("flow: float");
    found.push_back(flow_out);
    settings.emplace_back("identical_element_shapes: bool = false");
  }
  // clang-format off
  std::vector<OpSpec> specs = {
      {v.Op(""), "A new array of tensors, each of which can be written once.",
       {"size: int32"}, made, settings},
      {v.Op("Grad"), "The array that sums the gradients of another.",
       {handle, flow_in}, found, {"source: string"}, {}, NoGradient},
      {v.Op("Write"), "Sets an element of an array.",
       {handle, "index: int32", "value: T", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy(v, "Read", 2)},
      {v.Op("Scatter"), "Sets elements of an array to the rows of a tensor.",
       {handle, "indices: int32", "rows: T", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy(v, "Gather", 2)},
      {v.Op("Split"), "Sets the elements of an array to runs of the rows of a tensor.",
       {handle, "rows: T", "lengths: int64", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy(v, "Concat", 1)},
      {v.Op("Read"), "An element of an array.",
       {handle, "index: int32", flow_in}, {"value: dtype"}, {"dtype: type"}, {},
       WrittenBy(v, "Write")},
      {v.Op("Gather"), "Some elements of an array, stacked.",
       {handle, "indices: int32", flow_in}, {"value: dtype"}, {"dtype: type", shape}, {},
       WrittenBy(v, "Scatter")},
      {v.Op("Concat"), "The rows of all elements of an array, and how many each has.",
       {handle, flow_in}, {"value: dtype", "lengths: int64"},
       {"dtype: type", "element_shape_except0: shape = unknown"}, {}, WrittenBy(v, "Split")},
      {v.Op("Size"), "The number of elements of an array.", {handle, flow_in}, {"size: int32"}},
      {v.Op("Close"), "Empties an array.", {handle}},
      // Only the first version has these two.
      {v.Op("Unpack"), "Sets the elements of an array to the rows of a tensor.",
       {handle, "rows: T", flow_in}, {flow_out}, {"T: type"}, {}, ReadBy(v, "Pack", 1)},
      {v.Op("Pack"), "The elements of an array, stacked.",
       {handle, flow_in}, {"value: dtype"}, {"dtype: type", shape}, {}, WrittenBy(v, "Unpack")},
  };
  // clang-format on
  if (*v.suffix != '\0') specs.resize(specs.size() - 2);
  for (OpSpec& spec : specs) AddStateOp(ops, std::move(spec));
}

}  // namespace

void RegisterTensorArrayOps(OpRegistry& ops) {
  RegisterArrayOps(ops, {"", "string", "Ref(string)", /*starts_flow=*/false});
  RegisterArrayOps(ops, {"V2", "string", "string", /*starts_flow=*/false});
  RegisterArrayOps(ops, {"V3", "resource", "resource", /*starts_flow=*/true});
  RegisterStackOps(ops, "");
  RegisterStackOps(ops, "V2");
}

}  // namespace sluice::internal
