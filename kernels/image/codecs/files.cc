// Kernels that decode and encode image files. A decoder goes by a file's first bytes.
#include <limits>

#include <absl/strings/match.h>

#include "kernels/blocks.h"
#include "kernels/image/codecs/codecs.h"
#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// What the op is named for. As in TensorFlow, those for JPEG, PNG and GIF read one another's files.
enum class Decoder : uint8_t { kAny, kStill, kGif, kBmp };

const std::string& FileInput(const KernelContext& c) { return *Elements<std::string>(c.input(0)); }

// `window` is y, x, height and width.
absl::StatusOr<Tensor> CroppedImage(const KernelContext& c, const Tensor& image,
                                    const Dims& window) {
  for (const int axis : {0, 1}) {
    if (window[axis] < 0 || window[axis + 2] <= 0 ||
        window[axis] + window[axis + 2] > image.dim(axis)) {
      return InvalidArgument("crop_window is %s, which is empty or leaves the image, %s",
                             Shape(window), image.shape());
    }
  }
  const Shape crop = {window[2], window[3], image.dim(2)};
  return ReadBlock(c, crop.dims(), image, BlockOf(image.shape().dims(), {window[0], window[1], 0}),
                   crop);
}

// Floats run from 0 to 1. TensorFlow takes bytes to 16 bits by a shift.
absl::StatusOr<Tensor> PixelsAs(DType dtype, const Tensor& image) {
  if (image.dtype() == dtype) return image;
  SLUICE_ASSIGN_OR_RETURN(Tensor wide, image.Cast(dtype));
  const float unit = 1 / (image.dtype() == DType::kUInt8 ? 255.0F : 65535.0F);
  for (float& value : wide.mutable_values<float>()) value *= unit;
  for (uint16_t& value : wide.mutable_values<uint16_t>()) value *= 256;
  return wide;
}

class DecodeImageKernel final : public Kernel {
 public:
  DecodeImageKernel(Decoder decoder, const Attrs& attrs)
      : decoder_(decoder),
        channels_(attrs.get<int64_t>("channels", 3)),
        dtype_(attrs.get("dtype", DType::kUInt8)),
        keeps_frames_(decoder == Decoder::kGif || attrs.get<bool>("expand_animations")),
        jpeg_{.channels = channels_,
              .shrink_by = attrs.get<int64_t>("ratio", 1),
              .upsamples_smoothly = attrs.get("fancy_upscaling", true),
              .uses_exact_transform = attrs.get<std::string>("dct_method") == "INTEGER_ACCURATE",
              .accepts_truncation = attrs.get<bool>("try_recover_truncated")} {}

  absl::Status Compute(KernelContext& c) const override {
    const bool crops = c.num_inputs() > 1;
    SLUICE_ASSIGN_OR_RETURN(Tensor image, Decode(FileInput(c), /*must_be_jpeg=*/crops));
    if (crops) return SetOutput(c, 0, CroppedImage(c, image, ToDims(c.input(1))));
    if (decoder_ == Decoder::kGif && image.rank() == 3) {
      SLUICE_ASSIGN_OR_RETURN(image, image.Reshaped(Shape(JoinDims({{1}, image.shape().dims()}))));
    }
    return SetOutput(c, 0, PixelsAs(dtype_, image));
  }

 private:
  absl::StatusOr<Tensor> Decode(absl::string_view file, bool must_be_jpeg) const {
    if (absl::StartsWith(file, "BM") && (decoder_ == Decoder::kAny || decoder_ == Decoder::kBmp)) {
      return WithContext("cannot read the BMP", DecodeBmp(file, channels_));
    }
    if (decoder_ == Decoder::kBmp) return IsNot(file, "a BMP");
    if (absl::StartsWith(file, "\xFF\xD8\xFF")) {
      return WithContext("cannot read the JPEG", DecodeJpeg(file, jpeg_));
    }
    if (must_be_jpeg) return IsNot(file, "a JPEG");
    if (absl::StartsWith(file, "\x89PNG\r\n\x1A\n")) {
      const DType depth = dtype_ == DType::kUInt8 ? dtype_ : DType::kUInt16;
      return WithContext("cannot read the PNG", DecodePng(file, channels_, depth));
    }
    if (absl::StartsWith(file, "GIF8")) return WithContext("cannot read the GIF", ReadGif(file));
    return IsNot(file,
                 decoder_ == Decoder::kAny ? "a JPEG, PNG, GIF or BMP" : "a JPEG, PNG or GIF");
  }

