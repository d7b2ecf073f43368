// The rows of llama.cpp's tables of what a ggml backend supports. See docs/quantization.md.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/string_view.h>

#include "sluice/dtype.h"

namespace sluice::internal {

// "type=f32,ne=[5,7],split" by key. A bare key has an empty value.
using GgmlFields = std::map<std::string, std::string>;
GgmlFields ParseGgmlFields(absl::string_view params);

// How a type of the table is held in a tensor.
struct GgmlType {
  static std::optional<GgmlType> Parse(absl::string_view name);
  friend bool operator==(const GgmlType&, const GgmlType&) = default;

  DType dtype = DType::kFloat;
  std::string format = {};  // For uint8.
};

// Our op for a row's op of one or two like inputs, such as "Silu" for "SILU". Empty for any other.
std::string UnaryOpOfRow(absl::string_view ggml_op);
std::string BinaryOpOfRow(absl::string_view ggml_op);
// Likewise the activation of a gated unit.
std::string ActivationOfRow(absl::string_view ggml_op);

// Nodes of `op` whose attrs have these values; a dtype is spelt as DTypeName does.
struct NodePattern {
  std::string op;
  std::vector<std::pair<std::string, std::string>> attrs;
};

// The nodes that a row speaks of. Nothing if its op is not one of ggml's that Sluice knows.
std::optional<std::vector<NodePattern>> NodesOfRow(absl::string_view ggml_op,
                                                   absl::string_view params);

}  // namespace sluice::internal
