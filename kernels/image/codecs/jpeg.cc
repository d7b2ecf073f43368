// JPEG files, through libjpeg-turbo.
#include <jerror.h>
#include <jpeglib.h>

#include <array>
#include <cstdio>  // For jpeglib.h.

#include <absl/strings/str_cat.h>

#include "kernels/image/codecs/codecs.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Each scan of a progressive file visits the whole image, though it may take only a few bytes.
constexpr int kMostScans = 500;

// The library's state for reading or for writing, with handlers that report through a trap.
template <typename Info>
class JpegState {
 public:
  explicit JpegState(bool accepts_truncation = false) {
    info.err = jpeg_std_error(&errors_);
    info.client_data = &trap;
    errors_.error_exit = Fail;
    errors_.emit_message = accepts_truncation ? Ignore : FailAtEarlyEnd;
  }
  JpegState(const JpegState&) = delete;
  JpegState& operator=(const JpegState&) = delete;
  ~JpegState() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&info)); }

  Info info = {};
  ErrorTrap trap;

 private:
  static void Fail(j_common_ptr common) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    common->err->format_message(common, message.data());
    static_cast<ErrorTrap*>(common->client_data)->Fail(message.data());
  }
  static void Ignore(j_common_ptr /*common*/, int /*level*/) {}
  static void FailAtEarlyEnd(j_common_ptr common, int /*level*/) {
    if (common->err->msg_code == JWRN_JPEG_EOF) Fail(common);
  }

  jpeg_error_mgr errors_ = {};
};

using JpegReader = JpegState<jpeg_decompress_struct>;

absl::Status ReadJpegHeader(absl::string_view file, JpegReader& reader) {
  return reader.trap.Run([&] {
    jpeg_create_decompress(&reader.info);
    jpeg_mem_src(&reader.info, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&reader.info, TRUE);
  });
}

void LimitScans(j_common_ptr common) {
  if (reinterpret_cast<j_decompress_ptr>(common)->input_scan_number > kMostScans) {
    static_cast<ErrorTrap*>(common->client_data)->Fail("it has more than 500 scans");
  }
}

// Adobe's programs store how much of each ink is absent.
void InksToRgb(absl::Span<const uint8_t> inks, bool are_inverted, uint8_t* rgb) {
  const auto light = [&](size_t i) { return are_inverted ? inks[i] : 255 - inks[i]; };
  for (size_t at = 0; at < inks.size(); at += 4) {
    for (size_t i = 0; i < 3; ++i) *rgb++ = light(at + i) * light(at + 3) / 255;
  }
}

// Collects what the library writes.
class JpegSink : public jpeg_destination_mgr {
 public:
  JpegSink() : jpeg_destination_mgr() {
    init_destination = [](j_compress_ptr info) { Of(info).Flush(0); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      Of(info).Flush(kBufferSize);
      return TRUE;
    };
    term_destination = [](j_compress_ptr info) {
      Of(info).Flush(kBufferSize - info->dest->free_in_buffer);
    };
  }

  std::string Take() && { return std::move(file_); }

 private:
  static constexpr size_t kBufferSize = 4096;

  static JpegSink& Of(j_compress_ptr info) { return *static_cast<JpegSink*>(info->dest); }
  void Flush(size_t count) {
    file_.append(buffer_.data(), count);
    next_output_byte = reinterpret_cast<JOCTET*>(buffer_.data());
    free_in_buffer = kBufferSize;
  }

  std::array<char, kBufferSize> buffer_ = {};
  std::string file_;
};

void ConfigureWriting(const Tensor& image, const JpegWriting& options, jpeg_compress_struct& info) {
  info.image_height = std::min<int64_t>(image.dim(0), JPEG_MAX_DIMENSION + 1);
  info.image_width = std::min<int64_t>(image.dim(1), JPEG_MAX_DIMENSION + 1);
  info.input_components = static_cast<int>(image.dim(2));
  info.in_color_space = image.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  info.optimize_coding = static_cast<boolean>(options.optimizes_size);
  info.density_unit = options.density_is_per_inch ? 1 : 2;
  info.X_density = options.x_density;
  info.Y_density = options.y_density;
  jpeg_set_quality(&info, static_cast<int>(options.quality), /*force_baseline=*/TRUE);
  if (options.is_progressive) jpeg_simple_progression(&info);
  if (!options.halves_chroma) info.comp_info->h_samp_factor = info.comp_info->v_samp_factor = 1;
}

}  // namespace

