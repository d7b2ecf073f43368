// Turning tensors into the values of a summary, as TensorFlow does. Each function adds to
// `summary`.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/status.h>

#include "proto/sluice_summary.pb.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// `tags` and `values` have as many elements.
absl::Status AddScalars(const Tensor& tags, const Tensor& values, proto::Summary& summary);
absl::Status AddHistogram(const std::string& tag, const Tensor& values, proto::Summary& summary);

struct ImageOptions {
  int64_t most_images = 3;
  Tensor bad_color = Tensor::Vector<uint8_t>({255, 0, 0, 255});  // For a pixel that is not finite.
};
// Takes [batch, height, width, 1, 3 or 4]. Floats are scaled to the range of each image.
absl::Status AddImages(const std::string& tag, const Tensor& images, const ImageOptions& options,
                       proto::Summary& summary);

// `metadata` is a serialised SummaryMetadata, which names the page of TensorBoard that shows it.
absl::Status AddTensor(const std::string& tag, const Tensor& tensor, const std::string& metadata,
                       proto::Summary& summary);

// The values of the serialised summaries that are the elements of `summaries`.
absl::Status AddSerialized(const Tensor& summaries, proto::Summary& summary);

}  // namespace sluice::internal
