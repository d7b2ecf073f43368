// Reading the attrs of an operation.
#include <algorithm>

#include "bindings/c/graph/graph.h"
#include "bindings/c/values/attrs.h"
#include "bindings/c/values/buffer.h"
#include "bindings/c/values/status.h"
#include "bindings/c/values/tensor.h"
#include "core/wire/compact_tensor.h"
#include "core/wire/graph_def.h"
#include "core/wire/tensor_proto.h"
#include "core/words.h"

namespace sluice::c_api {
namespace {

// TensorFlow's code for an attr that is not there depends on what it is read as.
template <typename T = void>
absl::StatusOr<const AttrValue*> FindAttr(const TF_Operation* operation, const char* name) {
  const Node& node = operation->node;
  if (const AttrValue* value = node.attrs.Find(name)) return value;
  constexpr bool kIsNotFound = std::is_scalar_v<T> || std::is_same_v<T, PartialShape> ||
                               std::is_same_v<T, std::vector<PartialShape>> ||
                               std::is_same_v<T, Tensor>;
  return absl::Status(
      kIsNotFound ? absl::StatusCode::kNotFound : absl::StatusCode::kInvalidArgument,
      internal::DescribeNode(node.name, node.op) + " has no attr " + internal::Quoted(name));
}

// Null if there are not that many.
const std::string* NameOfAttr(const TF_Operation* operation, int index) {
  const Attrs& attrs = operation->node.attrs;
  return index >= 0 && index < attrs.end() - attrs.begin() ? &attrs.begin()[index].first : nullptr;
}

// Gives `use` the attr, which must be a T. It returns a Status.
template <typename T, typename Use>
void WithAttr(const TF_Operation* operation, const char* name, TF_Status* status, const Use& use) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const AttrValue* const value, FindAttr<T>(operation, name));
    if (const T* const held = value->get_if<T>()) return use(*held);
    return InvalidArgument("attr %s is %s, which is of another kind", internal::Quoted(name),
                           value->ToString());
  });
}

template <typename T, typename Out>
void GetScalar(const TF_Operation* operation, const char* name, Out* value, TF_Status* status) {
  WithAttr<T>(operation, name, status, [&](T held) {
    *value = static_cast<Out>(held);
    return absl::OkStatus();
  });
}

// Calls `use(index, item)`, which returns a Status, for each item that there is room for.
template <typename T, typename Use>
void ForEachItem(const TF_Operation* operation, const char* name, int capacity, TF_Status* status,
                 const Use& use) {
  WithAttr<std::vector<T>>(
      operation, name, status, [&](const std::vector<T>& items) -> absl::Status {
        for (int i = 0; i < std::min<int64_t>(capacity, std::ssize(items)); ++i) {
          SLUICE_RETURN_IF_ERROR(use(i, items[i]));
        }
        return absl::OkStatus();
      });
}

template <typename T, typename Out>
void GetList(const TF_Operation* operation, const char* name, Out* values, int capacity,
             TF_Status* status) {
  ForEachItem<T>(operation, name, capacity, status, [&](int i, T item) {
    values[i] = static_cast<Out>(item);
    return absl::OkStatus();
  });
}

// Copies `items` to the start of `storage`, which keeps the rest. Returns where they are.
template <typename T>
absl::StatusOr<T*> Store(absl::Span<const T> items, absl::Span<T>& storage) {
  if (items.size() > storage.size())
    return InvalidArgument("the storage is too small for the list");
  T* const place = storage.data();
  std::ranges::copy(items, place);
  storage.remove_prefix(items.size());
  return place;
}

struct Describe {
  static TF_AttrMetadata Scalar(TF_AttrType type, int64_t size = -1) { return {0, -1, type, size}; }

  TF_AttrMetadata operator()(int64_t /*value*/) const { return Scalar(TF_ATTR_INT); }
  TF_AttrMetadata operator()(float /*value*/) const { return Scalar(TF_ATTR_FLOAT); }
  TF_AttrMetadata operator()(bool /*value*/) const { return Scalar(TF_ATTR_BOOL); }
  TF_AttrMetadata operator()(DType /*value*/) const { return Scalar(TF_ATTR_TYPE); }
  TF_AttrMetadata operator()(const Tensor& /*value*/) const { return Scalar(TF_ATTR_TENSOR); }
  TF_AttrMetadata operator()(const internal::FunctionAttr& /*value*/) const {
    return Scalar(TF_ATTR_FUNC);
  }
  TF_AttrMetadata operator()(const std::string& value) const {
    return Scalar(TF_ATTR_STRING, std::ssize(value));
  }
  TF_AttrMetadata operator()(const PartialShape& value) const {
    return Scalar(TF_ATTR_SHAPE, value.has_rank() ? value.rank() : -1);
  }
  TF_AttrMetadata operator()(const internal::OpaqueAttr& value) const {
    return Scalar(internal::EncodeAttr(value).has_placeholder() ? TF_ATTR_PLACEHOLDER
                                                                : TF_ATTR_TENSOR);
  }

