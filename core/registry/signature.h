// Holding a node's attrs to its op's signature.
#pragma once

#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/registry/op_def.h"
#include "sluice/attrs.h"

namespace sluice::internal {

// Checks each attr that the op declares, and fills in the defaults of absent ones.
absl::StatusOr<Attrs> BindAttrs(const OpDef& op, Attrs attrs);

// The attrs that the op does not declare. Those that start with '_' are annotations, not attrs.
std::vector<std::string> UnknownAttrs(const OpDef& op, const Attrs& attrs);

// One input or output of a node.
struct Port {
  // Of the tensor that passes through it, which for a reference is a handle.
  DType carried_dtype() const { return arg->is_reference ? DType::kResource : dtype; }
  // Whether that stands for a variable or another resource.
  bool is_state() const { return carried_dtype() == DType::kResource; }

  const ArgDef* arg;
  DType dtype;
};
using Ports = absl::InlinedVector<Port, 1>;

// Spells out the lists among `args`, given bound attrs. It refuses a count above `longest`.
absl::StatusOr<Ports> ExpandArgs(absl::Span<const ArgDef> args, const Attrs& attrs,
                                 int64_t longest);

// "bias", or "values[2]" for a member of a list.
std::string PortName(const Ports& ports, int index);

}  // namespace sluice::internal
