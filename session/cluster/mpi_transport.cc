#include "session/cluster/mpi_transport.h"

#include "sluice/status.h"

#ifdef SLUICE_MPI_LIBRARY

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

#include "core/system/lazy_library.h"
#include "core/threads/run_limits.h"

// Open MPI's constants, such as MPI_COMM_WORLD, are the addresses of objects in its library.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, object)            \
  [] {                                                  \
    static void* const address = LoadedSymbol(#object); \
    return static_cast<type>(address);                  \
  }()

namespace sluice::internal {
namespace {

// A message is a head, and then its bytes in pieces, which go straight from tensor to tensor.
enum Tag : uint8_t { kHeadTag, kPieceTag };
// MPI counts in an int.
constexpr size_t kMostBytesOfPiece = size_t{1} << 30;

// A head is these numbers, then the sizes of the axes, and then the length of each string.
enum Field : uint8_t { kSessionField, kPlanField, kRunField, kChannel, kType, kRank, kNumFields };
using Head = std::vector<int64_t>;

Head HeadOf(const Message& message) {
  const Tensor& value = message.value;
  Head head(message.run.begin(), message.run.end());
  head.insert(head.end(), {message.channel, static_cast<int64_t>(value.dtype()), value.rank()});
  head.insert(head.end(), value.shape().dims().begin(), value.shape().dims().end());
  for (const std::string& text : value.values<std::string>()) head.push_back(std::ssize(text));
  return head;
}

// With room for the value.
absl::StatusOr<Message> MessageOf(const Head& head, int task) {
  Message message = {
      task, {head[kSessionField], head[kPlanField], head[kRunField]}, head[kChannel], {}};
  const auto dtype = static_cast<DType>(head[kType]);
  if (dtype == DType::kInvalid) return message;
  const auto dims = head.begin() + kNumFields;
  auto length = dims + head[kRank];
  // It may be for any run, so it is charged to none.
  const RunLimits::Scope unlimited(nullptr);
  SLUICE_ASSIGN_OR_RETURN(message.value, Tensor::Allocate(dtype, Shape(Dims(dims, length))));
  for (std::string& text : message.value.mutable_values<std::string>()) text.resize(*length++);
  return message;
}

// A message on its way in or out. What MPI points into stays where it is when this is moved.
struct Parcel {
  bool is_done() {
    int done = 0;
    SLUICE_LAZY(MPI_Testall)(static_cast<int>(requests.size()), requests.data(), &done,
                             MPI_STATUSES_IGNORE);
    return done != 0;
  }

  // Starts a request for each piece, by MPI_Isend or MPI_Irecv.
  template <typename Start>
  void Move(Start start, MPI_Comm ranks) {
    const auto add = [&](const void* data, size_t size) {
      for (size_t done = 0; done < size; done += kMostBytesOfPiece) {
        start(const_cast<char*>(static_cast<const char*>(data)) + done,
              static_cast<int>(std::min(size - done, kMostBytesOfPiece)), MPI_BYTE, message.task,
              kPieceTag, ranks, &requests.emplace_back());
      }
    };
    const Tensor& value = message.value;
    if (value.dtype() != DType::kString) add(value.data(), value.byte_size());
    for (const std::string& text : value.values<std::string>()) add(text.data(), text.size());
  }

  Message message;
  Head head = {};
  std::vector<MPI_Request> requests = {};
};

// MPI's own errors end the job, as is its default.
class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    SLUICE_LAZY(MPI_Comm_dup)(MPI_COMM_WORLD, &ranks_);
    SLUICE_LAZY(MPI_Comm_rank)(ranks_, &rank_);
    int size = 0;
    SLUICE_LAZY(MPI_Comm_size)(ranks_, &size);
    incoming_.resize(size);
  }

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(incoming_.size()); }

  void Send(Message message) override {
    Parcel& parcel = outgoing_.emplace_back(Parcel{std::move(message)});
    parcel.head = HeadOf(parcel.message);
    SLUICE_LAZY(MPI_Isend)(parcel.head.data(), static_cast<int>(parcel.head.size()), MPI_INT64_T,
                           parcel.message.task, kHeadTag, ranks_, &parcel.requests.emplace_back());
    parcel.Move(SLUICE_LAZY(MPI_Isend), ranks_);
  }

  absl::StatusOr<std::optional<Message>> Receive() override {
    while (!outgoing_.empty() && outgoing_.front().is_done()) outgoing_.pop_front();
    SLUICE_RETURN_IF_ERROR(TakeHeads());
    for (std::deque<Parcel>& from_one_task : incoming_) {
      if (from_one_task.empty() || !from_one_task.front().is_done()) continue;
      Message message = std::move(from_one_task.front().message);
      from_one_task.pop_front();
      return message;
    }
    return std::nullopt;
  }

  bool is_flushed() const override { return outgoing_.empty(); }

 private:
  absl::Status TakeHeads() {
    while (true) {
      int has_come = 0;
      MPI_Message waiting = nullptr;
      MPI_Status status;
      SLUICE_LAZY(MPI_Improbe)(MPI_ANY_SOURCE, kHeadTag, ranks_, &has_come, &waiting, &status);
      if (has_come == 0) return absl::OkStatus();
      int count = 0;
      SLUICE_LAZY(MPI_Get_count)(&status, MPI_INT64_T, &count);
      Head head(count);
      SLUICE_LAZY(MPI_Mrecv)(head.data(), count, MPI_INT64_T, &waiting, MPI_STATUS_IGNORE);
      SLUICE_ASSIGN_OR_RETURN(Message message, MessageOf(head, status.MPI_SOURCE));
      incoming_[status.MPI_SOURCE]
          .emplace_back(Parcel{std::move(message)})
          .Move(SLUICE_LAZY(MPI_Irecv), ranks_);
    }
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int rank_ = 0;
  std::deque<Parcel> outgoing_;
  std::vector<std::deque<Parcel>> incoming_;  // By rank.
};

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void CallBeforeEnd(void (*function)()) {
  const auto on_delete = [](MPI_Comm /*ranks*/, int /*key*/, void* value, void* /*extra*/) {
    reinterpret_cast<void (*)()>(value)();
    return MPI_SUCCESS;
  };
  const auto on_copy = [](MPI_Comm /*ranks*/, int /*key*/, void* /*extra*/, void* /*value*/,
                          void* /*copy*/, int* is_copied) {
    *is_copied = 0;
    return MPI_SUCCESS;
  };
  int key = 0;
  SLUICE_LAZY(MPI_Comm_create_keyval)(on_copy, on_delete, &key, nullptr);
  SLUICE_LAZY(MPI_Comm_set_attr)(MPI_COMM_SELF, key, reinterpret_cast<void*>(function));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Transport>> MakeMpiTransport(void (*before_end)()) {
  SLUICE_RETURN_IF_ERROR(
      WithContext("this process is one rank of an MPI job", LoadSharedLibrary(SLUICE_MPI_LIBRARY)));
  int is_started = 0;
  int threading = 0;
  SLUICE_LAZY(MPI_Initialized)(&is_started);
  if (is_started == 0) {
    SLUICE_LAZY(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    if (std::atexit([] { SLUICE_LAZY(MPI_Finalize)(); }) != 0)
      return absl::InternalError("atexit failed");
  }
  SLUICE_LAZY(MPI_Query_thread)(&threading);
  if (threading < MPI_THREAD_SERIALIZED) {
    return FailedPrecondition("MPI must be started with MPI_THREAD_SERIALIZED or more");
  }
  CallBeforeEnd(before_end);
  return std::make_unique<MpiTransport>();
}

}  // namespace sluice::internal

#else

namespace sluice::internal {

absl::StatusOr<std::unique_ptr<Transport>> MakeMpiTransport(void (* /*before_end*/)()) {
  return Unimplemented(
      "this process is one rank of an MPI job, but Sluice was built without MPI. Install "
      "libopenmpi-dev, and build again.");
}

}  // namespace sluice::internal

#endif
