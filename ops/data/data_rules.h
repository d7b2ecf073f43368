// What the ops of input pipelines share.
#pragma once

#include <string>
#include <vector>

#include "core/registry/op_traits.h"
#include "sluice/op.h"

namespace sluice::internal {

using Strings = std::vector<std::string>;

inline Strings operator+(Strings a, const Strings& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Those of a node that declares a resource.
inline Strings SharingAttrs() { return {"container: string = ''", "shared_name: string = ''"}; }

// Adds a stateful op. An input of one dtype must be a scalar,
// unless its name is among `lists`. Without a shape function, the outputs are scalars too.
void AddDataOp(OpRegistry& ops, OpSpec spec, DataRole role = DataRole::kOther,
               const Strings& lists = {});

// The outputs have the shapes in the attr `output_shapes`.
absl::Status ElementShapes(ShapeContext& c);

}  // namespace sluice::internal
