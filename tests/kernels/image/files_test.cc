#include <absl/strings/escaping.h>

#include "tests/kernels/image/samples.h"
#include "tests/kernels/reference.h"

namespace sluice::testing {
namespace {

Tensor Pixels(const Shape& shape, absl::Span<const uint8_t> values) {
  return Tensor::Of(shape, values);
}

std::string Encoded(const char* op, const Tensor& image) {
  return RunOp(op, {image}).value().scalar<std::string>();
}

Tensor Ramp() {
  return As(DType::kUInt8, Tabulate({16, 24, 3}, [](const Dims& at) {
              return static_cast<double>((4 * at[0]) + (3 * at[1]) + (40 * at[2]));
            }));
}

TEST(Png, KeepsEveryBit) {
  for (const DType dtype : {DType::kUInt8, DType::kUInt16}) {
    for (Dim channels = 1; channels <= 4; ++channels) {
      const Tensor image = Random(dtype, {3, 5, channels}, 0, dtype == DType::kUInt8 ? 256 : 65536);
      EXPECT_THAT(RunOp("DecodePng", {Text(Encoded("EncodePng", image))}, {{"dtype", dtype}}),
                  Gives(image));
    }
  }
}

TEST(Png, IsReadWithTheChannelsAndDTypeAskedFor) {
  const Tensor grey = Text(Encoded("EncodePng", Pixels({1, 1, 1}, {51})));
  EXPECT_THAT(RunOp("DecodePng", {grey}, {{"channels", 4}}),
              Gives(Pixels({1, 1, 4}, {51, 51, 51, 255})));
  EXPECT_THAT(RunOp("DecodeImage", {grey}, {{"dtype", DType::kFloat}}),
              GivesNear(Floats({1, 1, 1}, {0.2})));
}

TEST(Jpeg, ComesBackNearlyAsItWas) {
  const Tensor file = Text(Encoded("EncodeJpeg", Ramp()));
  ASSERT_OK_AND_ASSIGN(const Tensor image, RunOp("DecodeJpeg", {file}));
  EXPECT_THAT(As(DType::kFloat, image), TensorNear(As(DType::kFloat, Ramp()), {.absolute = 4}));
  EXPECT_THAT(RunOp("ExtractJpegShape", {file}), Gives(IntVector({16, 24, 3})));
  EXPECT_EQ(RunOp("DecodeJpeg", {file}, {{"ratio", 4}, {"channels", 1}})->shape(),
            Shape({4, 6, 1}));
  EXPECT_THAT(RunOp("DecodeAndCropJpeg", {file, IntVector({2, 3, 4, 5})}),
              Gives(*RunOp("Slice", {image, IntVector({2, 3, 0}), IntVector({4, 5, 3})})));
  EXPECT_THAT(RunOp("DecodeAndCropJpeg", {file, IntVector({2, 3, 15, 5})}),
              FailsWith("leaves the image"));
}

TEST(Jpeg, ThatIsCutShortIsReadOnlyOnRequest) {
  const std::string whole = Encoded("EncodeJpeg", Ramp());
  const Tensor file = Text(whole.substr(0, whole.size() - 9));
  EXPECT_THAT(RunOp("DecodeJpeg", {file}), FailsWith("cannot read the JPEG"));
  EXPECT_THAT(RunOp("DecodeJpeg", {file}, {{"try_recover_truncated", true}}), IsOk());
}

TEST(Gif, ShowsTheFrameBeforeWhereItIsClear) {
  const Tensor file = Text(GifFile());
  EXPECT_THAT(RunOp("DecodeGif", {file}),
              Gives(Pixels({2, 1, 2, 3}, {1, 2, 3, 4, 5, 6, 4, 5, 6, 4, 5, 6})));
  EXPECT_THAT(RunOp("DecodeImage", {file}, {{"expand_animations", false}}),
              Gives(Pixels({1, 2, 3}, {1, 2, 3, 4, 5, 6})));
  EXPECT_THAT(RunOp("DecodePng", {file}), FailsWith("it is animated"));
}

TEST(Bmp, HasItsLastRowAndBlueFirst) {
  EXPECT_THAT(RunOp("DecodeBmp", {Text(BmpFile())}), Gives(Pixels({2, 1, 3}, {1, 2, 3, 4, 5, 6})));
}

TEST(ImageFile, WithTooManyPixelsIsRefusedByItsHeader) {
  std::string jpeg = Encoded("EncodeJpeg", Ramp());
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, {0x4E, 0x20, 0x4E, 0x20});
  std::string png = Encoded("EncodePng", Ramp());
  png.replace(png.find("IHDR"), 21,
              absl::HexStringToBytes("4948445200004e2000004e200800000000c61b19e5"));
  for (const std::string& file : {jpeg, png, GifFile(20000, 20000), BmpFile(20000, 20000)}) {
    EXPECT_THAT(RunOp("DecodeImage", {Text(file)}),
                FailsWith("20000 x 20000 pixels, but the limit is 268435456"));
  }
  EXPECT_THAT(RunOp("DecodeGif", {Text(GifFile(15000, 15000))}), FailsWith("2 frames of"));
}

TEST(ImageFile, ThatIsCutShortOrOfAnotherKindIsAnError) {
  for (const std::string& file :
       {Encoded("EncodeJpeg", Ramp()), Encoded("EncodePng", Ramp()), GifFile(), BmpFile()}) {
    for (size_t size = 0; size + 2 < file.size(); size += 1 + (size / 8)) {
      EXPECT_THAT(RunOp("DecodeImage", {Text(file.substr(0, size))}),
                  StatusIs(absl::StatusCode::kInvalidArgument, ::testing::_))
          << file.substr(0, 3) << " of " << size;
    }
  }
  EXPECT_THAT(RunOp("DecodeJpeg", {Text("<html>")}), FailsWith("is not a JPEG, PNG or GIF file"));
}

}  // namespace
}  // namespace sluice::testing
