#include "storage/records/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <absl/strings/match.h>
#include <isa-l/igzip_lib.h>

#include "core/memory/memory_budget.h"
#include "core/threads/run_limits.h"
#include "core/words.h"
#include "sluice/status.h"
#include "storage/checksum.h"

namespace sluice::internal {
namespace {

// Small, since an interleave has many files open, and the bytes should still be in the cache.
constexpr size_t kBytesPerRead = 1 << 16;

absl::Status UnreadableFile(int error) {
  return {error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          "it cannot be read: " + std::generic_category().message(error)};
}

// Returns 0 only at the end of the file.
absl::StatusOr<size_t> ReadSome(const Descriptor& file, char* to, size_t most) {
  constexpr int kMillisecondsPerLook = 10;
  while (true) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    pollfd wanted = {.fd = file.number(), .events = POLLIN, .revents = 0};
    if (poll(&wanted, 1, kMillisecondsPerLook) <= 0) continue;
    const ssize_t count = read(file.number(), to, most);
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR && errno != EAGAIN) return UnreadableFile(errno);
  }
}

}  // namespace

absl::StatusOr<Compression> CompressionNamed(absl::string_view name) {
  if (name.empty()) return Compression::kNone;
  if (absl::EqualsIgnoreCase(name, "GZIP")) return Compression::kGzip;
  if (absl::EqualsIgnoreCase(name, "ZLIB")) return Compression::kZlib;
  return InvalidArgument("the compression is %s, but must be GZIP, ZLIB or empty", Quoted(name));
}

// Streams that follow one another are joined, as gzip joins them.
class ByteStream::Inflater {
 public:
  explicit Inflater(Compression compression) : is_gzip_(compression == Compression::kGzip) {}

  // As ReadSome.
  absl::StatusOr<size_t> Read(const Descriptor& file, char* to, size_t most) {
    while (failure_.ok()) {
      if (unread_.empty() && !may_have_more_) {
        SLUICE_ASSIGN_OR_RETURN(const size_t count, ReadSome(file, packed_.data(), packed_.size()));
        if (count == 0 && is_between_streams_) return 0;
        if (count == 0) return absl::DataLossError("its compressed data is cut short");
        unread_ = absl::MakeSpan(packed_.data(), count);
      }
      if (const size_t made = Inflate(to, most); made > 0) return made;
    }
    return failure_;
  }

 private:
  size_t Inflate(char* to, size_t most) {
    if (is_between_streams_) {
      isal_inflate_init(&state_);
      state_.crc_flag = is_gzip_ ? ISAL_GZIP : ISAL_ZLIB;
    }
    state_.next_in = reinterpret_cast<uint8_t*>(unread_.data());
    state_.avail_in = static_cast<uint32_t>(unread_.size());
    state_.next_out = reinterpret_cast<uint8_t*>(to);
    state_.avail_out = static_cast<uint32_t>(most);
    const int outcome = isal_inflate(&state_);
    const size_t made = most - state_.avail_out;
    const bool is_stalled = made == 0 && !unread_.empty() && state_.avail_in == unread_.size();
    is_between_streams_ = state_.block_state == ISAL_BLOCK_FINISH;
    if (outcome != ISAL_DECOMP_OK || (is_stalled && !is_between_streams_)) {
      failure_ = absl::DataLossError(
          absl::StrFormat("it is damaged, or not compressed with %s", is_gzip_ ? "GZIP" : "ZLIB"));
      return 0;
    }
    unread_ = unread_.last(state_.avail_in);
    may_have_more_ = made > 0 && !is_between_streams_;
    return made;
  }

  bool is_gzip_;
  inflate_state state_ = {};
  std::string packed_ = std::string(kBytesPerRead, '\0');
  absl::Span<char> unread_;
  bool is_between_streams_ = true;
  bool may_have_more_ = false;  // Without further input.
  absl::Status failure_;
};

absl::StatusOr<ByteStream> ByteStream::Open(const std::filesystem::path& path,
                                            Compression compression) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open()) return UnreadableFile(errno);
  return ByteStream(std::move(file), compression);
}

ByteStream::ByteStream(Descriptor file, Compression compression) : file_(std::move(file)) {
  if (compression != Compression::kNone) inflater_ = std::make_unique<Inflater>(compression);
}

ByteStream::ByteStream(ByteStream&&) noexcept = default;
ByteStream& ByteStream::operator=(ByteStream&&) noexcept = default;
ByteStream::~ByteStream() = default;

uint64_t ByteStream::Fingerprint() const {
  struct stat status = {};
  std::array<char, 4096> start = {};
  if (fstat(file_.number(), &status) != 0 ||
      pread(file_.number(), start.data(), start.size(), 0) < 0) {
    return 0;
  }
  Checksum checksum;
  checksum.Add({start.data(), start.size()});
  return (uint64_t{checksum.masked()} << 32) ^ static_cast<uint64_t>(status.st_size);
}

void ByteStream::Skip(int64_t count) {
  count = std::min(count, INT64_MAX - offset_);
  const int64_t buffered = std::min(count, static_cast<int64_t>(end_ - begin_));
  begin_ += buffered;
  to_drop_ += count - buffered;
  offset_ += count;
}

absl::StatusOr<absl::string_view> ByteStream::Refill(size_t count) {
  if (to_drop_ > 0 && inflater_ == nullptr && lseek(file_.number(), to_drop_, SEEK_CUR) >= 0) {
    to_drop_ = 0;
  }
  while (end_ - begin_ < count && !has_ended_) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    SLUICE_RETURN_IF_ERROR(MakeRoom());
    char* const room = buffer_.data() + end_;
    SLUICE_ASSIGN_OR_RETURN(const size_t more, inflater_ != nullptr
                                                   ? inflater_->Read(file_, room, kBytesPerRead)
                                                   : ReadSome(file_, room, kBytesPerRead));
    has_ended_ = more == 0;
    end_ += more;
    const int64_t dropped = std::min(to_drop_, static_cast<int64_t>(more));
    begin_ += dropped;
    to_drop_ -= dropped;
  }
  return absl::string_view(buffer_.data() + begin_, end_ - begin_);
}

absl::Status ByteStream::MakeRoom() {
  if (begin_ > 0) {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
  }
  if (buffer_.size() - end_ >= kBytesPerRead) return absl::OkStatus();
  // The old buffer, the new one, and the caller's copy of the record.
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(static_cast<int64_t>(end_), "bytes of one record", {4}));
  buffer_.resize((2 * end_) + kBytesPerRead);
  return absl::OkStatus();
}

}  // namespace sluice::internal
