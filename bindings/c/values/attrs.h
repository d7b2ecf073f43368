// Attr values from the forms in which C gives them, for operations and eager ops alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/registry/op_def.h"
#include "proto/sluice_graph.pb.h"
#include "sluice/attrs.h"
#include "tensorflow/c/c_api.h"

namespace sluice::c_api {

inline std::string StringOf(const void* bytes, size_t length) {
  return {static_cast<const char*>(bytes), static_cast<const char*>(bytes) + length};
}
std::vector<std::string> StringsOf(const void* const* values, const size_t* lengths, int count);

// A rank of -1 is unknown.
PartialShape PartialShapeOf(const int64_t* dims, int num_dims);
std::vector<PartialShape> PartialShapesOf(const int64_t* const* dims, const int* num_dims,
                                          int count);

template <typename T, typename Given>
std::vector<T> ListOf(const Given* values, int count) {
  std::vector<T> list;
  list.reserve(std::max(count, 0));
  for (int i = 0; i < count; ++i) list.push_back(static_cast<T>(values[i]));
  return list;
}

AttrValue Decode(proto::AttrValue value);
absl::StatusOr<AttrValue> ParseAttr(const void* bytes, size_t length);

TF_AttrType ToC(internal::AttrKind kind);
// As an OpDef has it: "int", "list(shape)".
std::string KindName(const internal::AttrDef& attr);

}  // namespace sluice::c_api
