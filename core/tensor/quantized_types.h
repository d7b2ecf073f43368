// TensorFlow's quantized dtypes. Each is stored as a plain integer is; what that integer stands for
// is given by a range in other tensors.
#pragma once

#include <array>

#include "sluice/dtype.h"

namespace sluice::internal {

struct QuantizedType {
  DType dtype;
  DType stored_as;
};

// qint8, quint8, qint32, qint16 and quint16.
inline constexpr auto kQuantizedTypes = std::to_array<QuantizedType>({
    {DType{11}, DType::kInt8},
    {DType{12}, DType::kUInt8},
    {DType{13}, DType::kInt32},
    {DType{15}, DType::kInt16},
    {DType{16}, DType::kUInt16},
});

// Any other dtype is stored as itself.
constexpr DType StoredAs(DType dtype) {
  for (const QuantizedType& type : kQuantizedTypes) {
    if (type.dtype == dtype) return type.stored_as;
  }
  return dtype;
}

}  // namespace sluice::internal