  template <typename T>
  TF_AttrMetadata operator()(const std::vector<T>& items) const {
    // That of a string or a shape starts at 0.
    TF_AttrMetadata list = (*this)(T());
    list.is_list = 1;
    list.list_size = std::ssize(items);
    for (const T& item : items) list.total_size += std::max<int64_t>((*this)(item).total_size, 0);
    return list;
  }
};

}  // namespace

extern "C" {

int TF_OperationGetNumAttrs(TF_Operation* operation) {
  return static_cast<int>(operation->node.attrs.end() - operation->node.attrs.begin());
}

int TF_OperationGetAttrNameLength(TF_Operation* operation, int index) {
  const std::string* const name = NameOfAttr(operation, index);
  return name != nullptr ? static_cast<int>(name->size()) : -1;
}

void TF_OperationGetAttrName(TF_Operation* operation, int index, char* name, TF_Status* status) {
  Report(status, [&] {
    const std::string* const found = NameOfAttr(operation, index);
    if (found == nullptr)
      return absl::OutOfRangeError(absl::StrFormat("there is no attr %d", index));
    std::ranges::copy(*found, name);
    return absl::OkStatus();
  });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name,
                                            TF_Status* status) {
  return ReportOr(TF_AttrMetadata{}, status, [&]() -> absl::StatusOr<TF_AttrMetadata> {
    SLUICE_ASSIGN_OR_RETURN(const AttrValue* const value, FindAttr(operation, name));
    return std::visit(Describe(), value->variant());
  });
}

void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* value,
                               size_t capacity, TF_Status* status) {
  WithAttr<std::string>(operation, name, status, [&](const std::string& text) {
    text.copy(static_cast<char*>(value), capacity);
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** values,
                                   size_t* lengths, int capacity, void* storage,
                                   size_t storage_size, TF_Status* status) {
  absl::Span<char> room(static_cast<char*>(storage), storage_size);
  ForEachItem<std::string>(operation, name, capacity, status,
                           [&](int i, const std::string& text) -> absl::Status {
                             SLUICE_ASSIGN_OR_RETURN(values[i], Store<char>(text, room));
                             lengths[i] = text.size();
                             return absl::OkStatus();
                           });
}

void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value,
                            TF_Status* status) {
  GetScalar<int64_t>(operation, name, value, status);
}

void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values,
                                int capacity, TF_Status* status) {
  GetList<int64_t>(operation, name, values, capacity, status);
}

void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value,
                              TF_Status* status) {
  GetScalar<float>(operation, name, value, status);
}

void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values,
                                  int capacity, TF_Status* status) {
  GetList<float>(operation, name, values, capacity, status);
}

void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                             TF_Status* status) {
  GetScalar<bool>(operation, name, value, status);
}

void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values,
                                 int capacity, TF_Status* status) {
  GetList<bool>(operation, name, values, capacity, status);
}

void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                             TF_Status* status) {
  GetScalar<DType>(operation, name, value, status);
}

void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values,
                                 int capacity, TF_Status* status) {
  GetList<DType>(operation, name, values, capacity, status);
}

void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims,
                              int capacity, TF_Status* status) {
  WithAttr<PartialShape>(operation, name, status, [&](const PartialShape& shape) {
    std::copy_n(shape.dims().begin(), std::clamp(capacity, 0, shape.rank()), dims);
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims,
                                  int* num_dims, int capacity, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  absl::Span<int64_t> room(storage, std::max(storage_size, 0));
  ForEachItem<PartialShape>(operation, name, capacity, status,
                            [&](int i, const PartialShape& shape) -> absl::Status {
                              SLUICE_ASSIGN_OR_RETURN(dims[i], Store<int64_t>(shape.dims(), room));
                              num_dims[i] = shape.has_rank() ? shape.rank() : -1;
                              return absl::OkStatus();
                            });
}

void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value,
                               TF_Status* status) {
  *value = ReportNew<TF_Tensor>(status, [&]() -> absl::StatusOr<TF_Tensor> {
    SLUICE_ASSIGN_OR_RETURN(const AttrValue* const stored, FindAttr<Tensor>(operation, name));
    Attrs expanded = {{name, *stored}};
    SLUICE_RETURN_IF_ERROR(internal::ExpandCompactTensors(expanded));
    if (const auto* const tensor = expanded.get_if<Tensor>(name)) return ToWritable(*tensor);
    return InvalidArgument("attr %s is %s, and no tensor", internal::Quoted(name),
                           stored->ToString());
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name,
                                         TF_Buffer* value, TF_Status* status) {
  WithAttr<PartialShape>(operation, name, status, [&](const PartialShape& shape) {
    return Serialize(internal::ToProto(shape), *value);
  });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name,
                                             TF_Buffer** values, int capacity, TF_Status* status) {
  ForEachItem<PartialShape>(operation, name, capacity, status,
                            [&](int i, const PartialShape& shape) {
                              values[i] = TF_NewBuffer();
                              return Serialize(internal::ToProto(shape), *values[i]);
                            });
}

void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* value,
                                   TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const AttrValue* const stored, FindAttr(operation, name));
    return Serialize(internal::EncodeAttr(*stored), *value);
  });
}

}  // extern "C"
}  // namespace sluice::c_api
