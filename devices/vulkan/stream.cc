#include "devices/vulkan/stream.h"

#include <cstring>
#include <numeric>

#include "sluice/status.h"

namespace sluice::internal::vulkan {
namespace {

constexpr std::initializer_list<uint32_t> kCopyCode =
#include "devices/vulkan/shaders/copy.comp.inc"
    ;

constexpr size_t kCopiedAtOnce = Stream::kBatchBytes / 4;
constexpr size_t kMostCommands = 4096;  // In a batch, so that a long loop keeps the GPU busy.
constexpr size_t kMostRecordings = 64;  // For a batch. Plans that are not steady make many.
constexpr uint32_t kMostGroupsInARow = 65535;

size_t Padded(size_t bytes) { return (bytes + 15) / 16 * 16; }

size_t BytesOf(const Dispatch& dispatch) {
  size_t bytes = Padded(dispatch.arguments.size() * sizeof(uint32_t));
  for (const Dispatch::Attachment& attached : dispatch.attachments) bytes += Padded(attached.bytes);
  return bytes;
}

}  // namespace

void Dispatch::PassAddress(uint64_t address) {
  Pass(static_cast<uint32_t>(address));
  Pass(static_cast<uint32_t>(address >> 32U));
}

void Dispatch::PassAccess(const Access& access) {
  PassAddress(access.address);
  accesses.push_back(access);
}

void Dispatch::Attach(const void* data, size_t bytes) {
  PassAddress(0);
  attachments.push_back({arguments.size() - 2, data, bytes});
}

absl::StatusOr<std::unique_ptr<Stream>> Stream::Open(Context& context) {
  std::unique_ptr<Stream> stream(new Stream(context));
  const Api& api = context.api();
  api.GetDeviceQueue(context.device(), context.gpu().queue_family, 0, &stream->queue_);
  SLUICE_ASSIGN_OR_RETURN(stream->copy_, context.PipelineOf({kCopyCode}, {}));
  auto pool = Blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = context.gpu().queue_family;
  SLUICE_ASSIGN_OR_RETURN(stream->command_pool_,
                          context.Make(api.CreateCommandPool, api.DestroyCommandPool, pool));
  for (Batch& batch : stream->batches_) SLUICE_RETURN_IF_ERROR(stream->Prepare(batch));
  return stream;
}

Stream::~Stream() { context_.api().DeviceWaitIdle(context_.device()); }

absl::Status Stream::Prepare(Batch& batch) {
  using enum Context::Memory;
  const Api& api = context_.api();
  SLUICE_ASSIGN_OR_RETURN(batch.inbound, context_.NewSlab(kBatchBytes, kWrittenByHost));
  SLUICE_ASSIGN_OR_RETURN(batch.mirror, context_.NewSlab(kBatchBytes, kOnDevice));
  SLUICE_ASSIGN_OR_RETURN(batch.outbound, context_.NewSlab(kBatchBytes, kReadByHost));
  const auto fence = Blank<VkFenceCreateInfo>(VK_STRUCTURE_TYPE_FENCE_CREATE_INFO);
  SLUICE_ASSIGN_OR_RETURN(batch.fence, context_.Make(api.CreateFence, api.DestroyFence, fence));
  auto queries = Blank<VkQueryPoolCreateInfo>(VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO);
  queries.queryType = VK_QUERY_TYPE_TIMESTAMP;
  queries.queryCount = 2;
  SLUICE_ASSIGN_OR_RETURN(batch.timestamps,
                          context_.Make(api.CreateQueryPool, api.DestroyQueryPool, queries));
  return absl::OkStatus();
}

void Stream::Add(Dispatch dispatch) {
  if (dispatch.groups == 0) return;
  const std::scoped_lock lock(mutex_);
  Batch& batch = BatchWithRoomFor(BytesOf(dispatch), 0);
  Append(std::move(dispatch), batch);
}

// Completes a dispatch that has been given the addresses of the source and the target.
Dispatch Stream::AsCopy(Dispatch addresses, size_t bytes) const {
  const auto words = static_cast<uint32_t>((bytes + 3) / 4);
  addresses.pipeline = copy_;
  addresses.groups = (words + 255) / 256;
  addresses.Pass(words);
  return addresses;
}

void Stream::Copy(uint64_t from, uint64_t to, size_t bytes) {
  Dispatch copy;
  copy.PassAccess({from, bytes, /*writes=*/false});
  copy.PassAccess({to, bytes, /*writes=*/true});
  Add(AsCopy(std::move(copy), bytes));
}

void Stream::Upload(const void* from, uint64_t to, size_t bytes) {
  for (size_t done = 0; done < bytes; done += kCopiedAtOnce) {
    const size_t piece = std::min(kCopiedAtOnce, bytes - done);
    Dispatch copy;
    copy.Attach(static_cast<const std::byte*>(from) + done, piece);
    copy.PassAccess({to + done, piece, /*writes=*/true});
    Add(AsCopy(std::move(copy), piece));
  }
}

void Stream::Download(uint64_t from, void* to, size_t bytes) {
  constexpr size_t kBytesOfArguments = 32;
  const std::scoped_lock lock(mutex_);
  for (size_t done = 0; done < bytes; done += kCopiedAtOnce) {
    const size_t piece = std::min(kCopiedAtOnce, bytes - done);
    Batch& batch = BatchWithRoomFor(kBytesOfArguments, piece);
    Dispatch copy;
    copy.PassAccess({from + done, piece, /*writes=*/false});
    copy.PassAddress(batch.outbound.address + batch.bytes_out);
    Append(AsCopy(std::move(copy), piece), batch);
    batch.deliveries.push_back({static_cast<std::byte*>(to) + done, batch.bytes_out, piece});
    batch.bytes_out += Padded(piece);
  }
}

absl::Status Stream::Finish() {
  const std::scoped_lock lock(mutex_);
  Submit(batches_[open_]);
  for (size_t age = 1; age <= batches_.size(); ++age) {
    Retire(batches_[(open_ + age) % batches_.size()]);
  }
  open_ = 0;  // The next run then meets the batches that have its recordings.
  return status_;
}

std::chrono::nanoseconds Stream::TakeBusyTime() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(busy_time_, {});
}

