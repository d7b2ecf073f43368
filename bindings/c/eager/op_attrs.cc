// The attrs of an eager op.
#include "bindings/c/eager/op.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/status.h"
#include "core/wire/function.h"
#include "core/words.h"

namespace sluice::c_api {

extern "C" {

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list,
                              TF_Status* status) {
  return TFE_OpNameGetAttrType(op->context, op->node.op.c_str(), name, is_list, status);
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context* context, const char* op_or_function,
                                  const char* name, unsigned char* is_list, TF_Status* status) {
  return ReportOr(TF_ATTR_INT, status, [&]() -> absl::StatusOr<TF_AttrType> {
    SLUICE_ASSIGN_OR_RETURN(const internal::OpDef* op, context->FindOp(op_or_function));
    if (op == nullptr) op = GlobalOps().Find("PartitionedCall");  // Which says how to call it.
    const internal::AttrDef* const attr = op->FindAttr(name);
    if (attr == nullptr)
      return InvalidArgument("%s has no attr %s", op_or_function, internal::Quoted(name));
    *is_list = attr->is_list ? 1 : 0;
    return ToC(attr->kind);
  });
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  op->node.attrs.Set(name, StringOf(value, length));
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count) {
  op->node.attrs.Set(name, StringsOf(values, lengths, count));
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) {
  op->node.attrs.Set(name, value);
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  op->node.attrs.Set(name, ListOf<int64_t>(values, count));
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) {
  op->node.attrs.Set(name, value);
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  op->node.attrs.Set(name, ListOf<float>(values, count));
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) {
  op->node.attrs.Set(name, value != 0);
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  op->node.attrs.Set(name, ListOf<bool>(values, count));
}

void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) {
  op->node.attrs.Set(name, FromC(value));
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  op->node.attrs.Set(name, ListOf<DType>(values, count));
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  op->node.attrs.Set(name, PartialShapeOf(dims, num_dims));
  status->Set(absl::OkStatus());
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  op->node.attrs.Set(name, PartialShapesOf(dims, num_dims, count));
  status->Set(absl::OkStatus());
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(Tensor copy, FromC(value, Use::kCopy));
    op->node.attrs.Set(name, std::move(copy));
    return absl::OkStatus();
  });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* value) {
  op->node.attrs.Set(name, internal::CalleeOf(value->node));
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** values, int count) {
  std::vector<internal::FunctionAttr> functions(std::max(count, 0));
  for (int i = 0; i < count; ++i) functions[i] = internal::CalleeOf(values[i]->node);
  op->node.attrs.Set(name, std::move(functions));
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function, size_t length) {
  op->node.attrs.Set(name, internal::FunctionAttr{StringOf(function, length)});
}

void TFE_OpSetAttrValueProto(TFE_Op* op, const char* name, const void* proto, size_t length,
                             TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(AttrValue value, ParseAttr(proto, length));
    op->node.attrs.Set(name, std::move(value));
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace sluice::c_api
