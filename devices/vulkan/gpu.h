// A GPU as a Device.
//
// It has one thread, on which its kernels only add their work to the stream. When that thread has
// no task left and a download is due, it submits the stream and waits. So all that lies between two
// crossings costs one submission and one wait.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "devices/vulkan/memory_pool.h"
#include "kernels/blocks.h"
#include "sluice/device.h"

namespace sluice::internal::vulkan {

DeviceInfo InfoOf(const PhysicalGpu& gpu, int index);

class Gpu final : public Device, public BlockMover {
 public:
  static absl::StatusOr<std::unique_ptr<Gpu>> Open(const PhysicalGpu& physical, int index);
  // That of a kernel which is registered for GPUs.
  static Gpu& Of(const KernelContext& c);

  const DeviceInfo& info() const override { return info_; }
  const KernelRegistry& kernels() const override { return GpuKernels(); }
  MemoryPool& allocator() override { return memory_; }
  bool Holds(DType dtype) const override;
  void Schedule(std::function<void()> task) override;
  void Upload(const void* from, void* to, size_t bytes, Done done) override;
  void Download(const void* from, void* to, size_t bytes, Done done) override;
  absl::StatusOr<std::chrono::nanoseconds> Finish() override;
  void CopyBlock(const Dims& block, const Tensor& from, const Layout& from_layout, Tensor& to,
                 const Layout& to_layout) override;

  Context& context() { return *context_; }
  Stream& stream() { return *stream_; }

  // Both throw a StatusException if there is no memory.
  Tensor NewTensor(const Shape& shape);
  // A tensor that has a copy of these bytes of the host, and so only the dtype float by name.
  Tensor Store(const void* data, size_t bytes);

 private:
  Gpu(std::unique_ptr<Context> context, std::unique_ptr<Stream> stream, int index);

  void Work(const std::stop_token& stop);
  std::function<void()> TakeTask();
  void EndDownloads();

  const DeviceInfo info_;
  const std::unique_ptr<Context> context_;
  const std::unique_ptr<Stream> stream_;
  MemoryPool memory_;

  std::mutex mutex_;
  std::condition_variable_any has_news_;
  std::deque<std::function<void()>> tasks_;
  std::vector<Done> downloads_;  // They are in the stream.
  std::atomic<bool> has_work_ = false;
  std::jthread thread_;
};

}  // namespace sluice::internal::vulkan
