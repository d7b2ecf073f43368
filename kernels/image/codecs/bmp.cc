// BMP files that are not compressed: a header, and then rows that are padded to 4 bytes.
#include <cstring>

#include "kernels/image/codecs/codecs.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

struct BmpLayout {
  int64_t start;
  int64_t height;
  int64_t width;
  int64_t channels;
  int64_t row_size;
  bool is_top_down;
};

template <typename T>
int64_t HeaderField(absl::string_view file, size_t offset) {
  T value = 0;
  std::memcpy(&value, file.data() + offset, sizeof(T));
  return value;
}

absl::StatusOr<BmpLayout> ReadBmpHeader(absl::string_view file) {
  constexpr size_t kHeaderSize = 34;  // As far as it is read here.
  if (file.size() < kHeaderSize) return InvalidArgument("it is cut short");
  const int64_t bits = HeaderField<uint16_t>(file, 28);
  if (bits != 8 && bits != 24 && bits != 32) {
    return InvalidArgument("it has %d bits for a pixel, but only 8, 24 and 32 can be read", bits);
  }
  // Method 3 only says which bits hold which channel.
  if (const int64_t method = HeaderField<uint32_t>(file, 30); method != 0 && method != 3) {
    return InvalidArgument("it is compressed, by method %d, which cannot be read", method);
  }
  const int64_t width = HeaderField<int32_t>(file, 18);
  const int64_t height = HeaderField<int32_t>(file, 22);
  if (width <= 0 || height == 0) return InvalidArgument("it has no pixels");
  const BmpLayout layout = {.start = HeaderField<uint32_t>(file, 10),
                            .height = std::abs(height),
                            .width = width,
                            .channels = bits / 8,
                            .row_size = DivideRoundingUp(width * bits, 32) * 4,
                            .is_top_down = height < 0};
  SLUICE_RETURN_IF_ERROR(CheckPixelCount(1, layout.height, width));
  const int64_t last_row = layout.start + ((layout.height - 1) * layout.row_size);
  if (last_row + (width * layout.channels) > std::ssize(file)) {
    return InvalidArgument("it is cut short");
  }
  return layout;
}

}  // namespace

// As in TensorFlow, a pixel of 8 bits is a level of grey, whatever the palette says.
absl::StatusOr<Tensor> DecodeBmp(absl::string_view file, int64_t channels) {
  SLUICE_ASSIGN_OR_RETURN(const BmpLayout bmp, ReadBmpHeader(file));
  if (channels == 0) channels = bmp.channels;
  if (channels == 1 && bmp.channels > 1) {
    return InvalidArgument("it is in color, so it cannot be read with 1 channel");
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor image,
                          Tensor::Allocate(DType::kUInt8, {bmp.height, bmp.width, channels}));
  auto* to = MutableElements<uint8_t>(image);
  for (int64_t y = 0; y < bmp.height; ++y) {
    const char* from =
        file.data() + bmp.start + ((bmp.is_top_down ? y : bmp.height - 1 - y) * bmp.row_size);
    for (int64_t x = 0; x < bmp.width; ++x, from += bmp.channels) {
      // Blue is stored first.
      for (int64_t i = 0; i < std::min<int64_t>(channels, 3); ++i) {
        *to++ = from[bmp.channels == 1 ? 0 : 2 - i];
      }
      if (channels == 4) *to++ = bmp.channels == 4 ? from[3] : 255;
    }
  }
  return image;
}

}  // namespace sluice::internal
