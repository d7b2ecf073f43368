// The cross product of vectors of three elements.
#include "kernels/kernel_kit.h"
#include "kernels/linalg/registration.h"

namespace sluice::internal {
namespace {

template <typename T>
absl::Status CrossProductIn(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor a, c.input(0).Cast(kDTypeOf<T>));
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, c.input(1).Cast(kDTypeOf<T>));
  SLUICE_ASSIGN_OR_RETURN(Tensor product, Tensor::Allocate(kDTypeOf<T>, a.shape()));
  const T* x = Elements<T>(a);
  const T* y = Elements<T>(b);
  T* z = MutableElements<T>(product);
  for (int64_t left = product.size(); left > 0; left -= 3, x += 3, y += 3, z += 3) {
    for (int i = 0; i < 3; ++i)
      z[i] = (x[(i + 1) % 3] * y[(i + 2) % 3]) - (x[(i + 2) % 3] * y[(i + 1) % 3]);
  }
  return SetOutput(c, 0, product.Cast(OutputType(c, 0)));
}

// Integers of any width and sign wrap around as uint64 does.
absl::Status CrossProduct(KernelContext& c) {
  return IsInteger(OutputType(c, 0)) ? CrossProductIn<uint64_t>(c) : CrossProductIn<double>(c);
}

}  // namespace

void RegisterCrossProductKernels(KernelRegistry& kernels) { kernels.Add("Cross", CrossProduct); }

}  // namespace sluice::internal
