#include "core/wire/tensor_proto.h"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include <google/protobuf/io/coded_stream.h>

#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/tensor/quantized_types.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

static_assert(std::endian::native == std::endian::little, "tensor_content is little-endian");

// The repeated field that lists elements of type T.
template <typename T>
auto& ListedValues(proto::TensorProto& tensor) {
  // clang-format off
  if constexpr (std::is_same_v<T, float>) return *tensor.mutable_float_val();
  else if constexpr (std::is_same_v<T, double>) return *tensor.mutable_double_val();
  else if constexpr (std::is_same_v<T, int64_t>) return *tensor.mutable_int64_val();
  else if constexpr (std::is_same_v<T, uint32_t>) return *tensor.mutable_uint32_val();
  else if constexpr (std::is_same_v<T, uint64_t>) return *tensor.mutable_uint64_val();
  else if constexpr (std::is_same_v<T, bool>) return *tensor.mutable_bool_val();
  else if constexpr (std::is_same_v<T, std::string>) return *tensor.mutable_string_val();
  else if constexpr (std::is_same_v<T, std::complex<float>>) return *tensor.mutable_scomplex_val();
  else if constexpr (std::is_same_v<T, std::complex<double>>) return *tensor.mutable_dcomplex_val();
  else if constexpr (NarrowFloat<T>) return *tensor.mutable_half_val();
  else return *tensor.mutable_int_val();
  // clang-format on
}

// Protobuf has no one name for both forms of a field. Taking the mutable one changes nothing.
template <typename T>
const auto& ListedValues(const proto::TensorProto& tensor) {
  return ListedValues<T>(const_cast<proto::TensorProto&>(tensor));
}

int64_t CountListedValues(const proto::TensorProto& t) {
  return int64_t{t.float_val_size()} + t.double_val_size() + t.int_val_size() + t.int64_val_size() +
         t.uint32_val_size() + t.uint64_val_size() + t.bool_val_size() + t.string_val_size() +
         t.half_val_size() + t.scomplex_val_size() + t.dcomplex_val_size();
}

// A list that is shorter than the tensor repeats its last value; an empty one means zeros.
template <typename T>
absl::Status ReadListedValues(const proto::TensorProto& source, Tensor& tensor) {
  const auto& listed = ListedValues<T>(source);
  if (listed.size() != CountListedValues(source)) {
    return InvalidArgument("a %s tensor lists values of another type", tensor.dtype());
  }
  constexpr int kParts = Complex<T> ? 2 : 1;
  const int count = listed.size() / kParts;
  if (count > tensor.size() || listed.size() % kParts != 0) {
    return InvalidArgument("a tensor of shape %s lists %d values", tensor.shape(), listed.size());
  }
  const absl::Span<T> values(static_cast<T*>(tensor.mutable_data()), tensor.size());
  for (int i = 0; i < count; ++i) {
    if constexpr (NarrowFloat<T>) {
      values[i] = Eigen::numext::bit_cast<T>(static_cast<uint16_t>(listed[i]));
    } else if constexpr (Complex<T>) {
      values[i] = {listed[2 * i], listed[(2 * i) + 1]};
    } else {
      values[i] = static_cast<T>(listed[i]);
    }
  }
  std::fill(values.begin() + count, values.end(), count == 0 ? T() : values[count - 1]);
  return absl::OkStatus();
}

template <typename T>
void ListValues(absl::Span<const T> values, proto::TensorProto& out) {
  for (const T& value : values) {
    if constexpr (NarrowFloat<T>) {
      ListedValues<T>(out).Add(Eigen::numext::bit_cast<uint16_t>(value));
    } else if constexpr (Complex<T>) {
      ListedValues<T>(out).Add(value.real());
      ListedValues<T>(out).Add(value.imag());
    } else {
      ListedValues<T>(out).Add(T(value));
    }
  }
}

