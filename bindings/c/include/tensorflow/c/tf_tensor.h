// Tensors: elements in row-major order.
#pragma once

// NOLINTBEGIN(modernize-*, performance-enum-size, readability-*): it is C, in TensorFlow's names.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

// Takes over the caller's memory, and calls `deallocator` once it is done with that. Numbers are
// copied at once unless they are aligned to TF_TensorDefaultAlignment. Null if `length` is too
// short.
TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int num_dims, void* data,
                        size_t length,
                        void (*deallocator)(void* data, size_t length, void* argument),
                        void* argument);
// With `length` bytes for the caller to fill. Strings that the caller puts there are the caller's
// to free.
TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int num_dims, size_t length);
void TF_DeleteTensor(TF_Tensor* tensor);
// The tensor itself if its memory is the library's and nothing else holds that; otherwise null.
TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);

TF_DataType TF_TensorType(const TF_Tensor* tensor);
int TF_NumDims(const TF_Tensor* tensor);
int64_t TF_Dim(const TF_Tensor* tensor, int axis);
int64_t TF_TensorElementCount(const TF_Tensor* tensor);
size_t TF_TensorByteSize(const TF_Tensor* tensor);
void* TF_TensorData(const TF_Tensor* tensor);
size_t TF_TensorDefaultAlignment(void);
bool TF_TensorIsAligned(const TF_Tensor* tensor);

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims);
// Makes `to` share the bytes of `from`, under another type and shape of the same size.
void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size, readability-*)
