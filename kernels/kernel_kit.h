// What a kernel is written with.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/geometry/axes.h"
#include "core/memory/memory_budget.h"
#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/tensor/integers.h"
#include "sluice/kernel.h"
#include "sluice/status.h"

namespace sluice::internal {

// Unchecked, since the op's signature has settled the dtypes.
template <typename T>
const T* Elements(const Tensor& tensor) {
  return static_cast<const T*>(tensor.data());
}
template <typename T>
T* MutableElements(Tensor& tensor) {
  return static_cast<T*>(tensor.mutable_data());
}

inline ConstElementPointer Elements(const Tensor& tensor) {
  return {tensor.data(), tensor.dtype()};
}
inline ElementPointer MutableElements(Tensor& tensor) {
  return {tensor.mutable_data(), tensor.dtype()};
}

// Calls `body.operator()<T>()`, which returns a Status, for the T that `dtype` stands for.
template <typename... Ts, typename Body>
absl::Status WithElementType(DType dtype, Types<Ts...> types, const Body& body) {
  absl::Status status;
  if (VisitDType(dtype, types, [&]<typename T>() { status = body.template operator()<T>(); })) {
    return status;
  }
  return Unimplemented("it is not implemented for %s", dtype);
}

inline absl::Status SetOutput(KernelContext& c, int index, absl::StatusOr<Tensor> value) {
  SLUICE_RETURN_IF_ERROR(value);
  c.SetOutput(index, *std::move(value));
  return absl::OkStatus();
}

// A factory for a kernel that is made from `arguments` and then the node's attrs.
template <typename K, typename... Arguments>
KernelFactory FactoryOf(const Arguments&... arguments) {
  return [=](const KernelSetup& setup) { return std::make_unique<K>(arguments..., setup.attrs); };
}

// It is a lookup by name, so a kernel that can be quick reads its attrs when it is made.
const Attrs& AttrsOf(const KernelContext& c);
template <typename T>
T AttrOf(const KernelContext& c, const char* name) {
  return AttrsOf(c).get<T>(name);
}

DType OutputType(const KernelContext& c, int index);
std::string InputName(const KernelContext& c, int index);

inline int64_t DivideRoundingUp(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace sluice::internal
