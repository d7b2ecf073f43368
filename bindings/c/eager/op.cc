#include "bindings/c/eager/op.h"

#include <algorithm>
#include <utility>

#include "bindings/c/values/status.h"
#include "core/state/variable.h"

namespace sluice::c_api {
namespace {

// With this shared name, each call makes a variable of its own, which lives as long as its handles.
constexpr absl::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

absl::StatusOr<std::shared_ptr<const TFE_Context::Call>> Prepare(const TFE_Op& op) {
  Node node = op.node;
  for (const auto& [name, value] : op.settled) node.attrs.Set(name, value);
  return op.context->Prepare(node, op.arguments);
}

absl::StatusOr<std::vector<Tensor>> RunCall(const TFE_Op& op, const TFE_Context::Call& call) {
  using internal::VariableState;
  const Attrs& attrs = call.typed.attrs;
  if (op.node.op == "VarHandleOp" && attrs.get<std::string>("shared_name") == kAnonymous) {
    SLUICE_ASSIGN_OR_RETURN(
        Tensor handle,
        internal::MakeHandle(std::make_shared<VariableState>(VariableState::Declaration{
            "(anonymous)", VariableState::Kind::kResource, attrs.get<DType>("dtype"),
            attrs.get<PartialShape>("shape")})));
    return std::vector{std::move(handle)};
  }
  std::vector<Tensor> feeds;
  feeds.reserve(op.inputs.size());
  for (const TFE_TensorHandle& input : op.inputs) feeds.push_back(input.value);
  return op.context->runner.Run(call.request, feeds);
}

absl::Status Execute(const TFE_Op& op, TFE_TensorHandle** results, int& num_results) {
  SLUICE_ASSIGN_OR_RETURN(const auto call, Prepare(op));
  const internal::Ports& outputs = call->typed.output_ports;
  if (std::ssize(outputs) > num_results) {
    return InvalidArgument("%s has %d outputs, but there is room for %d", op.node.op,
                           outputs.size(), num_results);
  }
  if (std::ranges::any_of(outputs,
                          [](const internal::Port& port) { return port.arg->is_reference; })) {
    return Unimplemented("%s gives a reference, which only a graph can hold", op.node.op);
  }
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> values, RunCall(op, *call));
  std::string device;
  if (!op.node.device.empty()) {
    // With soft placement, it may have asked for one that is not there.
    const auto found = op.context->runner.devices().Find(op.node.device);
    if (found.ok()) device = (*found)->name;
  }
  num_results = static_cast<int>(values.size());
  for (Tensor& value : values) *results++ = new TFE_TensorHandle{std::move(value), device};
  return absl::OkStatus();
}

// For the argument that has just been added.
void SettleType(TFE_Op& op) {
  const internal::OpDef* const def = GlobalOps().Find(op.node.op);
  if (def == nullptr || op.arguments.size() > def->inputs.size()) return;
  const auto args = absl::MakeSpan(def->inputs).first(op.arguments.size());
  if (std::ranges::any_of(args, &internal::ArgDef::is_list) || op.arguments.back().is_list) return;
  const std::string& attr = args.back().type_attr;
  if (attr.empty() || op.node.attrs.Find(attr) != nullptr || op.settled.Find(attr) != nullptr)
    return;
  op.settled.Set(attr, op.arguments.back().dtypes.front());
}

absl::Status AddArgument(TFE_Op& op, absl::Span<TFE_TensorHandle* const> inputs, bool is_list) {
  if (std::ranges::count(inputs, nullptr) > 0)
    return InvalidArgument("an input of %s is null", op.node.op);
  Argument& argument = op.arguments.emplace_back(Argument{{}, is_list});
  for (const TFE_TensorHandle* input : inputs) {
    argument.dtypes.push_back(input->value.dtype());
    op.inputs.push_back(*input);
  }
  SettleType(op);
  return absl::OkStatus();
}

}  // namespace

extern "C" {

TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function, TF_Status* status) {
  return ReportNew<TFE_Op>(status, [&]() -> absl::StatusOr<TFE_Op> {
    SLUICE_RETURN_IF_ERROR(context->FindOp(op_or_function));
    return TFE_Op{context, {.name = {}, .op = op_or_function}};
  });
}

void TFE_OpReset(TFE_Op* op, const char* op_or_function, const char* device, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    if (op == nullptr) return InvalidArgument("the TFE_Op is null");
    SLUICE_RETURN_IF_ERROR(op->context->FindOp(op_or_function));
    *op = {op->context, {.name = {}, .op = op_or_function}};
    return absl::OkStatus();
  });
  if (TF_GetCode(status) == TF_OK) TFE_OpSetDevice(op, device, status);
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* num_results, TF_Status* status) {
  Report(status, [&] { return Execute(*op, results, *num_results); });
  op->arguments.clear();
  op->settled = {};
  op->inputs.clear();
}

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return ReportOr<const char*>(nullptr, status, [&] { return op->node.op.c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return ReportOr<TFE_Context*>(nullptr, status, [&] { return op->context; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const auto name,
                            internal::DeviceName::ParseShort(absl::NullSafeStringView(device)));
    op->node.device = name.ToNewString();
    return absl::OkStatus();
  });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return ReportOr<const char*>(nullptr, status, [&] { return op->node.device.c_str(); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  Report(status, [&] { return AddArgument(*op, {input}, /*is_list=*/false); });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  Report(status, [&] {
    return AddArgument(*op, absl::MakeSpan(inputs, std::max(count, 0)), /*is_list=*/true);
  });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return ReportOr(-1, status, [&] { return static_cast<int>(op->inputs.size()); });
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status) {
  return ReportOr<TFE_TensorHandle*>(nullptr, status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    if (index < 0 || index >= std::ssize(op->inputs))
      return InvalidArgument("there is no input %d", index);
    return const_cast<TFE_TensorHandle*>(&op->inputs[index]);
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return ReportOr(-1, status, [&]() -> absl::StatusOr<int> {
    SLUICE_ASSIGN_OR_RETURN(const auto call, Prepare(*op));
    return LengthOfArgument(call->typed.op->inputs, call->typed.input_ports, argument);
  });
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return ReportOr(-1, status, [&]() -> absl::StatusOr<int> {
    SLUICE_ASSIGN_OR_RETURN(const auto call, Prepare(*op));
    return LengthOfArgument(call->typed.op->outputs, call->typed.output_ports, argument);
  });
}

}  // extern "C"
}  // namespace sluice::c_api
