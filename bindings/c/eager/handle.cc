#include "bindings/c/eager/handle.h"

#include "bindings/c/eager/context.h"
#include "bindings/c/values/status.h"

namespace sluice::c_api {
namespace {

constexpr const char* kHost = "/job:localhost/replica:0/task:0/device:CPU:0";

// Gives `read` the handle, unless that is null.
template <typename T, typename Read>
T ReadHandle(const TFE_TensorHandle* handle, T otherwise, TF_Status* status, const Read& read) {
  return ReportOr(otherwise, status, [&]() -> absl::StatusOr<T> {
    if (handle == nullptr) return InvalidArgument("the TFE_TensorHandle is null");
    return read(*handle);
  });
}

}  // namespace

extern "C" {

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return ReportNew<TFE_TensorHandle>(status, [&]() -> absl::StatusOr<TFE_TensorHandle> {
    SLUICE_ASSIGN_OR_RETURN(Tensor value, FromC(tensor, Use::kShare));
    return TFE_TensorHandle{.value = std::move(value), .source = *tensor};
  });
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle<TF_Tensor*>(handle, nullptr, status, [](const TFE_TensorHandle& given) {
    return new TF_Tensor(given.source ? *given.source : ToReadable(given.value));
  });
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle<TFE_TensorHandle*>(handle, nullptr, status, [](const TFE_TensorHandle& given) {
    return new TFE_TensorHandle(given);
  });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* context,
                                               const char* device, TF_Status* status) {
  return ReadHandle<TFE_TensorHandle*>(
      handle, nullptr, status,
      [&](const TFE_TensorHandle& given) -> absl::StatusOr<TFE_TensorHandle*> {
        SLUICE_ASSIGN_OR_RETURN(const auto* const found, context->runner.devices().Find(device));
        return new TFE_TensorHandle{given.value, found->name, given.source};
      });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { delete handle; }

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return ToC(handle->value.dtype());
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle(handle, -1, status,
                    [](const TFE_TensorHandle& given) { return given.value.rank(); });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status) {
  return ReadHandle<int64_t>(
      handle, -1, status, [&](const TFE_TensorHandle& given) -> absl::StatusOr<int64_t> {
        if (axis >= 0 && axis < given.value.rank()) return given.value.dim(axis);
        return InvalidArgument("the shape %s has no axis %d", given.value.shape(), axis);
      });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle<int64_t>(handle, -1, status,
                             [](const TFE_TensorHandle& given) { return given.value.size(); });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle<const char*>(handle, nullptr, status, [](const TFE_TensorHandle& given) {
    return given.device.empty() ? kHost : given.device.c_str();
  });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return ReadHandle<const char*>(handle, nullptr, status,
                                 [](const TFE_TensorHandle& /*given*/) { return kHost; });
}

}  // extern "C"
}  // namespace sluice::c_api
