// GIF files, through giflib. A file is read twice, since only its last frame settles its size.
#include <gif_lib.h>

#include <array>

#include "core/threads/run_limits.h"
#include "kernels/image/codecs/codecs.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Goes through the frames of a file. Each must be either skipped or drawn.
class GifFrames {
 public:
  explicit GifFrames(absl::string_view file) : rest_(file), gif_(DGifOpen(&rest_, Take, &error_)) {}
  GifFrames(const GifFrames&) = delete;
  GifFrames& operator=(const GifFrames&) = delete;
  ~GifFrames() { DGifCloseFile(gif_, nullptr); }

  // False at the end of the file.
  absl::StatusOr<bool> Next() {
    if (gif_ == nullptr) return Check(GIF_ERROR);
    clear_color_ = NO_TRANSPARENT_COLOR;
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    while (true) {
      SLUICE_RETURN_IF_ERROR(Check(DGifGetRecordType(gif_, &record)));
      if (record != EXTENSION_RECORD_TYPE) break;
      SLUICE_RETURN_IF_ERROR(ReadExtension());
    }
    if (record != IMAGE_DESC_RECORD_TYPE) return false;
    SLUICE_RETURN_IF_ERROR(Check(DGifGetImageHeader(gif_)));
    if (frame().Width <= 0 || frame().Height <= 0) return InvalidArgument("a frame has no pixels");
    return true;
  }

  const GifImageDesc& frame() const { return gif_->Image; }

  absl::Status Skip() {
    GifByteType* block = nullptr;
    do {
      SLUICE_RETURN_IF_ERROR(Check(DGifGetCodeNext(gif_, &block)));
    } while (block != nullptr);
    return absl::OkStatus();
  }

  // Onto RGB pixels, which show through where the frame is clear.
  absl::Status Draw(uint8_t* canvas, int64_t height, int64_t width) {
    struct Pass {
      int first;
      int step;
    };
    const std::vector<Pass> passes = frame().Interlace
                                         ? std::vector<Pass>{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
                                         : std::vector<Pass>{{0, 1}};
    std::vector<GifPixelType> line(frame().Width);
    const auto visible =
        absl::MakeSpan(line).subspan(0, std::max<int64_t>(width - frame().Left, 0));
    for (const auto [first, step] : passes) {
      for (int64_t y = frame().Top + first; y < frame().Top + frame().Height; y += step) {
        SLUICE_RETURN_IF_ERROR(Check(DGifGetLine(gif_, line.data(), frame().Width)));
        if (y >= height || visible.empty()) continue;
        SLUICE_RETURN_IF_ERROR(Paint(visible, canvas + (3 * ((y * width) + frame().Left))));
      }
    }
    return absl::OkStatus();
  }

 private:
  static int Take(GifFileType* gif, GifByteType* bytes, int count) {
    auto& rest = *static_cast<absl::string_view*>(gif->UserData);
    const size_t taken = rest.copy(reinterpret_cast<char*>(bytes), count);
    rest.remove_prefix(taken);
    return static_cast<int>(taken);
  }

  absl::Status Check(int result) const {
    if (result == GIF_OK) return absl::OkStatus();
    const char* const cause = GifErrorString(gif_ != nullptr ? gif_->Error : error_);
    return absl::InvalidArgumentError(cause != nullptr ? cause : "it is damaged");
  }

  absl::Status ReadExtension() {
    int code = 0;
    GifByteType* block = nullptr;  // Its length comes first.
    SLUICE_RETURN_IF_ERROR(Check(DGifGetExtension(gif_, &code, &block)));
    GraphicsControlBlock control = {};
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
      clear_color_ = control.TransparentColor;
    }
    while (block != nullptr) SLUICE_RETURN_IF_ERROR(Check(DGifGetExtensionNext(gif_, &block)));
    return absl::OkStatus();
  }

  absl::Status Paint(absl::Span<const GifPixelType> indices, uint8_t* pixel) const {
    const ColorMapObject* palette =
        frame().ColorMap != nullptr ? frame().ColorMap : gif_->SColorMap;
    for (const int index : indices) {
      if (index != clear_color_) {
        if (palette == nullptr || index >= palette->ColorCount) {
          return InvalidArgument("a pixel has color %d, which its palette lacks", index);
        }
        const GifColorType& color = palette->Colors[index];
        std::ranges::copy(std::array{color.Red, color.Green, color.Blue}, pixel);
      }
      pixel += 3;
    }
    return absl::OkStatus();
  }

  absl::string_view rest_;
  int error_ = 0;
  GifFileType* gif_;
  int clear_color_ = NO_TRANSPARENT_COLOR;
};

// As in TensorFlow, the canvas is as large as the largest frame, whatever the header says.
absl::StatusOr<Shape> MeasureGif(absl::string_view file, int64_t most_frames) {
  GifFrames frames(file);
  int64_t count = 0;
  int64_t height = 0;
  int64_t width = 0;
  while (true) {
    SLUICE_ASSIGN_OR_RETURN(const bool has_frame, frames.Next());
    if (!has_frame) break;
    count = std::min(count + 1, most_frames);
    height = std::max<int64_t>(height, frames.frame().Height);
    width = std::max<int64_t>(width, frames.frame().Width);
    SLUICE_RETURN_IF_ERROR(CheckPixelCount(count, height, width));
    SLUICE_RETURN_IF_ERROR(frames.Skip());
  }
  if (count == 0) return InvalidArgument("it has no frame");
  return Shape{count, height, width, 3};
}

}  // namespace

absl::StatusOr<Tensor> DecodeGif(absl::string_view file, int64_t most_frames) {
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, MeasureGif(file, most_frames));
  SLUICE_ASSIGN_OR_RETURN(Tensor images, Tensor::Allocate(DType::kUInt8, shape));
  const int64_t frame_size = shape.num_elements(1, 4);
  auto* canvas = MutableElements<uint8_t>(images);
  std::fill_n(canvas, frame_size, 0);
  GifFrames frames(file);
  for (int64_t i = 0; i < shape.dim(0); ++i, canvas += frame_size) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    if (i > 0) std::copy_n(canvas - frame_size, frame_size, canvas);
    SLUICE_RETURN_IF_ERROR(frames.Next());
    SLUICE_RETURN_IF_ERROR(frames.Draw(canvas, shape.dim(1), shape.dim(2)));
  }
  return images;
}

}  // namespace sluice::internal
