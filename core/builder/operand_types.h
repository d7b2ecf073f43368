// Working out the attrs of a new node that follow from its operands.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/registry/op_def.h"
#include "sluice/attrs.h"

namespace sluice::internal {

struct OperandType {
  DType dtype;
  // A number written in C++ yields to the other operands. Its dtype counts only if all are such.
  bool is_literal;
};

// Sets the type and count attrs of the op's inputs that `attrs` lacks.
absl::Status InferAttrs(const OpDef& op, absl::Span<const OperandType> operands, Attrs& attrs);

// The dtype that a literal has when nothing else decides: float32, int32, or int64 if it must.
DType NaturalType(const Tensor& literal);

// Fails if the numbers would change by more than rounding to a narrower float.
absl::StatusOr<Tensor> ConvertLiteral(const Tensor& literal, DType dtype);

}  // namespace sluice::internal
