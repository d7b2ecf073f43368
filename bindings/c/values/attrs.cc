#include "bindings/c/values/attrs.h"

#include <array>
#include <utility>

#include "bindings/c/values/buffer.h"
#include "core/wire/graph_def.h"

namespace sluice::c_api {

std::vector<std::string> StringsOf(const void* const* values, const size_t* lengths, int count) {
  std::vector<std::string> strings(std::max(count, 0));
  for (int i = 0; i < count; ++i) strings[i] = StringOf(values[i], lengths[i]);
  return strings;
}

PartialShape PartialShapeOf(const int64_t* dims, int num_dims) {
  return num_dims < 0 ? PartialShape::Unknown() : PartialShape(Dims(dims, dims + num_dims));
}

std::vector<PartialShape> PartialShapesOf(const int64_t* const* dims, const int* num_dims,
                                          int count) {
  std::vector<PartialShape> shapes(std::max(count, 0));
  for (int i = 0; i < count; ++i) shapes[i] = PartialShapeOf(dims[i], num_dims[i]);
  return shapes;
}

AttrValue Decode(proto::AttrValue value) {
  proto::NodeDef holder;
  (*holder.mutable_attr())["value"] = std::move(value);
  return *internal::DecodeNode(holder).attrs.Find("value");
}

absl::StatusOr<AttrValue> ParseAttr(const void* bytes, size_t length) {
  SLUICE_ASSIGN_OR_RETURN(auto value, Parse<proto::AttrValue>(bytes, length));
  return Decode(std::move(value));
}

TF_AttrType ToC(internal::AttrKind kind) {
  constexpr std::array kByKind = {TF_ATTR_INT,  TF_ATTR_FLOAT, TF_ATTR_BOOL, TF_ATTR_STRING,
                                  TF_ATTR_TYPE, TF_ATTR_SHAPE, TF_ATTR_FUNC, TF_ATTR_TENSOR};
  return kByKind[static_cast<size_t>(kind)];
}

std::string KindName(const internal::AttrDef& attr) {
  constexpr std::array kByKind = {"int",  "float", "bool", "string",
                                  "type", "shape", "func", "tensor"};
  const std::string kind = kByKind[static_cast<size_t>(attr.kind)];
  return attr.is_list ? "list(" + kind + ")" : kind;
}

}  // namespace sluice::c_api
