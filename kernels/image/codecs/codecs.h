// Image files, read and written by the libraries of their formats.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice::internal {

// In all frames of one file together. docs/limits.md states it.
inline constexpr int64_t kMostPixels = int64_t{1} << 28;

// A decoder calls this as soon as it has read the sizes, before it takes memory for them.
absl::Status CheckPixelCount(int64_t frames, int64_t height, int64_t width);

// libjpeg and libpng report an error by calling a function that must not return.
class ErrorTrap {
 public:
  // Fail leaves `calls` by longjmp, so no object with a destructor may be alive in them then.
  absl::Status Run(absl::FunctionRef<void()> calls);
  [[noreturn]] void Fail(const char* message);

 private:
  std::jmp_buf way_out_ = {};
  std::string message_;
};

// For all decoders, 0 channels stands for as many as the file has.

struct JpegReading {
  int64_t channels = 0;
  int64_t shrink_by = 1;
  bool upsamples_smoothly = true;
  bool uses_exact_transform = false;
  bool accepts_truncation = false;  // What is missing is then grey.
};
// Gives uint8 of [height, width, channels].
absl::StatusOr<Tensor> DecodeJpeg(absl::string_view file, const JpegReading& options);
// That shape, from the header alone.
absl::StatusOr<Shape> JpegShape(absl::string_view file);

struct JpegWriting {
  int64_t quality = 95;
  bool is_progressive = false;
  bool optimizes_size = false;
  bool halves_chroma = true;
  bool density_is_per_inch = true;
  int64_t x_density = 300;
  int64_t y_density = 300;
  std::string xmp_metadata = {};
};
// Takes uint8 of [height, width, 1 or 3].
absl::StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegWriting& options);

// Gives [height, width, channels] of `dtype`, which is uint8 or uint16.
absl::StatusOr<Tensor> DecodePng(absl::string_view file, int64_t channels, DType dtype);
// Takes image `index` of uint8 or uint16 of [..., height, width, 1 to 4].
absl::StatusOr<std::string> EncodePng(const Tensor& images, int64_t index, int compression);

// Gives uint8 of [frames, height, width, 3], with no more frames than `most_frames`.
absl::StatusOr<Tensor> DecodeGif(absl::string_view file, int64_t most_frames);

// Gives uint8 of [height, width, channels].
absl::StatusOr<Tensor> DecodeBmp(absl::string_view file, int64_t channels);

}  // namespace sluice::internal
