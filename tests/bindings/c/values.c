// Statuses, buffers, tensors and strings.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kit.h"

static void ShowPayload(const char* key, const char* value, void* label) {
  printf("%s: %s=%s\n", (const char*)label, key, value);
}

static void Statuses(void) {
  printf("a new status: %d '%s'\n", TF_GetCode(status), TF_Message(status));
  TF_SetStatus(status, TF_DATA_LOSS, "gone");
  printf("once set: %d '%s'\n", TF_GetCode(status), TF_Message(status));
  TF_SetPayload(status, "key", "value");
  TF_ForEachPayload(status, ShowPayload, "payload");
  TF_SetStatusFromIOError(status, ENOENT, "file");
  ShowCode("ENOENT");
  TF_SetStatus(status, TF_OK, "ignored");
  printf("cleared: %d '%s'\n", TF_GetCode(status), TF_Message(status));
}

static void Buffers(void) {
  TF_Buffer* buffer = TF_NewBufferFromString("bytes", 5);
  printf("buffer: %.*s\n", (int)TF_GetBuffer(buffer).length, (const char*)buffer->data);
  TF_DeleteBuffer(buffer);
  TF_DeleteBuffer(NULL);
  printf("sizes of types:");
  for (int type = TF_FLOAT; type <= TF_FLOAT8_E4M3FN; ++type) printf(" %zu", TF_DataTypeSize(type));
  printf("\n");
}

static void Count(void* data, size_t length, void* calls) {
  (void)data, (void)length;
  ++*(int*)calls;
}

static void CallersMemory(void) {
  static _Alignas(64) float values[] = {1, 2, 3, 4, 5};
  const int64_t dims[] = {2, 2};
  int calls = 0;
  TF_Tensor* tensor = TF_NewTensor(TF_FLOAT, dims, 2, values, 16, Count, &calls);
  printf("aligned: in place %d, released %d, movable %d\n", TF_TensorData(tensor) == values, calls,
         TF_TensorMaybeMove(tensor) != NULL);

  TF_Tensor* bits = TF_AllocateTensor(TF_INT32, NULL, 0, 4);
  TF_TensorBitcastFrom(tensor, TF_INT32, bits, (int64_t[]){3}, 1, status);
  ShowCode("a bitcast to another size");
  TF_TensorBitcastFrom(tensor, TF_INT32, bits, (int64_t[]){4}, 1, status);
  ShowTensor("values", tensor);
  printf("while its bits are held: released %d\n", calls);
  ShowTensor("bits", bits);
  printf("afterwards: released %d\n", calls);

  tensor = TF_NewTensor(TF_FLOAT, dims, 2, values + 1, 16, Count, &calls);
  printf("unaligned: in place %d, released %d, aligned %d\n", TF_TensorData(tensor) == values + 1,
         calls, (int)TF_TensorIsAligned(tensor));
  TF_SetShape(tensor, (int64_t[]){4, 1}, 2);
  ShowTensor("reshaped", tensor);

  tensor = TF_NewTensor(TF_FLOAT, dims, 2, values, 12, Count, &calls);
  printf("too short: null %d, released %d\n", tensor == NULL, calls);
  ShowTensor("empty", TF_AllocateTensor(TF_FLOAT, (int64_t[]){0, 3}, 2, 0));
}

static void ShowString(const TF_TString* text) {
  printf("string: kind %d, size %zu, capacity %zu, '%.*s'\n", TF_StringGetType(text),
         TF_StringGetSize(text), TF_StringGetCapacity(text), (int)TF_StringGetSize(text),
         TF_StringGetDataPointer(text));
}

static void Strings(void) {
  const char* alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  TF_TString text;
  TF_StringInit(&text);
  ShowString(&text);
  const size_t sizes[] = {22, 23, 32, 3};
  for (int i = 0; i < 4; ++i) {
    TF_StringCopy(&text, alphabet, sizes[i]);
    ShowString(&text);
  }
  // With TensorFlow's headers, this call is inline, and the library frees what it has allocated.
  TF_TString_Copy(&text, alphabet, 30);
  TF_StringAssignView(&text, alphabet, 5);
  ShowString(&text);
  TF_StringDealloc(&text);
}

void Run(const char* model, const char* scratch) {
  (void)model, (void)scratch;
  printf("version: %.4s\n", TF_Version());
  Statuses();
  Buffers();
  CallersMemory();
  Strings();
}
