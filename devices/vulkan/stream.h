// The work of a GPU, in the order in which it was given.
//
// Dispatches are gathered in a batch, which is submitted when it is full or someone waits for it.
// Their arguments lie in memory that goes with the batch, and its commands only point there. So a
// batch with the same shaders and grids as an earlier one replays that one's command buffer,
// wherever its tensors are.
#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <vector>

#include "devices/vulkan/context.h"
#include "devices/vulkan/hazards.h"

namespace sluice::internal::vulkan {

struct Dispatch {
  // Bytes of the host that are copied into the batch. Their address becomes an argument.
  struct Attachment {
    size_t word;
    const void* data;
    size_t bytes;
  };

  void Pass(uint32_t word) { arguments.push_back(word); }
  // An address takes two words. Nothing pads it, so a shader lists its addresses first.
  void PassAddress(uint64_t address);
  void PassAccess(const Access& access);
  void Attach(const void* data, size_t bytes);

  VkPipeline pipeline = VK_NULL_HANDLE;
  uint32_t groups = 0;
  absl::InlinedVector<uint32_t, 64> arguments = {};
  absl::InlinedVector<Attachment, 2> attachments = {};
  Accesses accesses = {};
};

// Safe to use from many threads. After a failure it drops all work, and Finish gives the error.
class Stream {
 public:
  static constexpr size_t kBatchBytes = size_t{8} << 20;

  struct Counts {
    int64_t submissions = 0;
    int64_t recordings = 0;  // The other submissions were replays.
  };

  static absl::StatusOr<std::unique_ptr<Stream>> Open(Context& context);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // Its arguments and attachments must fit in kBatchBytes.
  void Add(Dispatch dispatch);
  // These copy whole words, so a block on the device must have room for its last one.
  void Copy(uint64_t from, uint64_t to, size_t bytes);
  void Upload(const void* from, uint64_t to, size_t bytes);  // `from` is read before it returns.
  void Download(uint64_t from, void* to, size_t bytes);      // `to` is written by the next Finish.

  absl::Status Finish();
  // How long the GPU has worked on the batches that have ended since the last call.
  std::chrono::nanoseconds TakeBusyTime();
  Counts counts();

 private:
  struct Command {
    friend bool operator==(const Command&, const Command&) = default;
    template <typename H>
    friend H AbslHashValue(H hash, const Command& c) {
      return H::combine(std::move(hash), c.pipeline, c.groups, c.first_byte, c.end_byte, c.waits);
    }

    VkPipeline pipeline;
    uint32_t groups;
    uint32_t first_byte;  // Of its arguments, which its attachments follow.
    uint32_t end_byte;
    bool waits;
  };
  struct Delivery {
    void* to;
    size_t offset;
    size_t bytes;
  };
  struct Batch {
    size_t bytes_in() const { return commands.empty() ? 0 : commands.back().end_byte; }

    Slab inbound;
    Slab mirror;  // Of the inbound bytes, since shaders read the host's memory slowly.
    Slab outbound;
    Owned<VkFence> fence;
    Owned<VkQueryPool> timestamps;
    absl::flat_hash_map<std::vector<Command>, VkCommandBuffer> recordings;

    std::vector<Command> commands;
    std::vector<Delivery> deliveries;
    size_t bytes_out = 0;
    Hazards hazards;
    bool is_submitted = false;
  };

  explicit Stream(Context& context) : context_(context) {}
  absl::Status Prepare(Batch& batch);
  Dispatch AsCopy(Dispatch addresses, size_t bytes) const;

  // These need the mutex.
  Batch& BatchWithRoomFor(size_t bytes_in, size_t bytes_out);
  static void Append(Dispatch dispatch, Batch& batch);
  void Submit(Batch& batch);
  absl::StatusOr<VkCommandBuffer> RecordingOf(Batch& batch);
  absl::Status Record(const Batch& batch, VkCommandBuffer buffer) const;
  void Retire(Batch& batch);

  Context& context_;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkPipeline copy_ = VK_NULL_HANDLE;
  Owned<VkCommandPool> command_pool_;

  std::mutex mutex_;
  std::array<Batch, 3> batches_;  // The host fills one while the GPU works on the others.
  size_t open_ = 0;
  absl::Status status_;
  std::chrono::nanoseconds busy_time_ = {};
  Counts counts_;
};

}  // namespace sluice::internal::vulkan