Stream::Counts Stream::counts() {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

Stream::Batch& Stream::BatchWithRoomFor(size_t bytes_in, size_t bytes_out) {
  Batch& batch = batches_[open_];
  if (batch.bytes_in() + bytes_in <= kBatchBytes && batch.bytes_out + bytes_out <= kBatchBytes &&
      batch.commands.size() < kMostCommands) {
    return batch;
  }
  Submit(batch);
  open_ = (open_ + 1) % batches_.size();
  Retire(batches_[open_]);
  return batches_[open_];
}

void Stream::Append(Dispatch dispatch, Batch& batch) {
  const size_t first = batch.bytes_in();
  const size_t bytes_of_arguments = dispatch.arguments.size() * sizeof(uint32_t);
  size_t end = first + Padded(bytes_of_arguments);
  for (const auto& [word, data, bytes] : dispatch.attachments) {
    const uint64_t address = batch.mirror.address + end;
    std::memcpy(&dispatch.arguments[word], &address, sizeof(address));
    std::copy_n(static_cast<const std::byte*>(data), bytes, batch.inbound.mapped + end);
    end += Padded(bytes);
  }
  std::memcpy(batch.inbound.mapped + first, dispatch.arguments.data(), bytes_of_arguments);
  batch.commands.push_back({dispatch.pipeline, dispatch.groups, static_cast<uint32_t>(first),
                            static_cast<uint32_t>(end),
                            batch.hazards.NeedsBarrier(dispatch.accesses)});
}

void Stream::Submit(Batch& batch) {
  if (batch.commands.empty() || !status_.ok()) return;
  const absl::StatusOr<VkCommandBuffer> recording = RecordingOf(batch);
  status_ = recording.status();
  if (!status_.ok()) return;
  auto info = Blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  info.commandBufferCount = 1;
  info.pCommandBuffers = &*recording;
  status_ = ToStatus(context_.api().QueueSubmit(queue_, 1, &info, batch.fence.get()));
  batch.is_submitted = status_.ok();
  ++counts_.submissions;
}

absl::StatusOr<VkCommandBuffer> Stream::RecordingOf(Batch& batch) {
  if (const auto found = batch.recordings.find(batch.commands); found != batch.recordings.end()) {
    return found->second;
  }
  const Api& api = context_.api();
  if (batch.recordings.size() == kMostRecordings) {
    for (const auto& [commands, old] : std::exchange(batch.recordings, {})) {
      api.FreeCommandBuffers(context_.device(), command_pool_.get(), 1, &old);
    }
  }
  const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                            command_pool_.get(), VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                            1};
  VkCommandBuffer buffer = VK_NULL_HANDLE;
  SLUICE_RETURN_IF_ERROR(ToStatus(api.AllocateCommandBuffers(context_.device(), &info, &buffer)));
  SLUICE_RETURN_IF_ERROR(Record(batch, buffer));
  ++counts_.recordings;
  return batch.recordings[batch.commands] = buffer;
}

