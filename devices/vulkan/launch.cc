#include "devices/vulkan/launch.h"

#include "core/guard.h"

namespace sluice::internal::vulkan {

Launch::Launch(Gpu& gpu, const Shader& shader, const Constants& constants) : gpu_(gpu) {
  const absl::StatusOr<VkPipeline> pipeline = gpu.context().PipelineOf(shader, constants);
  if (!pipeline.ok()) throw StatusException(WithContext(gpu.info().name, pipeline.status()));
  dispatch_.pipeline = *pipeline;
}

Launch& Launch::Read(const Array& array) {
  // A formula has at most 32 operands, so those that are attached fit in a batch.
  constexpr size_t kMostBytesAttached = Stream::kBatchBytes / 64;
  if (array.is_on_host && array.bytes <= kMostBytesAttached) {
    dispatch_.Attach(array.data, array.bytes);
    return *this;
  }
  const void* const data = array.is_on_host
                               ? copies_.emplace_back(gpu_.Store(array.data, array.bytes)).data()
                               : array.data;
  dispatch_.PassAccess({AddressOf(data), array.bytes, /*writes=*/false});
  return *this;
}

Launch& Launch::Write(const Array& array) {
  dispatch_.PassAccess({AddressOf(array.data), array.bytes, /*writes=*/true});
  return *this;
}

void Launch::Run(int64_t groups) {
  dispatch_.groups = static_cast<uint32_t>(groups);
  gpu_.stream().Add(std::move(dispatch_));
}

}  // namespace sluice::internal::vulkan
