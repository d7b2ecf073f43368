// Mapping a GGUF file into memory.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include <absl/cleanup/cleanup.h>

#include "core/geometry/axes.h"
#include "core/guard.h"
#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/gguf.h"
#include "sluice/status.h"
#include "storage/blocks/format.h"
#include "storage/gguf/layout.h"

namespace sluice {
namespace {

namespace gguf = internal::gguf;
using internal::BlockFormat;
using internal::Quoted;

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
    if (type >= gguf::kValueTypes.size())
      return InvalidArgument("a value has the unknown type %d", type);
    if (type == gguf::kStringValue) {
      std::vector<std::string> strings;
      while (strings.size() < count.value_or(1)) {
        SLUICE_ASSIGN_OR_RETURN(strings.emplace_back(), TakeString());
      }
      return count ? GgufValue(std::move(strings)) : GgufValue(std::move(strings.front()));
    }
    const DType dtype = gguf::kValueTypes[type];
    SLUICE_ASSIGN_OR_RETURN(const absl::string_view bytes,
                            TakeBytes(count.value_or(1), DTypeSize(dtype)));
    return internal::TensorFromBytes(dtype, count ? Shape{static_cast<Dim>(*count)} : Shape(),
                                     bytes);
  }

  // Nothing for an array of arrays, which is passed over.
  absl::StatusOr<std::optional<GgufValue>> TakeValue() {
    SLUICE_ASSIGN_OR_RETURN(uint32_t type, Take<uint32_t>());
    if (type != gguf::kArrayValue) return TakeElements(type, std::nullopt);
    bool is_nested = false;
    for (uint64_t arrays_left = 1; arrays_left > 0; --arrays_left) {
      SLUICE_ASSIGN_OR_RETURN(type, Take<uint32_t>());
      SLUICE_ASSIGN_OR_RETURN(const uint64_t count, Take<uint64_t>());
      if (count > rest.size()) return CutShort();
      if (type == gguf::kArrayValue) {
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
    if (cursor.TakeBytes(gguf::kMagic.size()).value_or("") != gguf::kMagic) return NotGguf();
    SLUICE_ASSIGN_OR_RETURN(const uint32_t version, cursor.Take<uint32_t>());
    if (version != 2 && version != gguf::kVersion) {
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
    SLUICE_ASSIGN_OR_RETURN(const uint64_t alignment, gguf::AlignmentOf(metadata_));
    data_ =
        absl::ClippedSubstr(cursor.rest, gguf::PaddingAfter(size_ - cursor.rest.size(), alignment));
    return absl::OkStatus();
  }

  absl::StatusOr<GgufTensor> Read(const Entry& entry) const {
    const auto plain =
        std::ranges::find(gguf::kPlainTensorTypes, entry.type, &gguf::PlainTensorType::number);
    if (plain != gguf::kPlainTensorTypes.end()) {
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

}  // namespace sluice
