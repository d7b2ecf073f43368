// Kernels that set a variable, or combine a value into it, as a whole or row by row.
#include "core/runtime/variable.h"
#include "kernels/indices.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/state/update_kernel.h"

namespace sluice::internal {
namespace {

absl::Status AssignValue(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(VariableState* const variable,
                          VariableState::Of(c.input(0), c.input(1).dtype()));
  SLUICE_RETURN_IF_ERROR(variable->Assign(c.TakeInput(1)));
  return PassReferenceOn(c);
}

class CombineWholeKernel final : public UpdateKernel {
 public:
  CombineWholeKernel(const char* binary_op, const Attrs& attrs)
      : UpdateKernel(1, attrs), loop_(FindLoop<BinaryLoop>(binary_op, dtype())) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const ElementPointer target(variables[0].data, dtype());
    const ConstElementPointer value = Elements(c.input(1));
    c.ParallelFor(c.input(1).size(), 1, [&](int64_t begin, int64_t end) {
      loop_.run(target + begin, 1, value + begin, 1, target + begin, end - begin);
    });
    return absl::OkStatus();
  }

  BinaryLoop loop_;
};

// The loop whose result is its second operand.
BinaryLoop ReplacingLoop(DType dtype) {
  BinaryLoop loop = {};
  VisitDType(dtype, kDataTypes, [&]<typename T>() {
    loop.run = [](const void* /*x*/, int64_t /*x_step*/, const void* y, int64_t y_step, void* z,
                  int64_t count) { CopyLoopFor(kDTypeOf<T>)(y, y_step, z, 1, count); };
  });
  return loop;
}

class ScatterKernel final : public UpdateKernel {
 public:
  // With no `binary_op`, the updates replace the rows.
  ScatterKernel(const char* binary_op, const Attrs& attrs)
      : UpdateKernel(1, attrs),
        loop_(binary_op == nullptr ? ReplacingLoop(dtype())
                                   : FindLoop<BinaryLoop>(binary_op, dtype())) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const Shape::Split table = variables[0].shape.SplitAround(0);
    SLUICE_ASSIGN_OR_RETURN(const Indices rows, Indices::FromInput(c, 1, table.middle));
    SLUICE_RETURN_IF_ERROR(CheckSecondOperand(loop_, c.input(2)));
    CombineRows(loop_, variables[0].data, table.inner, rows, c.input(2));
    return absl::OkStatus();
  }

  BinaryLoop loop_;
};

}  // namespace

void RegisterAssignKernels(KernelRegistry& kernels) {
  kernels.Add("Assign", AssignValue);
  kernels.Add("AssignVariableOp", AssignValue);
  for (const char* binary_op : {"Add", "Sub"}) {
    const std::string op = std::string("Assign") + binary_op;
    kernels.Add(op, {}, FactoryOf<CombineWholeKernel>(binary_op));
    kernels.Add(op + "VariableOp", {}, FactoryOf<CombineWholeKernel>(binary_op));
  }
  for (const auto& [op, binary_op] : {std::pair<std::string, const char*>{"ScatterUpdate", nullptr},
                                      {"ScatterAdd", "Add"},
                                      {"ScatterSub", "Sub"},
                                      {"ScatterMul", "Mul"},
                                      {"ScatterMin", "Minimum"},
                                      {"ScatterMax", "Maximum"}}) {
    kernels.Add(op, {}, FactoryOf<ScatterKernel>(binary_op));
    kernels.Add("Resource" + op, {}, FactoryOf<ScatterKernel>(binary_op));
  }
}

}  // namespace sluice::internal
