// Bytes, which are mostly a serialised protocol buffer.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-*): it is C, in TensorFlow's names.
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  void (*data_deallocator)(void* data, size_t length);  // May be null.
} TF_Buffer;

// An empty one, for a call to fill.
TF_Buffer* TF_NewBuffer(void);
// Copies the bytes.
TF_Buffer* TF_NewBufferFromString(const void* data, size_t length);
void TF_DeleteBuffer(TF_Buffer* buffer);
TF_Buffer TF_GetBuffer(TF_Buffer* buffer);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-*)
