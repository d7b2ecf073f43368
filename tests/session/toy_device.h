// A small accelerator, on the public API alone: one queue, and memory that the host cannot read.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "sluice/device.h"
#include "sluice/kernel.h"

namespace sluice::testing {

// Its addresses have a bit set that none of the host's has, so using one as a pointer crashes.
class ToyMemory final : public Allocator {
 public:
  template <typename T>
  static T* Real(T* address) {
    return Flip(address);
  }

  explicit ToyMemory(int64_t capacity) : capacity_(capacity) {}

  int64_t bytes_in_use() const { return bytes_in_use_; }

  void* Allocate(size_t bytes) override {
    if (bytes_in_use_ + static_cast<int64_t>(bytes) > capacity_) return nullptr;
    bytes_in_use_ += bytes;
    return Flip(operator new(bytes));
  }
  void Free(void* block, size_t bytes) override {
    bytes_in_use_ -= bytes;
    operator delete(Real(block));
  }
  void Copy(const void* from, void* to, size_t bytes) override {
    std::memmove(Real(to), Real(from), bytes);
  }

 private:
  template <typename T>
  static T* Flip(T* address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) ^ (uintptr_t{1} << 62));
  }

  const int64_t capacity_;
  std::atomic<int64_t> bytes_in_use_ = 0;
};

class ToyDevice final : public Device {
 public:
  explicit ToyDevice(std::string name = "toy:0", int64_t capacity = 1 << 20)
      : info_{.name = std::move(name), .memory_bytes = capacity}, memory_(capacity) {
    AddDeviceIndependentKernels(kernels_);
    AddKernel("MatMul", Multiply);
    AddKernel("Tanh", [](KernelContext& c, const Attrs&) { return Tanh(c); });
    for (const char* op : {"ApplyGradientDescent", "ResourceApplyGradientDescent"}) {
      AddKernel(op, [](KernelContext& c, const Attrs&) { return Descend(c); });
    }
  }

  int64_t bytes_in_use() const { return memory_.bytes_in_use(); }
  int64_t bytes_crossed() const { return bytes_crossed_; }

  const DeviceInfo& info() const override { return info_; }
  const KernelRegistry& kernels() const override { return kernels_; }
  Allocator& allocator() override { return memory_; }

  void Schedule(std::function<void()> task) override {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(task));
    has_work_.notify_one();
  }

  void Upload(const void* from, void* to, size_t bytes, Done done) override {
    Cross(from, ToyMemory::Real(to), bytes, std::move(done));
  }
  void Download(const void* from, void* to, size_t bytes, Done done) override {
    Cross(ToyMemory::Real(from), to, bytes, std::move(done));
  }

 private:
  using Body = absl::Status (*)(KernelContext&, const Attrs&);

  // It puts its work at the end of the queue, and so finishes after it has returned.
  class QueuedKernel final : public AsyncKernel {
   public:
    QueuedKernel(Device& device, Body body, Attrs attrs)
        : device_(device), body_(body), attrs_(std::move(attrs)) {}

    void Start(KernelContext& c, Done done) const override {
      device_.Schedule([this, &c, done = std::move(done)] { done(body_(c, attrs_)); });
    }

   private:
    Device& device_;
    Body body_;
    Attrs attrs_;
  };

  static const float* Input(const KernelContext& c, int index) {
    return ToyMemory::Real(c.input(index).values<float>().data());
  }
  static absl::StatusOr<absl::Span<float>> Result(KernelContext& c) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    return absl::MakeSpan(ToyMemory::Real(output->mutable_values<float>().data()), output->size());
  }

  static absl::Status Multiply(KernelContext& c, const Attrs& attrs) {
    const std::array is_transposed = {attrs.get<bool>("transpose_a"),
                                      attrs.get<bool>("transpose_b")};
    const auto at = [&](int input, int64_t row, int64_t column) {
      if (is_transposed[input]) std::swap(row, column);
      return Input(c, input)[(row * c.input(input).dim(1)) + column];
    };
    SLUICE_ASSIGN_OR_RETURN(const absl::Span<float> product, Result(c));
    const int64_t columns = c.output_shape(0).dim(1);
    for (int64_t i = 0; i < std::ssize(product); ++i) {
      product[i] = 0;
      for (int64_t k = 0; k < c.input(0).dim(is_transposed[0] ? 0 : 1); ++k) {
        product[i] += at(0, i / columns, k) * at(1, k, i % columns);
      }
    }
    return absl::OkStatus();
  }

  static absl::Status Tanh(KernelContext& c) {
    SLUICE_ASSIGN_OR_RETURN(const absl::Span<float> y, Result(c));
    for (size_t i = 0; i < y.size(); ++i) y[i] = std::tanh(Input(c, 0)[i]);
    return absl::OkStatus();
  }

  static absl::Status Descend(KernelContext& c) {
    SLUICE_RETURN_IF_ERROR(c.UpdateVariables({}, [&](absl::Span<const VariableView> variables) {
      float* const weights = ToyMemory::Real(variables[0].values<float>().data());
      for (int64_t i = 0; i < c.input(2).size(); ++i) weights[i] -= *Input(c, 1) * Input(c, 2)[i];
      return absl::OkStatus();
    }));
    if (c.num_outputs() > 0) c.SetOutput(0, c.TakeInput(0));
    return absl::OkStatus();
  }

  void AddKernel(const char* op, Body body) {
    kernels_.Add(op, {{"T", DType::kFloat}}, [this, body](const KernelSetup& setup) {
      return std::make_unique<QueuedKernel>(*this, body, setup.attrs);
    });
  }

  void Cross(const void* from, void* to, size_t bytes, Done done) {
    bytes_crossed_ += bytes;
    Schedule([=, done = std::move(done)] {
      std::memcpy(to, from, bytes);
      done(absl::OkStatus());
    });
  }

  void Work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    for (; has_work_.wait(lock, stop, [this] { return !queue_.empty(); }); lock.lock()) {
      const std::function<void()> task = std::move(queue_.front());
      queue_.pop_front();
      lock.unlock();
      task();
    }
  }

  const DeviceInfo info_;
  ToyMemory memory_;
  KernelRegistry kernels_;
  std::atomic<int64_t> bytes_crossed_ = 0;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::function<void()>> queue_;
  std::jthread thread_{[this](const std::stop_token& stop) { Work(stop); }};
};

}  // namespace sluice::testing
