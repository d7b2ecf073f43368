// How an op is computed. See docs/custom-ops.md.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/attrs.h"
#include "sluice/device.h"
#include "sluice/dtype.h"
#include "sluice/status.h"
#include "sluice/tensor.h"

namespace sluice {
namespace internal {
struct KernelCall;
class KernelRegistryAccess;
class VariableStore;
}  // namespace internal

// The elements of a variable, open for writing.
struct VariableView {
  // Empty unless T is the element type.
  template <Element T>
  absl::Span<T> values() const {
    if (dtype != kDTypeOf<T>) return {};
    return {static_cast<T*>(data), static_cast<size_t>(shape.num_elements())};
  }

  DType dtype;
  Shape shape;
  void* data;
};

// One call of a kernel. The inputs have passed the op's signature and its shape function.
class KernelContext {
 public:
  explicit KernelContext(internal::KernelCall& call) : call_(call) {}

  int num_inputs() const;
  const Tensor& input(int index) const;
  // Moves an input out, for a kernel that passes it on.
  Tensor TakeInput(int index);

  int num_outputs() const;
  // The shape that the shape function gave. Not valid if it left any of it unknown.
  const Shape& output_shape(int index) const;

  struct OutputOptions {
    // Inputs whose memory the output may take over if nothing else holds it. The kernel must then
    // read each of their elements before it writes the same element of the output.
    absl::Span<const int> may_reuse_inputs;
  };
  // Allocates an output of output_shape(index), on the node's device.
  absl::StatusOr<Tensor*> AllocateOutput(int index, const OutputOptions& options = {});
  // For an output whose shape depends on the values of the inputs.
  absl::StatusOr<Tensor*> AllocateOutputOfShape(int index, Shape shape);
  void SetOutput(int index, Tensor value);

  struct UpdateOptions {
    int num_variables = 1;  // They are the first inputs.
    DType dtype = DType::kFloat;
    bool use_locking = true;  // If false, other threads may update them at the same time.
  };
  // Lets `update` change variables in place.
  absl::Status UpdateVariables(
      const UpdateOptions& options,
      absl::FunctionRef<absl::Status(absl::Span<const VariableView>)> update);

  // Calls `work(begin, end)` on pieces that cover [0, count), on the device's threads.
  // `cost_per_item` is roughly the number of elements that an item touches. The pieces depend on
  // the arguments alone, so results need not depend on the number of threads.
  void ParallelFor(int64_t count, int64_t cost_per_item,
                   absl::FunctionRef<void(int64_t, int64_t)> work) const;

  // For Sluice's own kernels.
  internal::KernelCall& call() const { return call_; }

 private:
  internal::KernelCall& call_;
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  // Must set every output. Runs on other threads may call it at the same time.
  virtual absl::Status Compute(KernelContext& c) const = 0;
};

// A kernel that finishes later, and holds no thread until then.
class AsyncKernel : public Kernel {
 public:
  // Must set every output and then call `done`, now or later. `c` is valid until that call, and one
  // thread at a time may use it. If this throws, it must not call `done`.
  virtual void Start(KernelContext& c, Done done) const = 0;

  // Tells a call that has started that its run has failed, or was cancelled. The run ends only once
  // `done` is called, so a kernel that could wait for long should call it now. It may have already.
  virtual void Cancel(const KernelContext& /*c*/) const {}

  // Starts, and waits. A run does not use it.
  absl::Status Compute(KernelContext& c) const final;
};

// What a kernel is made from. One that a program has registered is made once for each node of a
// plan, and again if it has a constant matrix among its inputs. A stateful node has one in all.
struct KernelSetup {
  const std::string& node_name;
  const Attrs& attrs;
  internal::VariableStore& variables;
  // For each input, its value if every call will get that one, and otherwise a tensor with no
  // value. A kernel may prepare from these. Inputs past the end are not constant.
  absl::Span<const Tensor> constant_inputs = {};
  Device* device = nullptr;  // Null for a CPU.
};

using KernelFactory = std::function<absl::StatusOr<std::unique_ptr<Kernel>>(const KernelSetup&)>;

// Kernels by op and dtype. Where several fit a node, the one added last is used. Safe to use from
// many threads.
class KernelRegistry {
 public:
  // Limits a kernel to nodes whose type attr `attr` is `dtype`.
  struct Constraint {
    std::string attr;
    DType dtype;
  };

  KernelRegistry();  // Empty.
  KernelRegistry(const KernelRegistry&) = delete;
  KernelRegistry& operator=(const KernelRegistry&) = delete;
  ~KernelRegistry();

  void Add(absl::string_view op, std::vector<Constraint> constraints, KernelFactory factory);

  // K is made by `K::Create(const KernelSetup&)` if it has that, which can fail; otherwise by
  // `K(const Attrs&)` or `K()`.
  template <std::derived_from<Kernel> K>
  void Add(absl::string_view op, std::vector<Constraint> constraints = {}) {
    Add(op, std::move(constraints), &Make<K>);
  }

  // Adds K<T> for each T.
  template <template <typename> typename K, typename... Ts>
  void Add(absl::string_view op, Types<Ts...> /*types*/, const std::string& type_attr = "T") {
    (Add<K<Ts>>(op, {{type_attr, kDTypeOf<Ts>}}), ...);
  }

  // Adds a kernel that needs no attrs and keeps no state.
  void Add(absl::string_view op, absl::Status (*compute)(KernelContext&));

  // Null if no kernel fits.
  const KernelFactory* Find(absl::string_view op, const Attrs& attrs) const;

 private:
  friend class internal::KernelRegistryAccess;

  template <typename K>
  static absl::StatusOr<std::unique_ptr<Kernel>> Make(const KernelSetup& setup) {
    if constexpr (requires { K::Create(setup); }) {
      return K::Create(setup);
    } else if constexpr (std::constructible_from<K, const Attrs&>) {
      return std::unique_ptr<Kernel>(std::make_unique<K>(setup.attrs));
    } else {
      return std::unique_ptr<Kernel>(std::make_unique<K>());
    }
  }

  struct Table;
  std::unique_ptr<Table> table_;
};

// The built-in kernels, and those that the program has added.
KernelRegistry& GlobalKernels();
// Those of a GPU. Asking for them needs no GPU.
const KernelRegistry& GpuKernels();

enum class InstructionSet : uint8_t { kBaseline, kAvx2, kAvx512 };

// The widest set that kernels use: the best that this CPU has, or at most what the environment
// variable SLUICE_MAX_ISA names (baseline, avx2 or avx512).
InstructionSet ActiveInstructionSet();

}  // namespace sluice
