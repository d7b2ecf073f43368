#include "bindings/c/values/status.h"

#include <absl/strings/cord.h>

#include "tensorflow/c/c_api.h"

const char* TF_Version() { return "2.19.1"; }

TF_Status* TF_NewStatus() { return new TF_Status; }

void TF_DeleteStatus(TF_Status* status) { delete status; }

// Both libraries number their codes as gRPC does.
void TF_SetStatus(TF_Status* status, TF_Code code, const char* message) {
  status->Set({static_cast<absl::StatusCode>(code), absl::NullSafeStringView(message)});
}

TF_Code TF_GetCode(const TF_Status* status) { return static_cast<TF_Code>(status->status.code()); }

void TF_SetStatusFromIOError(TF_Status* status, int error_number, const char* context) {
  status->Set(absl::ErrnoToStatus(error_number, context));
}

const char* TF_Message(const TF_Status* status) { return status->message.c_str(); }

void TF_SetPayload(TF_Status* status, const char* key, const char* value) {
  status->status.SetPayload(key, absl::Cord(value));
}

void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture) {
  status->status.ForEachPayload([&](absl::string_view key, const absl::Cord& value) {
    visitor(std::string(key).c_str(), std::string(value).c_str(), capture);
  });
}