absl::Status Stream::Record(const Batch& batch, VkCommandBuffer buffer) const {
  constexpr VkPipelineStageFlags kShaders = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT;
  constexpr VkAccessFlags kUses = VK_ACCESS_SHADER_READ_BIT | kWrites;
  const Api& api = context_.api();
  const auto barrier = [&](VkPipelineStageFlags earlier, VkAccessFlags written,
                           VkPipelineStageFlags later, VkAccessFlags used) {
    const VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, used};
    api.CmdPipelineBarrier(buffer, earlier, later, 0, 1, &all, 0, nullptr, 0, nullptr);
  };

  const auto begin = Blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  SLUICE_RETURN_IF_ERROR(ToStatus(api.BeginCommandBuffer(buffer, &begin)));
  // The copy waits for nothing, and so overlaps with the shaders of the batch before.
  const VkBufferCopy region = {0, 0, batch.bytes_in()};
  api.CmdCopyBuffer(buffer, batch.inbound.buffer.get(), batch.mirror.buffer.get(), 1, &region);
  api.CmdResetQueryPool(buffer, batch.timestamps.get(), 0, 2);
  barrier(VK_PIPELINE_STAGE_TRANSFER_BIT | kShaders, VK_ACCESS_TRANSFER_WRITE_BIT | kWrites,
          kShaders, kUses);
  api.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, batch.timestamps.get(), 0);
  for (const Command& command : batch.commands) {
    if (command.waits) barrier(kShaders, kWrites, kShaders, kUses);
    const VkDeviceAddress arguments = batch.mirror.address + command.first_byte;
    api.CmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, command.pipeline);
    api.CmdPushConstants(buffer, context_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         sizeof(arguments), &arguments);
    const uint32_t rows = (command.groups + kMostGroupsInARow - 1) / kMostGroupsInARow;
    api.CmdDispatch(buffer, (command.groups + rows - 1) / rows, rows, 1);
  }
  api.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, batch.timestamps.get(), 1);
  barrier(kShaders, kWrites, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  return ToStatus(api.EndCommandBuffer(buffer));
}

// Waits for the batch, delivers what it has downloaded, and empties it.
void Stream::Retire(Batch& batch) {
  const Api& api = context_.api();
  VkFence fence = batch.fence.get();
  if (std::exchange(batch.is_submitted, false)) {
    std::array<uint64_t, 2> ticks = {};
    status_.Update(ToStatus(api.WaitForFences(context_.device(), 1, &fence, VK_TRUE, UINT64_MAX)));
    status_.Update(ToStatus(api.ResetFences(context_.device(), 1, &fence)));
    api.GetQueryPoolResults(context_.device(), batch.timestamps.get(), 0, 2, sizeof(ticks),
                            ticks.data(), sizeof(uint64_t), VK_QUERY_RESULT_64_BIT);
    const auto elapsed = static_cast<double>((ticks[1] - ticks[0]) & context_.gpu().timestamp_mask);
    busy_time_ += std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::nano>(elapsed * context_.gpu().nanoseconds_per_tick));
  }
  for (const auto& [to, offset, bytes] : batch.deliveries) {
    if (status_.ok()) std::memcpy(to, batch.outbound.mapped + offset, bytes);
  }
  batch.commands.clear();
  batch.deliveries.clear();
  batch.bytes_out = 0;
  batch.hazards = {};
}

}  // namespace sluice::internal::vulkan
