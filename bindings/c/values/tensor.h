// Between TF_Tensor and Tensor. The first is memory that its client may write to at any time, and
// the second is a value.
#pragma once

#include <cstddef>
#include <memory>

#include <absl/status/statusor.h>

#include "sluice/tensor.h"
#include "tensorflow/c/tf_tensor.h"

struct TF_Tensor {
  TF_DataType type;
  sluice::Shape shape;
  std::shared_ptr<void> data;
  size_t length;  // In bytes.
  bool is_callers = false;
  sluice::Tensor handle = {};  // A resource or a variant, which a client can only pass on.
};

namespace sluice::c_api {

inline DType FromC(TF_DataType type) { return static_cast<DType>(type); }
inline TF_DataType ToC(DType dtype) { return static_cast<TF_DataType>(dtype); }

// What becomes of the client's numbers. Strings are always copied.
enum class Use : uint8_t {
  kBorrow,  // They are read in place, during one call.
  kShare,   // They are read in place, and the client has promised to leave them as they are.
  kCopy,
};
absl::StatusOr<Tensor> FromC(const TF_Tensor* tensor, Use use);

// For a client who may write to it, so it is a copy if anything else holds the value.
absl::StatusOr<TF_Tensor> ToWritable(Tensor value);
// For a client who only reads.
TF_Tensor ToReadable(Tensor value);

}  // namespace sluice::c_api