absl::StatusOr<Shape> JpegShape(absl::string_view file) {
  JpegReader reader;
  SLUICE_RETURN_IF_ERROR(ReadJpegHeader(file, reader));
  return Shape{reader.info.image_height, reader.info.image_width, reader.info.num_components};
}

absl::StatusOr<Tensor> DecodeJpeg(absl::string_view file, const JpegReading& options) {
  if (options.channels == 4) return InvalidArgument("it can be read with 1 or 3 channels, not 4");
  JpegReader reader(options.accepts_truncation);
  jpeg_decompress_struct& info = reader.info;
  SLUICE_RETURN_IF_ERROR(ReadJpegHeader(file, reader));
  SLUICE_RETURN_IF_ERROR(CheckPixelCount(1, info.image_height, info.image_width));
  if (jpeg_has_multiple_scans(&info) == TRUE) {
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(info.image_height, "rows of coefficients",
                                        {info.image_width, info.num_components, sizeof(JCOEF)}));
  }
  const int64_t channels =
      options.channels > 0 ? options.channels : std::min(info.num_components, 3);
  const bool has_inks = channels == 3 && info.out_color_space == JCS_CMYK;
  if (!has_inks) info.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  info.scale_denom = options.shrink_by;
  info.do_fancy_upsampling = static_cast<boolean>(options.upsamples_smoothly);
  info.dct_method = options.uses_exact_transform ? JDCT_ISLOW : JDCT_IFAST;
  jpeg_progress_mgr progress = {};
  progress.progress_monitor = LimitScans;
  info.progress = &progress;
  SLUICE_RETURN_IF_ERROR(reader.trap.Run([&] { jpeg_start_decompress(&info); }));

  const Shape shape = {info.output_height, info.output_width,
                       has_inks ? 3 : info.output_components};
  SLUICE_ASSIGN_OR_RETURN(Tensor image, Tensor::Allocate(DType::kUInt8, shape));
  auto* const pixels = MutableElements<uint8_t>(image);
  std::vector<uint8_t> inks(has_inks ? 4 * shape.dim(1) : 0);
  SLUICE_RETURN_IF_ERROR(reader.trap.Run([&] {
    for (int64_t y = 0; y < shape.dim(0); ++y) {
      uint8_t* const line = pixels + (y * shape.dim(1) * shape.dim(2));
      JSAMPROW row = has_inks ? inks.data() : line;
      jpeg_read_scanlines(&info, &row, 1);
      InksToRgb(inks, info.saw_Adobe_marker == TRUE, line);
    }
    jpeg_finish_decompress(&info);
  }));
  return image;
}

absl::StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegWriting& options) {
  const std::string xmp =
      absl::StrCat("http://ns.adobe.com/xap/1.0/", std::string(1, '\0'), options.xmp_metadata);
  JpegSink sink;
  JpegState<jpeg_compress_struct> writer;
  jpeg_compress_struct& info = writer.info;
  SLUICE_RETURN_IF_ERROR(writer.trap.Run([&] {
    jpeg_create_compress(&info);
    info.dest = &sink;
    ConfigureWriting(image, options, info);
    jpeg_start_compress(&info, TRUE);
    if (!options.xmp_metadata.empty()) {
      jpeg_write_marker(&info, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                        xmp.size());
    }
    for (int64_t y = 0; y < image.dim(0); ++y) {
      auto* row =
          const_cast<JSAMPROW>(Elements<uint8_t>(image) + (y * image.dim(1) * image.dim(2)));
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  }));
  return std::move(sink).Take();
}

}  // namespace sluice::internal