  static absl::Status IsNot(absl::string_view file, const char* wanted) {
    return InvalidArgument("contents, of %d bytes, is not %s file", file.size(), wanted);
  }

  absl::StatusOr<Tensor> ReadGif(absl::string_view file) const {
    if (channels_ != 0 && channels_ != 3) {
      return InvalidArgument("it can be read with 3 channels, not %d", channels_);
    }
    if (keeps_frames_) return DecodeGif(file, std::numeric_limits<int64_t>::max());
    SLUICE_ASSIGN_OR_RETURN(const Tensor frames,
                            DecodeGif(file, decoder_ == Decoder::kAny ? 1 : 2));
    if (frames.dim(0) > 1) return InvalidArgument("it is animated. Use DecodeGif or DecodeImage.");
    return frames.Reshaped(Shape(SubDims(frames.shape().dims(), 1)));
  }

  Decoder decoder_;
  int64_t channels_;
  DType dtype_;
  bool keeps_frames_;
  JpegReading jpeg_;
};

absl::Status TellJpegShape(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Shape shape,
                          WithContext("cannot read the JPEG", JpegShape(FileInput(c))));
  return SetOutput(c, 0, IntegerVector(OutputType(c, 0), shape.dims()));
}

absl::Status WriteJpeg(KernelContext& c) {
  const Attrs& attrs = AttrsOf(c);
  const JpegWriting options = {
      .quality = c.num_inputs() > 1 ? ToInteger(c.input(1)) : attrs.get<int64_t>("quality"),
      .is_progressive = attrs.get<bool>("progressive"),
      .optimizes_size = attrs.get<bool>("optimize_size"),
      .halves_chroma = attrs.get("chroma_downsampling", true),
      .density_is_per_inch = attrs.get<std::string>("density_unit") != "cm",
      .x_density = attrs.get<int64_t>("x_density", 300),
      .y_density = attrs.get<int64_t>("y_density", 300),
      .xmp_metadata = attrs.get<std::string>("xmp_metadata")};
  if (options.quality < 0 || options.quality > 100) {
    return InvalidArgument("quality is %d, but must be from 0 to 100", options.quality);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string file, EncodeJpeg(c.input(0), options));
  return SetOutput(c, 0, Tensor::Scalar(file));
}

absl::Status WritePngs(KernelContext& c) {
  const auto compression = static_cast<int>(AttrOf<int64_t>(c, "compression"));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const files, c.AllocateOutput(0));
  for (int64_t i = 0; i < files->size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(MutableElements<std::string>(*files)[i],
                            EncodePng(c.input(0), i, compression));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterImageFileKernels(KernelRegistry& kernels) {
  for (const auto& [op, decoder] : {std::pair{"DecodeImage", Decoder::kAny},
                                    {"DecodeJpeg", Decoder::kStill},
                                    {"DecodeAndCropJpeg", Decoder::kStill},
                                    {"DecodePng", Decoder::kStill},
                                    {"DecodeGif", Decoder::kGif},
                                    {"DecodeBmp", Decoder::kBmp}}) {
    kernels.Add(op, {}, FactoryOf<DecodeImageKernel>(decoder));
  }
  kernels.Add("ExtractJpegShape", TellJpegShape);
  kernels.Add("EncodeJpeg", WriteJpeg);
  kernels.Add("EncodeJpegVariableQuality", WriteJpeg);
  kernels.Add("EncodePng", WritePngs);
}

}  // namespace sluice::internal
