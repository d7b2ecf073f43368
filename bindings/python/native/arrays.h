// Between tensors and NumPy's arrays. Numbers share their memory; strings are copied.
#pragma once

#include <vector>

#include "bindings/python/native/calls.h"
#include "sluice/tensor.h"

namespace sluice::python {

void ImportNumPy();

// By NumPy's names, and "string". Anything else is a TypeError.
DType ParseDType(const std::string& name);

// Reads `value` in place if it is a contiguous array of `dtype`. Anything else is converted first,
// and what it becomes is added to `converted`. Both must outlive the tensor.
Tensor BorrowArray(nb::handle value, DType dtype, std::vector<nb::object>& converted);
// A tensor with memory of its own. With DType::kInvalid, it has the dtype that NumPy gives it.
Tensor CopyArray(nb::handle value, DType dtype = DType::kInvalid);

// It is a copy only if something else holds the tensor, such as a variable.
nb::object ToArray(Tensor tensor);
// It is never a copy.
nb::object ToReadOnlyArray(Tensor tensor);

}  // namespace sluice::python
