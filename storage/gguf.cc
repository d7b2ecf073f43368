#include "sluice/gguf.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <optional>

#include <absl/cleanup/cleanup.h>

#include "core/geometry/axes.h"
#include "core/guard.h"
#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"
#include "sluice/status.h"
#include "storage/blocks/format.h"

namespace sluice {
namespace {

using internal::BlockFormat;
using internal::Quoted;

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kGgufMagic = "GGUF";
constexpr uint32_t kGgufVersion = 3;  // Version 2 differs only in having no big-endian form.
constexpr uint32_t kStringValue = 8;
constexpr uint32_t kArrayValue = 9;

// By the number that a file has for the type of a value.
constexpr std::array kValueTypes = {DType::kUInt8,  DType::kInt8,    DType::kUInt16, DType::kInt16,
                                    DType::kUInt32, DType::kInt32,   DType::kFloat,  DType::kBool,
                                    DType::kString, DType::kInvalid, DType::kUInt64, DType::kInt64,
                                    DType::kDouble};

struct PlainTensorType {
  uint32_t number;
  DType dtype;
};
constexpr auto kPlainTensorTypes = std::to_array<PlainTensorType>({{0, DType::kFloat},
                                                                   {1, DType::kHalf},
                                                                   {24, DType::kInt8},
                                                                   {25, DType::kInt16},
                                                                   {26, DType::kInt32},
                                                                   {27, DType::kInt64},
                                                                   {28, DType::kDouble}});

absl::StatusOr<uint64_t> AlignmentOf(const GgufMetadata& metadata) {
  const auto found = metadata.find("general.alignment");
  if (found == metadata.end()) return 32;
  const Tensor* value = std::get_if<Tensor>(&found->second);
  const uint32_t alignment = value == nullptr ? 0 : value->scalar<uint32_t>();
  if (alignment > 0) return alignment;
  return InvalidArgument("general.alignment must be a uint32 above 0");
}

uint64_t PaddingAfter(uint64_t size, uint64_t alignment) {
  return (alignment - (size % alignment)) % alignment;
}

// Takes the parts of a header from the front of `rest`.
struct GgufCursor {
  static absl::Status CutShort() { return InvalidArgument("its header is cut short or damaged"); }

  absl::StatusOr<absl::string_view> TakeBytes(uint64_t count, size_t size = 1) {
    if (count > rest.size() / size) return CutShort();
    const absl::string_view bytes = rest.substr(0, count * size);
    rest.remove_prefix(bytes.size());
    return bytes;
  }

  template <typename T>
  absl::StatusOr<T> Take() {
    SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, TakeBytes(sizeof(T)));
    T number = 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }

  absl::StatusOr<std::string> TakeString() {
    SLUICE_ASSIGN_OR_RETURN(const uint64_t length, Take<uint64_t>());
    SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes, TakeBytes(length));
    return std::string(bytes);
  }

  // With no count, it is one value and not an array.
  absl::StatusOr<GgufValue> TakeElements(uint32_t type, std::optional<uint64_t> count) {
    if (type >= kValueTypes.size()) return InvalidArgument("a value has the unknown type %d", type);
    if (type == kStringValue) {
      std::vector<std::string> strings;
      while (strings.size() < count.value_or(1)) {
        SLUICE_ASSIGN_OR_RETURN(strings.emplace_back(), TakeString());
      }
      return count ? GgufValue(std::move(strings)) : GgufValue(std::move(strings.front()));
    }
    const DType dtype = kValueTypes[type];
    SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes,
                            TakeBytes(count.value_or(1), DTypeSize(dtype)));
    return internal::TensorFromBytes(dtype, count ? Shape{static_cast<Dim>(*count)} : Shape(),
                                     bytes);
  }

  // Nothing for an array of arrays, which is passed over.
  absl::StatusOr<std::optional<GgufValue>> TakeValue() {
    SLUICE_ASSIGN_OR_RETURN(uint32_t type, Take<uint32_t>());
    if (type != kArrayValue) return TakeElements(type, std::nullopt);
    bool is_nested = false;
    for (uint64_t arrays_left = 1; arrays_left > 0; --arrays_left) {
      SLUICE_ASSIGN_OR_RETURN(type, Take<uint32_t>());
      SLUICE_ASSIGN_OR_RETURN(const uint64_t count, Take<uint64_t>());
      if (count > rest.size()) return CutShort();
      if (type == kArrayValue) {
        is_nested = true;
        arrays_left += count;
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(GgufValue elements, TakeElements(type, count));
      if (!is_nested) return elements;
    }
    return std::nullopt;
  }

  absl::string_view rest;
};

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
    Put(kArrayValue);
    Put(type);
    Put(count);
  }

  absl::Status PutValue(const GgufValue& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      Put(kStringValue);
      PutString(*text);
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
      PutArrayOf(kStringValue, texts->size());
      for (const std::string& each : *texts) PutString(each);
    } else {
      const auto& numbers = std::get<Tensor>(value);
      const uint32_t type = std::ranges::find(kValueTypes, numbers.dtype()) - kValueTypes.begin();
      if (type == kValueTypes.size() || !internal::IsPlain(numbers.dtype()) || numbers.rank() > 1) {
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
          std::ranges::find(kPlainTensorTypes, data.dtype(), &PlainTensorType::dtype);
      if (plain == kPlainTensorTypes.end()) {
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

  std::string bytes = std::string(kGgufMagic);
};

absl::StatusOr<std::string> HeaderOf(const GgufMetadata& metadata,
                                     const std::map<std::string, GgufTensor>& tensors,
                                     uint64_t alignment) {
  GgufHeader header;
  header.Put(kGgufVersion);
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
    offset += PaddingAfter(offset, alignment);
  }
  return std::move(header.bytes);
}

}  // namespace