// `content` has the length of each string as a varint, and then the bytes of all.
absl::StatusOr<Tensor> UnpackStrings(const Shape& shape, const std::string& content) {
  const auto damaged = [&] {
    return InvalidArgument("the data is cut short or damaged: %d bytes do not make string%s",
                           content.size(), shape);
  };
  if (shape.num_elements() > std::ssize(content)) return damaged();
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(content.data()),
                                                static_cast<int>(content.size()));
  std::vector<int> lengths(shape.num_elements());
  for (int& length : lengths) {
    if (!stream.ReadVarintSizeAsInt(&length)) return damaged();
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor strings, Tensor::Allocate(DType::kString, shape));
  for (auto length = lengths.begin(); std::string & text : strings.mutable_values<std::string>()) {
    if (!stream.ReadString(&text, *length++)) return damaged();
  }
  if (stream.CurrentPosition() != std::ssize(content)) return damaged();
  return strings;
}

}  // namespace

absl::StatusOr<DType> FromProto(proto::DataType dtype) {
  if (!std::in_range<uint8_t>(static_cast<int>(dtype))) {
    return InvalidArgument("%d is not a dtype", dtype);
  }
  return static_cast<DType>(dtype);
}

absl::StatusOr<PartialShape> FromProto(const proto::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return PartialShape::Unknown();
  Dims dims;
  for (const auto& dim : shape.dim()) {
    if (dim.size() < kUnknownDim) return InvalidArgument("a shape has the size %d", dim.size());
    dims.push_back(dim.size());
  }
  return PartialShape(std::move(dims));
}

absl::StatusOr<Shape> ShapeOfTensor(const proto::TensorProto& tensor) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape partial_shape, FromProto(tensor.tensor_shape()));
  const std::optional<Shape> shape = partial_shape.known();
  if (!shape || !shape->is_valid()) {
    return InvalidArgument("no tensor can have the shape %s", partial_shape);
  }
  return *shape;
}

absl::StatusOr<Tensor> FromProto(const proto::TensorProto& tensor) {
  SLUICE_ASSIGN_OR_RETURN(const DType dtype, FromProto(tensor.dtype()));
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, ShapeOfTensor(tensor));
  if (const std::string& content = tensor.tensor_content(); !content.empty()) {
    return dtype == DType::kString ? UnpackStrings(shape, content)
                                   : TensorFromBytes(dtype, shape, content);
  }

  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, shape));
  absl::Status status = Unimplemented("constants of %s are not implemented", dtype);
  VisitDType(StoredAs(dtype), kDataTypes,
             [&]<typename T>() { status = ReadListedValues<T>(tensor, result); });
  SLUICE_RETURN_IF_ERROR(status);
  return result;
}

int64_t CountListedElements(const proto::TensorProto& tensor) {
  return CountListedValues(tensor) -
         ((tensor.scomplex_val_size() + tensor.dcomplex_val_size()) / 2);
}

proto::TensorShapeProto ToProto(const PartialShape& shape) {
  proto::TensorShapeProto out;
  out.set_unknown_rank(!shape.has_rank());
  for (const Dim dim : shape.dims()) out.add_dim()->set_size(dim);
  return out;
}

proto::TensorProto ToProto(const Tensor& tensor) {
  constexpr int64_t kMostToList = 16;  // A few values are readable in a text file.
  proto::TensorProto out;
  out.set_dtype(ToProto(tensor.dtype()));
  *out.mutable_tensor_shape() = ToProto(PartialShape(tensor.shape()));

  int64_t to_list = tensor.size();
  if (IsPlain(StoredAs(tensor.dtype())) && to_list > 1) {
    const absl::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
    const size_t width = DTypeSize(tensor.dtype());
    if (bytes.substr(width) == bytes.substr(0, bytes.size() - width)) {
      to_list = 1;  // All are equal, and a reader repeats the last value.
    } else if (to_list > kMostToList) {
      out.set_tensor_content(bytes.data(), bytes.size());
      return out;
    }
  }
  VisitDType(StoredAs(tensor.dtype()), kDataTypes, [&]<typename T>() {
    ListValues(absl::MakeSpan(static_cast<const T*>(tensor.data()), to_list), out);
  });
  return out;
}

}  // namespace sluice::internal
