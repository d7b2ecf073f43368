// A file may list a few values of a tensor, and have the last one repeated to fill its shape. So a
// few bytes can declare any size. A large tensor of that kind stays in the file's form, as an
// OpaqueAttr, until a run needs it.
#pragma once

#include <optional>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "sluice/attrs.h"

namespace sluice::proto {
class AttrValue;
}  // namespace sluice::proto

namespace sluice::internal {

// The attr for a tensor: the tensor itself, or its compact form.
absl::StatusOr<AttrValue> DecodeTensorAttr(const proto::AttrValue& value);

struct CompactTensor {
  // Absent for any other kind of attr.
  static std::optional<CompactTensor> In(const AttrValue& value);

  DType dtype;
  Shape shape;
};

// Puts the whole tensor in the place of each compact one.
absl::Status ExpandCompactTensors(Attrs& attrs);

}  // namespace sluice::internal