class GgufFile::Impl {
 public:
  struct Entry {
    Dims extents;  // In values.
    uint32_t type = 0;
    uint64_t offset = 0;
  };

  explicit Impl(std::string path) : path_(std::move(path)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    if (mapping_ != MAP_FAILED) munmap(mapping_, size_);
  }

  const std::string& path() const { return path_; }
  const GgufMetadata& metadata() const { return metadata_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }

  absl::Status Load() {
    SLUICE_RETURN_IF_ERROR(Map());
    GgufCursor cursor = {{static_cast<const char*>(mapping_), size_}};
    if (cursor.TakeBytes(kGgufMagic.size()).value_or("") != kGgufMagic) return NotGguf();
    SLUICE_ASSIGN_OR_RETURN(const uint32_t version, cursor.Take<uint32_t>());
    if (version != 2 && version != kGgufVersion) {
      return Unimplemented("its version of GGUF is %d; Sluice reads 2 and 3, little-endian",
                           version);
    }
    SLUICE_ASSIGN_OR_RETURN(uint64_t num_tensors, cursor.Take<uint64_t>());
    SLUICE_ASSIGN_OR_RETURN(uint64_t num_keys, cursor.Take<uint64_t>());
    for (; num_keys > 0; --num_keys) {
      SLUICE_ASSIGN_OR_RETURN(const std::string key, cursor.TakeString());
      SLUICE_ASSIGN_OR_RETURN(std::optional<GgufValue> value, cursor.TakeValue());
      if (value && !metadata_.emplace(key, *std::move(value)).second) return Repeated(key);
    }
    for (; num_tensors > 0; --num_tensors) SLUICE_RETURN_IF_ERROR(TakeEntry(cursor));
    SLUICE_ASSIGN_OR_RETURN(const uint64_t alignment, AlignmentOf(metadata_));
    data_ = absl::ClippedSubstr(cursor.rest, PaddingAfter(size_ - cursor.rest.size(), alignment));
    return absl::OkStatus();
  }

  absl::StatusOr<GgufTensor> Read(const Entry& entry) const {
    const auto plain = std::ranges::find(kPlainTensorTypes, entry.type, &PlainTensorType::number);
    if (plain != kPlainTensorTypes.end()) {
      SLUICE_ASSIGN_OR_RETURN(Tensor data, Borrow(plain->dtype, entry.extents, entry.offset));
      return GgufTensor{std::move(data)};
    }
    const auto format =
        std::ranges::find(internal::kBlockFormats, entry.type, &BlockFormat::gguf_type);
    if (format == internal::kBlockFormats.end()) {
      return Unimplemented("it has ggml's type %d, which Sluice cannot read", entry.type);
    }
    Dims dims = entry.extents.empty() ? Dims{1} : entry.extents;
    if (dims.back() % format->values != 0) {
      return InvalidArgument("its rows of %d are not whole blocks of %s", dims.back(),
                             format->name);
    }
    dims.back() = internal::MultiplyDims(dims.back() / format->values, format->bytes);
    SLUICE_ASSIGN_OR_RETURN(Tensor data, Borrow(DType::kUInt8, dims, entry.offset));
    return GgufTensor{std::move(data), format->name};
  }

