// Writing a GGUF file.
#include <algorithm>

#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/gguf.h"
#include "storage/blocks/format.h"
#include "storage/gguf/layout.h"

namespace sluice {
namespace {

namespace gguf = internal::gguf;
using internal::BlockFormat;
using internal::Quoted;

// Puts the parts of a header together.
struct GgufHeader {
  template <typename T>
  void Put(T number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
  }

  void PutString(const std::string& text) {
    Put<uint64_t>(text.size());
    bytes += text;
  }

  void PutArrayOf(uint32_t type, uint64_t count) {
    Put(gguf::kArrayValue);
    Put(type);
    Put(count);
  }

  absl::Status PutValue(const GgufValue& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      Put(gguf::kStringValue);
      PutString(*text);
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
      PutArrayOf(gguf::kStringValue, texts->size());
      for (const std::string& each : *texts) PutString(each);
    } else {
      const auto& numbers = std::get<Tensor>(value);
      const uint32_t type =
          std::ranges::find(gguf::kValueTypes, numbers.dtype()) - gguf::kValueTypes.begin();
      if (type == gguf::kValueTypes.size() || !internal::IsPlain(numbers.dtype()) ||
          numbers.rank() > 1) {
        return InvalidArgument("GGUF has no value like %s%s", numbers.dtype(), numbers.shape());
      }
      numbers.rank() == 0 ? Put(type) : PutArrayOf(type, numbers.size());
      bytes.append(static_cast<const char*>(numbers.data()), numbers.byte_size());
    }
    return absl::OkStatus();
  }

  absl::Status PutTensor(const GgufTensor& tensor, uint64_t offset) {
    const Tensor& data = tensor.data;
    Dims extents = data.shape().dims();
    uint32_t type = 0;
    if (tensor.format.empty()) {
      const auto plain =
          std::ranges::find(gguf::kPlainTensorTypes, data.dtype(), &gguf::PlainTensorType::dtype);
      if (plain == gguf::kPlainTensorTypes.end()) {
        return InvalidArgument("GGUF has no tensors of %s", data.dtype());
      }
      type = plain->number;
    } else {
      SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, internal::FindBlockFormat(tensor.format));
      if (data.dtype() != DType::kUInt8 || extents.empty() || extents.back() % format.bytes != 0) {
        return InvalidArgument("%s%s is not rows of %s", data.dtype(), data.shape(), format.name);
      }
      type = format.gguf_type;
      extents.back() = format.ValuesIn(extents.back());
    }
    Put<uint32_t>(extents.size());
    std::ranges::reverse(extents);
    for (const Dim extent : extents) Put(extent);
    Put(type);
    Put(offset);
    return absl::OkStatus();
  }

  std::string bytes = std::string(gguf::kMagic);
};

absl::StatusOr<std::string> HeaderOf(const GgufMetadata& metadata,
                                     const std::map<std::string, GgufTensor>& tensors,
                                     uint64_t alignment) {
  GgufHeader header;
  header.Put(gguf::kVersion);
  header.Put<uint64_t>(tensors.size());
  header.Put<uint64_t>(metadata.size());
  for (const auto& [key, value] : metadata) {
    header.PutString(key);
    SLUICE_RETURN_IF_ERROR(WithContext("key " + Quoted(key), header.PutValue(value)));
  }
  uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    header.PutString(name);
    SLUICE_RETURN_IF_ERROR(WithContext("tensor " + Quoted(name), header.PutTensor(tensor, offset)));
    offset += tensor.data.byte_size();
    offset += gguf::PaddingAfter(offset, alignment);
  }
  return std::move(header.bytes);
}

}  // namespace

absl::Status SaveGguf(const GgufMetadata& metadata,
                      const std::map<std::string, GgufTensor>& tensors,
                      const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const uint64_t alignment,
                          WithContext(path.string(), gguf::AlignmentOf(metadata)));
  SLUICE_ASSIGN_OR_RETURN(const std::string header,
                          WithContext(path.string(), HeaderOf(metadata, tensors, alignment)));
  SLUICE_ASSIGN_OR_RETURN(FileWriter file, FileWriter::Open(path));
  const auto write_padded = [&](absl::string_view bytes) {
    file.Write(bytes);
    file.Write(std::string(gguf::PaddingAfter(bytes.size(), alignment), '\0'));
  };
  write_padded(header);
  for (const auto& [name, tensor] : tensors) {
    write_padded({static_cast<const char*>(tensor.data.data()), tensor.data.byte_size()});
  }
  return std::move(file).Commit();
}

absl::StatusOr<int64_t> ValuesPerBlock(absl::string_view format) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat found, internal::FindBlockFormat(format));
  return found.values;
}

}  // namespace sluice
