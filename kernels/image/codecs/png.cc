// PNG files, through libpng.
#include <png.h>

#include <array>

#include "kernels/image/codecs/codecs.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

enum class PngUse : uint8_t { kReading, kWriting };

// The library's state, with handlers that report through a trap.
class PngState {
 public:
  explicit PngState(PngUse use) : use_(use) {}
  PngState(const PngState&) = delete;
  PngState& operator=(const PngState&) = delete;
  ~PngState() {
    if (use_ == PngUse::kReading) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  // The first call within the trap.
  void Create() {
    const auto create = use_ == PngUse::kReading ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, &trap, Fail, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    if (info == nullptr) trap.Fail("libpng has no memory");
  }

  png_structp png = nullptr;
  png_infop info = nullptr;
  ErrorTrap trap;

 private:
  static void Fail(png_structp failed, png_const_charp message) {
    static_cast<ErrorTrap*>(png_get_error_ptr(failed))->Fail(message);
  }

  PngUse use_;
};

void TakePngBytes(png_structp png, png_bytep bytes, size_t count) {
  auto& rest = *static_cast<absl::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "it is cut short");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(bytes), count));
}

void AppendPngBytes(png_structp png, png_bytep bytes, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
}

// Has the library convert to grey or colour, with or without alpha, of at least 8 bits.
void RequestChannels(png_structp png, png_infop info, int64_t channels) {
  const unsigned type = png_get_color_type(png, info);
  const bool has_clear_colors = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) {
    const int of_palette = has_clear_colors ? 4 : 3;
    channels = type == PNG_COLOR_TYPE_PALETTE ? of_palette : png_get_channels(png, info);
  }
  png_set_expand(png);
  if (channels % 2 == 1) {
    png_set_strip_alpha(png);
  } else if ((type & PNG_COLOR_MASK_ALPHA) == 0 && !has_clear_colors) {
    png_set_add_alpha(png, 0xFFFF, PNG_FILLER_AFTER);
  }
  const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
  if (has_color && channels < 3) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  if (!has_color && channels >= 3) png_set_gray_to_rgb(png);
}

}  // namespace

absl::StatusOr<Tensor> DecodePng(absl::string_view file, int64_t channels, DType dtype) {
  PngState state(PngUse::kReading);
  SLUICE_RETURN_IF_ERROR(state.trap.Run([&] {
    state.Create();
    png_set_read_fn(state.png, &file, TakePngBytes);
    // Compressed text could take far longer to unpack than the pixels do.
    const auto* const text_chunks = reinterpret_cast<png_const_bytep>("zTXt\0iTXt");
    png_set_keep_unknown_chunks(state.png, PNG_HANDLE_CHUNK_NEVER, text_chunks, 2);
    png_read_info(state.png, state.info);
  }));
  const int64_t height = png_get_image_height(state.png, state.info);
  const int64_t width = png_get_image_width(state.png, state.info);
  SLUICE_RETURN_IF_ERROR(CheckPixelCount(1, height, width));

  const bool is_deep = dtype == DType::kUInt16 && png_get_bit_depth(state.png, state.info) == 16;
  int passes = 0;
  SLUICE_RETURN_IF_ERROR(state.trap.Run([&] {
    RequestChannels(state.png, state.info, channels);
    (is_deep ? png_set_swap : png_set_strip_16)(state.png);
    passes = png_set_interlace_handling(state.png);
    png_read_update_info(state.png, state.info);
  }));
  const Shape shape = {height, width, png_get_channels(state.png, state.info)};
  SLUICE_ASSIGN_OR_RETURN(Tensor image, Tensor::Allocate(is_deep ? dtype : DType::kUInt8, shape));
  const ElementPointer pixels = MutableElements(image);
  SLUICE_RETURN_IF_ERROR(state.trap.Run([&] {
    for (int64_t row = 0; row < passes * height; ++row) {
      png_read_row(state.png,
                   static_cast<png_bytep>(pixels + (row % height * width * shape.dim(2))), nullptr);
    }
    png_read_end(state.png, nullptr);
  }));
  if (image.dtype() == dtype) return image;

  SLUICE_ASSIGN_OR_RETURN(image, image.Cast(dtype));
  for (uint16_t& value : image.mutable_values<uint16_t>()) value *= 0x101;  // White stays white.
  return image;
}

absl::StatusOr<std::string> EncodePng(const Tensor& images, int64_t index, int compression) {
  constexpr std::array kColorTypes = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                      PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const int64_t height = images.dim(-3);
  const int64_t width = images.dim(-2);
  const int64_t channels = images.dim(-1);
  SLUICE_RETURN_IF_ERROR(CheckPixelCount(1, height, width));
  std::string file;
  PngState state(PngUse::kWriting);
  SLUICE_RETURN_IF_ERROR(state.trap.Run([&] {
    state.Create();
    png_set_write_fn(state.png, &file, AppendPngBytes, [](png_structp) {});
    png_set_compression_level(state.png, compression);
    png_set_compression_mem_level(state.png, 9);  // As TensorFlow's files have it.
    png_set_IHDR(state.png, state.info, width, height, images.dtype() == DType::kUInt8 ? 8 : 16,
                 kColorTypes[channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(state.png, state.info);
    png_set_swap(state.png);
    for (int64_t row = index * height; row < (index + 1) * height; ++row) {
      png_write_row(state.png,
                    static_cast<png_const_bytep>(Elements(images) + (row * width * channels)));
    }
    png_write_end(state.png, nullptr);
  }));
  return file;
}

}  // namespace sluice::internal
