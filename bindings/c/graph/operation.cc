// Walking from one operation to its neighbours.
#include <algorithm>

#include "bindings/c/graph/graph.h"
#include "bindings/c/graph/signatures.h"
#include "bindings/c/values/status.h"
#include "bindings/c/values/tensor.h"

namespace sluice::c_api {
namespace {

// Writes as many as fit, and returns how many there are.
template <typename T>
int CopyOut(const std::vector<T>& items, T* to, int capacity) {
  const int count = static_cast<int>(items.size());
  std::copy_n(items.begin(), std::clamp(capacity, 0, count), to);
  return count;
}

TF_DataType TypeOfPort(const internal::Ports& ports, int index) {
  constexpr int kReferenceOffset = 100;
  if (index < 0 || index >= std::ssize(ports)) return ToC(DType::kInvalid);
  const auto [arg, dtype] = ports[index];
  const bool is_reference = arg != nullptr && arg->is_reference;
  return static_cast<TF_DataType>(static_cast<int>(dtype) + (is_reference ? kReferenceOffset : 0));
}

absl::StatusOr<const internal::OpDef*> OpOf(const TF_Operation& operation) {
  if (operation.is_bound()) return operation.typed.op;
  return Unimplemented("%s: Sluice does not know its arguments",
                       internal::DescribeNode(operation.node.name, operation.node.op));
}

}  // namespace

extern "C" {

const char* TF_OperationName(TF_Operation* operation) { return operation->node.name.c_str(); }
const char* TF_OperationOpType(TF_Operation* operation) { return operation->node.op.c_str(); }
const char* TF_OperationDevice(TF_Operation* operation) { return operation->node.device.c_str(); }

int TF_OperationNumInputs(TF_Operation* operation) {
  return static_cast<int>(operation->inputs.size());
}
int TF_OperationNumOutputs(TF_Operation* operation) { return operation->typed.num_outputs(); }

TF_DataType TF_OperationInputType(TF_Input input) {
  return TypeOfPort(input.oper->typed.input_ports, input.index);
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return TypeOfPort(output.oper->typed.output_ports, output.index);
}

int TF_OperationInputListLength(TF_Operation* operation, const char* argument, TF_Status* status) {
  return ReportOr(-1, status, [&]() -> absl::StatusOr<int> {
    SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* const op, OpOf(*operation));
    return LengthOfArgument(op->inputs, operation->typed.input_ports, argument);
  });
}

int TF_OperationOutputListLength(TF_Operation* operation, const char* argument, TF_Status* status) {
  return ReportOr(-1, status, [&]() -> absl::StatusOr<int> {
    SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* const op, OpOf(*operation));
    return LengthOfArgument(op->outputs, operation->typed.output_ports, argument);
  });
}

TF_Output TF_OperationInput(TF_Input input) {
  const std::vector<TF_Output>& inputs = input.oper->inputs;
  if (input.index < 0 || input.index >= std::ssize(inputs)) return {nullptr, -1};
  return inputs[input.index];
}

void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int capacity) {
  CopyOut(operation->inputs, inputs, capacity);
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity) {
  const std::scoped_lock lock(output.oper->graph->mutex);
  const auto& all = output.oper->consumers;
  if (output.index < 0 || output.index >= std::ssize(all)) return 0;
  return CopyOut(all[output.index], consumers, capacity);
}

int TF_OperationNumControlInputs(TF_Operation* operation) {
  return TF_OperationGetControlInputs(operation, nullptr, 0);
}

int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** inputs, int capacity) {
  return CopyOut(operation->control_inputs, inputs, capacity);
}

int TF_OperationNumControlOutputs(TF_Operation* operation) {
  return TF_OperationGetControlOutputs(operation, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** outputs, int capacity) {
  const std::scoped_lock lock(operation->graph->mutex);
  return CopyOut(operation->control_outputs, outputs, capacity);
}

}  // extern "C"
}  // namespace sluice::c_api
