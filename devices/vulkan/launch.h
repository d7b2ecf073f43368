// One call of a shader. Its arguments are passed in the order of the shader's block `Arguments`.
#pragma once

#include <bit>
#include <concepts>

#include "devices/vulkan/gpu.h"

namespace sluice::internal::vulkan {

inline constexpr int64_t kThreadsPerGroup = 256;  // As in common.glsl.

// Memory that a shader is given. It must stay valid until the launch has been run.
struct Array {
  // NOLINTBEGIN(*-explicit-constructor)
  Array(const Tensor& tensor)
      : data(tensor.data()),
        bytes(tensor.byte_size()),
        is_on_host(tensor.device() == nullptr),
        has_bools(tensor.dtype() == DType::kBool) {}
  Array(const VariableView& variable)
      : data(variable.data), bytes(variable.shape.num_elements() * sizeof(float)) {}
  Array(const std::vector<uint32_t>& words)
      : data(words.data()), bytes(words.size() * sizeof(uint32_t)), is_on_host(true) {}
  // NOLINTEND(*-explicit-constructor)

  const void* data;
  size_t bytes;
  bool is_on_host = false;
  bool has_bools = false;
};

// It throws a StatusException if there is no memory, or the shader cannot be compiled.
class Launch {
 public:
  Launch(Gpu& gpu, const Shader& shader, const Constants& constants = {});

  // An array of the host is copied.
  Launch& Read(const Array& array);
  Launch& Write(const Array& array);
  // Each becomes 32 bits, and a negative one wraps around.
  Launch& Pass(std::integral auto... numbers) {
    (dispatch_.Pass(static_cast<uint32_t>(numbers)), ...);
    return *this;
  }
  Launch& PassFloat(float number) { return Pass(std::bit_cast<uint32_t>(number)); }

  // The grid may have some more groups than this, which the shader must let end at once.
  void Run(int64_t groups);
  void RunThreads(int64_t threads) { Run(DivideRoundingUp(threads, kThreadsPerGroup)); }

 private:
  Gpu& gpu_;
  Dispatch dispatch_;
  std::vector<Tensor> copies_;
};

}  // namespace sluice::internal::vulkan
