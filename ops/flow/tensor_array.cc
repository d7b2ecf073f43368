// Ops on the arrays and stacks of TensorFlow 1's loops. These are resources that last for as long
// as a run holds their handles. An array's ops are ordered by passing on a number, the flow, and
// their gradients travel along it, in a second array.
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

// Each call of AddGradients has arrays of its own, which are told apart by its name scope.
Operation GradientArray(const GradientContext& c, const Output& flow) {
  const std::string name = Identity(c.graph(), flow).operation().name();
  const size_t scope_end = name.find('/', name.find("gradients"));
  return AddOp("TensorArrayGradV3", {c.input(0), flow}, {{"source", name.substr(0, scope_end)}});
}

// For an op that reads: the gradient goes into the array by `writer`, which takes `places`.
GradientFunction WrittenBy(const char* writer) {
  return [writer](const GradientContext& c) {
    const bool is_concat = c.num_outputs() == 2;
    const Operation array = GradientArray(c, c.input(c.num_inputs() - 1));
    const Output dy = c.upstream();
    Gradients gradients(c.num_inputs());
    gradients.back() = AddOp(writer, {array.output(0), is_concat ? dy : c.input(1),
                                      is_concat ? c.output(1) : dy, array.output(1)})
                           .output();
    return gradients;
  };
}

// For an op that writes: the gradient of its value comes out of the array by `reader`.
GradientFunction ReadBy(const std::string& reader) {
  return [reader](const GradientContext& c) -> Gradients {
    const Output flow = c.upstream();
    const auto after_write = c.graph().ControlDependencies({c.output().operation()});
    const Output array = GradientArray(c, flow).output(0);
    const Attrs dtype = {{"dtype", c.attr<DType>("T")}};
    if (reader == "TensorArrayConcatV3")
      return {{}, AddOp(reader, {array, flow}, dtype).output(), {}, flow};
    return {{}, {}, AddOp(reader, {array, c.input(1), flow}, dtype).output(), flow};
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
  const std::string handle = version.empty() ? "handle: Ref(string)" : "handle: resource";
  AddStateOp(ops, {"Stack" + version,
                   "A new stack of tensors.",
                   std::vector<std::string>(version.empty() ? 0 : 1, "max_size: int32"),
                   {handle},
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

}  // namespace

void RegisterTensorArrayOps(OpRegistry& ops) {
  const std::string handle = "handle: resource";
  const std::string flow_in = "flow_in: float";
  const std::string flow_out = "flow_out: float";
  const std::string shape = "element_shape: shape = unknown";
  // clang-format off
  for (const OpSpec& spec : std::initializer_list<OpSpec>{
      {"TensorArrayV3", "A new array of tensors, each of which can be written once.",
       {"size: int32"}, {handle, "flow: float"},
       {"dtype: type", shape, "dynamic_size: bool = false", "clear_after_read: bool = true",
        "identical_element_shapes: bool = false", "tensor_array_name: string = ''"}},
      {"TensorArrayGradV3", "The array that sums the gradients of another.",
       {handle, flow_in}, {"grad_handle: resource", flow_out}, {"source: string"}, {}, NoGradient},
      {"TensorArrayWriteV3", "Sets an element of an array.",
       {handle, "index: int32", "value: T", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy("TensorArrayReadV3")},
      {"TensorArrayScatterV3", "Sets elements of an array to the rows of a tensor.",
       {handle, "indices: int32", "rows: T", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy("TensorArrayGatherV3")},
      {"TensorArraySplitV3", "Sets the elements of an array to runs of the rows of a tensor.",
       {handle, "rows: T", "lengths: int64", flow_in}, {flow_out}, {"T: type"}, {},
       ReadBy("TensorArrayConcatV3")},
      {"TensorArrayReadV3", "An element of an array.",
       {handle, "index: int32", flow_in}, {"value: dtype"}, {"dtype: type"}, {},
       WrittenBy("TensorArrayWriteV3")},
      {"TensorArrayGatherV3", "Some elements of an array, stacked.",
       {handle, "indices: int32", flow_in}, {"value: dtype"}, {"dtype: type", shape}, {},
       WrittenBy("TensorArrayScatterV3")},
      {"TensorArrayConcatV3", "The rows of all elements of an array, and how many each has.",
       {handle, flow_in}, {"value: dtype", "lengths: int64"},
       {"dtype: type", "element_shape_except0: shape = unknown"}, {},
       WrittenBy("TensorArraySplitV3")},
      {"TensorArraySizeV3", "The number of elements of an array.", {handle, flow_in}, {"size: int32"}},
      {"TensorArrayCloseV3", "Empties an array.", {handle}},
  }) AddStateOp(ops, spec);
  // clang-format on
  RegisterStackOps(ops, "");
  RegisterStackOps(ops, "V2");
}

}  // namespace sluice::internal
