// Ops that decode and encode image files, each of which is a string.

#include "ops/image/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status CheckDecoderArguments(const ShapeContext& c) {
  const auto channels = c.attr<int64_t>("channels");
  if (channels == 2 || channels > 4) {
    return InvalidArgument("channels is %d, but must be 0, 1, 3 or 4", channels);
  }
  if (const auto ratio = c.attrs().get<int64_t>("ratio", 1); 8 % ratio != 0) {
    return InvalidArgument("ratio is %d, but must be 1, 2, 4 or 8", ratio);
  }
  return RequireScalar(c, 0);
}

absl::Status DecodedImageShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckDecoderArguments(c));
  if (c.attr<bool>("expand_animations")) return absl::OkStatus();  // A GIF has another axis.
  const auto channels = c.attr<int64_t>("channels");
  Dims dims = {kUnknownDim, kUnknownDim, channels > 0 ? channels : kUnknownDim};
  if (c.num_inputs() > 1) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {4}, "y, x, height and width"));
    SLUICE_ASSIGN_OR_RETURN(const PartialShape window, ShapeInput(c, 1));
    dims = {window.dim(2), window.dim(3), dims[2]};
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

ShapeFunction FromOneFile(const PartialShape& shape) {
  return [shape](ShapeContext& c) {
    SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
    return c.set_output(0, shape);
  };
}

absl::Status EncodeJpegShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape image, c.input(0, Rank::Exactly(3)));
  const auto format = c.attr<std::string>("format");
  const bool may_be_grey = format != "rgb" && Compatible(image.dim(2), 1);
  const bool may_be_rgb = format != "grayscale" && Compatible(image.dim(2), 3);
  if (!may_be_grey && !may_be_rgb) {
    return InvalidArgument("%s has shape %s, but must have 1 channel for grayscale or 3 for rgb",
                           c.input_name(0), image);
  }
  if (c.num_inputs() > 1) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 1));
  return ScalarShape(c);
}

absl::Status EncodePngShape(ShapeContext& c) {
  if (const auto level = c.attr<int64_t>("compression"); level > 9) {
    return InvalidArgument("compression is %d, but must be from -1 to 9", level);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape images, c.input(0, Rank::AtLeast(3)));
  if (images.dim(-1) > 4 || std::ranges::count(images.dims(), 0) > 0) {
    return InvalidArgument("image has shape %s, but must have pixels, of 1 to 4 channels", images);
  }
  return c.set_output(0, DropLastAxes(images, 3));
}

void AddDecoders(OpRegistry& ops) {
  const std::string channels = "channels: int >= 0 = 0";
  const auto decoder = [](const char* name, const char* summary, std::vector<std::string> attrs,
                          const std::string& dtype = "uint8") {
    return OpSpec{.name = name,
                  .summary = summary,
                  .inputs = {"contents: string"},
                  .outputs = {"image: " + dtype},
                  .attrs = std::move(attrs),
                  .shape = DecodedImageShape};
  };
  ops.Add(
      decoder("DecodeImage", "The pixels of a JPEG, PNG, GIF or BMP file.",
              {channels, "dtype: {uint8, uint16, float} = uint8", "expand_animations: bool = true"},
              "dtype"));
  ops.Add(decoder("DecodePng", "The pixels of a PNG file, or of a JPEG or a still GIF.",
                  {channels, "dtype: {uint8, uint16} = uint8"}, "dtype"));
  ops.Add(decoder("DecodeBmp", "The pixels of a BMP file that is not compressed.", {channels}));

  OpSpec gif = decoder("DecodeGif", "The frames of a GIF file, or a JPEG or PNG as one frame.", {});
  gif.shape = FromOneFile({kUnknownDim, kUnknownDim, kUnknownDim, 3});
  ops.Add(std::move(gif));

  OpSpec jpeg = decoder("DecodeJpeg", "The pixels of a JPEG file, or of a PNG or a still GIF.",
                        {channels, "ratio: int >= 1 = 1", "fancy_upscaling: bool = true",
                         "try_recover_truncated: bool = false", "acceptable_fraction: float = 1",
                         "dct_method: {'', INTEGER_FAST, INTEGER_ACCURATE} = ''"});
  ops.Add(jpeg);
  jpeg.name = "DecodeAndCropJpeg";
  jpeg.summary = "The pixels of a JPEG file within a window of y, x, height and width.";
  jpeg.inputs.emplace_back("crop_window: int32");
  jpeg.on_host = {"crop_window"};
  ops.Add(std::move(jpeg));
}

}  // namespace

void RegisterImageFileOps(OpRegistry& ops) {
  AddDecoders(ops);
  ops.Add({
      .name = "ExtractJpegShape",
      .summary = "The height, width and channels that the header of a JPEG file gives.",
      .inputs = {"contents: string"},
      .outputs = {"image_shape: output_type"},
      .attrs = {"output_type: index = int32"},
      .shape = FromOneFile({3}),
  });
  ops.Add({
      .name = "EncodeJpeg",
      .summary = "A JPEG file of an image.",
      .inputs = {"image: uint8"},
      .outputs = {"contents: string"},
      .attrs = {"format: {'', grayscale, rgb} = ''", "quality: int = 95",
                "progressive: bool = false", "optimize_size: bool = false",
                "chroma_downsampling: bool = true", "density_unit: {in, cm} = in",
                "x_density: int = 300", "y_density: int = 300", "xmp_metadata: string = ''"},
      .shape = EncodeJpegShape,
  });
  ops.Add({
      .name = "EncodeJpegVariableQuality",
      .summary = "A JPEG file of an image, at a quality from 0 to 100.",
      .inputs = {"images: uint8", "quality: int32"},
      .outputs = {"contents: string"},
      .shape = EncodeJpegShape,
  });
  ops.Add({
      .name = "EncodePng",
      .summary = "A PNG file of each image.",
      .inputs = {"image: T"},
      .outputs = {"contents: string"},
      .attrs = {"T: {uint8, uint16} = uint8", "compression: int >= -1 = -1"},
      .shape = EncodePngShape,
  });
}

}  // namespace sluice::internal
