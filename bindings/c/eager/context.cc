#include "bindings/c/eager/context.h"

#include <utility>

#include <absl/strings/str_cat.h>

#include "bindings/c/graph/function.h"
#include "bindings/c/graph/graph.h"
#include "bindings/c/run/options.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "core/graph/graph_access.h"
#include "core/wire/graph_def.h"
#include "core/words.h"

struct TFE_ContextOptions {
  TF_SessionOptions session;
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
};

namespace sluice::c_api {
namespace {

// Equal for calls that one node can serve.
std::string KeyOf(const Node& node, absl::Span<const Argument> arguments) {
  std::string key = absl::StrCat(node.op, " ", node.device);
  for (const auto& [dtypes, is_list] : arguments) {
    key += is_list ? '[' : '(';
    for (const DType dtype : dtypes) absl::StrAppend(&key, static_cast<int>(dtype), ",");
  }
  for (const auto& [name, value] : node.attrs) {
    const std::string bytes = internal::EncodeAttr(value).SerializeAsString();
    absl::StrAppend(&key, " ", name, "=", bytes.size(), ":", bytes);
  }
  return key;
}

}  // namespace

extern "C" {

TFE_ContextOptions* TFE_NewContextOptions() { return new TFE_ContextOptions; }

void TFE_DeleteContextOptions(TFE_ContextOptions* options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t length,
                                 TF_Status* status) {
  TF_SetConfig(&options->session, proto, length, status);
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions* /*options*/, unsigned char /*enable*/) {}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* options,
                                                TFE_ContextDevicePlacementPolicy policy) {
  options->policy = policy;
}

TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status) {
  return ReportOr<TFE_Context*>(nullptr, status, [&]() -> absl::StatusOr<TFE_Context*> {
    SLUICE_ASSIGN_OR_RETURN(const SessionOptions own, FromC(options->session));
    SLUICE_ASSIGN_OR_RETURN(Runner runner, Runner::Start({}, own));
    return new TFE_Context(std::move(runner), options->policy);
  });
}

void TFE_DeleteContext(TFE_Context* context) { delete context; }

TF_DeviceList* TFE_ContextListDevices(TFE_Context* context, TF_Status* status) {
  return ReportNew<TF_DeviceList>(status, [&] { return context->runner.devices(); });
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context* context) {
  return context->policy;
}

void TFE_ContextClearCaches(TFE_Context* context) { context->ForgetCalls(); }

void TFE_ContextStartStep(TFE_Context* /*context*/) {}

void TFE_ContextEndStep(TFE_Context* /*context*/) {}

void TFE_ContextAsyncWait(TFE_Context* /*context*/, TF_Status* status) {
  status->Set(absl::OkStatus());
}

void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status) {
  Report(status, [&] { return context->AddFunction(function->def); });
}

void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto, size_t length,
                               TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(auto def, Parse<proto::FunctionDef>(proto, length));
    return context->AddFunction(std::move(def));
  });
}

void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status) {
  Report(status, [&] { return context->RemoveFunction(name); });
}

unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name) {
  return context->FindFunction(name) != nullptr ? 1 : 0;
}

}  // extern "C"
}  // namespace sluice::c_api

absl::StatusOr<std::shared_ptr<const TFE_Context::Call>> TFE_Context::Prepare(
    const sluice::Node& node, absl::Span<const sluice::c_api::Argument> arguments) {
  const std::string key = sluice::c_api::KeyOf(node, arguments);
  const std::scoped_lock lock(mutex_);
  if (const auto found = calls_.find(key); found != calls_.end()) return found->second;
  SLUICE_ASSIGN_OR_RETURN(Call call, sluice::WithContext(node.op, AddToGraph(node, arguments)));
  return calls_[key] = std::make_shared<const Call>(std::move(call));
}

absl::StatusOr<TFE_Context::Call> TFE_Context::AddToGraph(
    sluice::Node node, absl::Span<const sluice::c_api::Argument> arguments) {
  node.name = absl::StrCat(node.op, "#", ++num_nodes_);
  SLUICE_RETURN_IF_ERROR(sluice::c_api::InferAttrs(arguments, functions_, node));
  SLUICE_ASSIGN_OR_RETURN(sluice::internal::TypedNode typed, sluice::c_api::Bind(node, functions_));
  sluice::internal::Request request = {.targets = {node.name}};
  sluice::Graph more;
  for (const sluice::c_api::Argument& argument : arguments) {
    for (const sluice::DType dtype : argument.dtypes) {
      const std::string name = absl::StrCat(node.name, " input ", node.inputs.size());
      SLUICE_RETURN_IF_ERROR(
          more.AddNode({.name = name, .op = "Placeholder", .attrs = {{"dtype", dtype}}}));
      node.inputs.push_back({name});
      request.feeds.push_back(name);
    }
  }
  for (int i = 0; i < typed.num_outputs(); ++i)
    request.fetches.push_back(absl::StrCat(node.name, ":", i));
  SLUICE_RETURN_IF_ERROR(more.AddNode(std::move(node)));
  sluice::internal::GraphAccess::Functions(more) = functions_;
  SLUICE_RETURN_IF_ERROR(runner.Extend(std::move(more)));
  return Call{std::move(typed), std::move(request)};
}

void TFE_Context::ForgetCalls() {
  const std::scoped_lock lock(mutex_);
  calls_.clear();
}

absl::StatusOr<const sluice::internal::OpDef*> TFE_Context::FindOp(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return sluice::c_api::FindOp(name, functions_);
}

absl::Status TFE_Context::AddFunction(sluice::proto::FunctionDef def) {
  const std::scoped_lock lock(mutex_);
  return sluice::c_api::AddFunction(std::make_shared<sluice::internal::Function>(std::move(def)),
                                    functions_);
}

absl::Status TFE_Context::RemoveFunction(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (functions_.erase(name) == 0) {
    return sluice::InvalidArgument("there is no function %s", sluice::internal::Quoted(name));
  }
  // Another may get its name. Any node that calls a function has spelled it out.
  absl::erase_if(calls_, [](const auto& entry) {
    const auto& attrs = entry.second->typed.op->attrs;
    return std::ranges::count(attrs, sluice::internal::AttrKind::kFunction,
                              &sluice::internal::AttrDef::kind) > 0;
  });
  return absl::OkStatus();
}

std::shared_ptr<const sluice::internal::Function> TFE_Context::FindFunction(
    const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}
