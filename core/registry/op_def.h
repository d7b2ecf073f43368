// An op's signature and traits, in the form that the rest of Sluice reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/registry/op_traits.h"
#include "sluice/attrs.h"
#include "sluice/op.h"

namespace sluice::internal {

// One named argument, which stands for one tensor or for a list of them.
struct ArgDef {
  std::string name;
  DType dtype = DType::kInvalid;  // Either this is set,
  std::string type_attr;          // or this: an attr that is a type, or a list of types.
  std::string count_attr;         // For "N * T".
  bool is_type_list = false;
  bool is_reference = false;
  bool is_on_host = false;

  bool is_list() const { return is_type_list || !count_attr.empty(); }
};

enum class AttrKind : uint8_t { kInt, kFloat, kBool, kString, kType, kShape, kFunction, kTensor };

struct AttrDef {
  std::string name;
  AttrKind kind = AttrKind::kInt;
  bool is_list = false;
  std::vector<DType> allowed_types;          // For a type.
  std::vector<std::string> allowed_strings;  // For a string; empty allows any.
  std::optional<int64_t> minimum;            // Of an int, or of a list's length.
  std::optional<AttrValue> default_value;
};

struct OpDef {
  // The grammar is described in docs/custom-ops.md.
  static absl::StatusOr<OpDef> Parse(OpSpec spec, const OpTraits& traits = {});

  const AttrDef* FindAttr(absl::string_view attr_name) const;

  std::string name;
  std::string summary;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;
  ShapeFunction shape;
  GradientFunction gradient;
  CostFunction cost;  // Never empty.
  bool is_stateful = false;
  bool is_elementwise = false;
  bool is_shape_only = false;
  OpTraits traits;
};

}  // namespace sluice::internal
