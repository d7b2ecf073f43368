// How a call has ended. A call that takes a status always sets it, to TF_OK too.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-*): it is C, in TensorFlow's names.
#ifdef __cplusplus
extern "C" {
#endif

typedef enum TF_Code {
  TF_OK = 0,
  TF_CANCELLED = 1,
  TF_UNKNOWN = 2,
  TF_INVALID_ARGUMENT = 3,
  TF_DEADLINE_EXCEEDED = 4,
  TF_NOT_FOUND = 5,
  TF_ALREADY_EXISTS = 6,
  TF_PERMISSION_DENIED = 7,
  TF_RESOURCE_EXHAUSTED = 8,
  TF_FAILED_PRECONDITION = 9,
  TF_ABORTED = 10,
  TF_OUT_OF_RANGE = 11,
  TF_UNIMPLEMENTED = 12,
  TF_INTERNAL = 13,
  TF_UNAVAILABLE = 14,
  TF_DATA_LOSS = 15,
  TF_UNAUTHENTICATED = 16,
} TF_Code;

typedef struct TF_Status TF_Status;

TF_Status* TF_NewStatus(void);
void TF_DeleteStatus(TF_Status* status);

void TF_SetStatus(TF_Status* status, TF_Code code, const char* message);
// Chooses the code by an errno value.
void TF_SetStatusFromIOError(TF_Status* status, int error_number, const char* context);
TF_Code TF_GetCode(const TF_Status* status);
// It is empty for TF_OK, and valid until the status changes.
const char* TF_Message(const TF_Status* status);

// An error may carry further text, by key.
typedef void (*TF_PayloadVisitor)(const char* key, const char* value, void* capture);
void TF_SetPayload(TF_Status* status, const char* key, const char* value);
void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visitor, void* capture);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-*)
