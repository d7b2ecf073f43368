#include "bindings/c/values/buffer.h"

#include <algorithm>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace sluice::c_api {
namespace {

char* Reserve(TF_Buffer& buffer, size_t length) {
  auto* const bytes = new char[length];
  buffer = {bytes, length, [](void* data, size_t) { delete[] static_cast<char*>(data); }};
  return bytes;
}

}  // namespace

absl::Status Serialize(const google::protobuf::MessageLite& message, TF_Buffer& buffer) {
  if (buffer.data != nullptr) return InvalidArgument("the TF_Buffer to fill is not empty");
  const size_t length = message.ByteSizeLong();
  if (length > INT32_MAX) return InvalidArgument("%d bytes are too many for a message", length);
  google::protobuf::io::ArrayOutputStream bytes(Reserve(buffer, length), static_cast<int>(length));
  google::protobuf::io::CodedOutputStream out(&bytes);
  out.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&out);
  return absl::OkStatus();
}

}  // namespace sluice::c_api

TF_Buffer* TF_NewBuffer() { return new TF_Buffer{}; }

TF_Buffer* TF_NewBufferFromString(const void* data, size_t length) {
  TF_Buffer* const buffer = TF_NewBuffer();
  std::copy_n(static_cast<const char*>(data), length, sluice::c_api::Reserve(*buffer, length));
  return buffer;
}

void TF_DeleteBuffer(TF_Buffer* buffer) {
  if (buffer != nullptr && buffer->data_deallocator != nullptr) {
    buffer->data_deallocator(const_cast<void*>(buffer->data), buffer->length);
  }
  delete buffer;
}

TF_Buffer TF_GetBuffer(TF_Buffer* buffer) { return *buffer; }
