#include "core/wire/tensor_bytes.h"

#include <array>
#include <climits>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/stubs/logging.h>

#include "core/memory/memory_budget.h"
#include "core/wire/tensor_proto.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

std::string PackStrings(absl::Span<const std::string> strings) {
  std::string packed;
  for (const std::string& text : strings) {
    std::array<uint8_t, 10> length{};
    packed.append(length.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                     text.size(), length.data()));
  }
  for (const std::string& text : strings) packed += text;
  return packed;
}

}  // namespace

absl::StatusOr<std::string> TensorToProtoBytes(const Tensor& tensor, StringLayout layout) {
  proto::TensorProto message;
  message.set_dtype(ToProto(tensor.dtype()));
  *message.mutable_tensor_shape() = ToProto(PartialShape(tensor.shape()));
  if (tensor.dtype() != DType::kString) {
    message.mutable_tensor_content()->assign(static_cast<const char*>(tensor.data()),
                                             tensor.byte_size());
  } else if (layout == StringLayout::kPacked) {
    message.set_tensor_content(PackStrings(tensor.values<std::string>()));
  } else {
    for (const std::string& text : tensor.values<std::string>()) message.add_string_val(text);
  }
  if (message.ByteSizeLong() <= INT_MAX) return message.SerializeAsString();
  return InvalidArgument("%s%s takes more than 2 GiB, which is protobuf's limit", tensor.dtype(),
                         tensor.shape());
}

absl::StatusOr<Tensor> TensorFromProtoBytes(const std::string& bytes) {
  const google::protobuf::LogSilencer silence;
  proto::TensorProto message;
  if (!message.ParseFromString(bytes) || message.dtype() == proto::DT_INVALID) {
    return InvalidArgument("it is not a serialised tensor");
  }
  if (!message.string_val().empty()) {  // The last may be repeated any number of times.
    SLUICE_ASSIGN_OR_RETURN(const Shape shape, ShapeOfTensor(message));
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(shape.num_elements() - message.string_val_size(), "strings",
                                        {std::ssize(*message.string_val().rbegin())}));
  }
  return FromProto(message);
}

}  // namespace sluice::internal