 private:
  static absl::Status NotGguf() { return InvalidArgument("it is not a GGUF file"); }
  static absl::Status Repeated(const std::string& name) {
    return InvalidArgument("it has %s twice", Quoted(name));
  }

  absl::Status Map() {
    // Opening a pipe would otherwise wait for its writer.
    const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open it");
    const absl::Cleanup closer = [descriptor] { close(descriptor); };
    struct stat about{};
    if (fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0) {
      return NotGguf();
    }
    size_ = about.st_size;
    mapping_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return mapping_ == MAP_FAILED ? absl::ErrnoToStatus(errno, "cannot map it") : absl::OkStatus();
  }

  absl::Status TakeEntry(GgufCursor& cursor) {
    SLUICE_ASSIGN_OR_RETURN(const std::string name, cursor.TakeString());
    SLUICE_ASSIGN_OR_RETURN(const uint32_t rank, cursor.Take<uint32_t>());
    if (rank > kMaxRank) return GgufCursor::CutShort();
    Entry entry = {Dims(rank)};
    for (Dim& extent : entry.extents) {
      SLUICE_ASSIGN_OR_RETURN(extent, cursor.Take<Dim>());
      if (extent < 0) return GgufCursor::CutShort();
    }
    std::ranges::reverse(entry.extents);  // The file has the fastest first.
    SLUICE_ASSIGN_OR_RETURN(entry.type, cursor.Take<uint32_t>());
    SLUICE_ASSIGN_OR_RETURN(entry.offset, cursor.Take<uint64_t>());
    return entries_.emplace(name, std::move(entry)).second ? absl::OkStatus() : Repeated(name);
  }

  absl::StatusOr<Tensor> Borrow(DType dtype, const Dims& dims, uint64_t offset) const {
    const Shape shape(dims);
    const absl::string_view bytes = absl::ClippedSubstr(data_, offset);
    const size_t width = DTypeSize(dtype);
    if (!shape.is_valid() || std::cmp_greater(shape.num_elements(), bytes.size() / width)) {
      return InvalidArgument("the file ends before its data does");
    }
    if (reinterpret_cast<uintptr_t>(bytes.data()) % width != 0) {
      return InvalidArgument("its data is not aligned");
    }
    Tensor tensor;
    internal::VisitDType(dtype, internal::kNumericTypes, [&]<typename T>() {
      tensor = Tensor::Borrow<T>(shape, {reinterpret_cast<const T*>(bytes.data()),
                                         static_cast<size_t>(shape.num_elements())});
    });
    return tensor;
  }

  std::string path_;
  void* mapping_ = MAP_FAILED;
  size_t size_ = 0;
  GgufMetadata metadata_;
  std::map<std::string, Entry> entries_;
  absl::string_view data_;  // What offsets count from.
};

absl::StatusOr<GgufFile> GgufFile::Open(const std::filesystem::path& path) {
  auto impl = std::make_shared<Impl>(path.string());
  SLUICE_RETURN_IF_ERROR(
      WithContext(impl->path(), internal::CatchExceptions([&] { return impl->Load(); })));
  return GgufFile(std::move(impl));
}

const GgufMetadata& GgufFile::metadata() const { return impl_->metadata(); }

std::vector<std::string> GgufFile::tensor_names() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : impl_->entries()) names.push_back(name);
  return names;
}

absl::StatusOr<GgufTensor> GgufFile::tensor(const std::string& name) const {
  const auto found = impl_->entries().find(name);
  if (found == impl_->entries().end()) {
    return NotFound("%s: it has no tensor %s", impl_->path(), Quoted(name));
  }
  return WithContext(impl_->path() + ": tensor " + Quoted(name), impl_->Read(found->second));
}

absl::Status SaveGguf(const GgufMetadata& metadata,
                      const std::map<std::string, GgufTensor>& tensors,
                      const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const uint64_t alignment,
                          WithContext(path.string(), AlignmentOf(metadata)));
  SLUICE_ASSIGN_OR_RETURN(const std::string header,
                          WithContext(path.string(), HeaderOf(metadata, tensors, alignment)));
  SLUICE_ASSIGN_OR_RETURN(FileWriter file, FileWriter::Open(path));
  const auto write_padded = [&](absl::string_view bytes) {
    file.Write(bytes);
    file.Write(std::string(PaddingAfter(bytes.size(), alignment), '\0'));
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
