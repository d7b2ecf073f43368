#include <complex>
#include <numbers>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Point = std::complex<double>;

// By the definition, of a [rows, columns], for the first `kept` columns.
Tensor PlainFourier2D(const Tensor& x, Dim kept) {
  std::vector<Point> spectrum;
  const auto turns = [&](Dim a, Dim b, int axis) {
    return static_cast<double>(a * b) / static_cast<double>(x.dim(axis));
  };
  for (Dim k = 0; k < x.dim(0) * kept; ++k) {
    Point& sum = spectrum.emplace_back();
    for (Dim i = 0; i < x.size(); ++i) {
      const double phase = turns(k / kept, i / x.dim(1), 0) + turns(k % kept, i % x.dim(1), 1);
      sum += x.values<double>()[i] * std::polar(1.0, -2 * std::numbers::pi * phase);
    }
  }
  return Tensor::Of<Point>({x.dim(0), kept}, spectrum);
}

TEST(Fourier, MatchesTheDefinitionAndInverts) {
  for (const int length : {1, 2, 7, 12}) {
    const Tensor x = Random<double>({3, length});
    const Tensor lengths = IntVector({3, length});
    const Tensor whole = PlainFourier2D(x, length);
    const Tensor half = PlainFourier2D(x, (length / 2) + 1);
    EXPECT_THAT(RunOp("FFT2D", {*x.Cast(DType::kComplex128)}), GivesNear(whole));
    EXPECT_THAT(RunOp("IFFT2D", {whole}), GivesNear(*x.Cast(DType::kComplex128)));
    EXPECT_THAT(RunOp("RFFT2D", {x, lengths}, {{"Tcomplex", DType::kComplex128}}), GivesNear(half));
    EXPECT_THAT(RunOp("IRFFT2D", {half, lengths}, {{"Treal", DType::kDouble}}), GivesNear(x));
  }
}

TEST(DecodeWav, ScalesPadsAndRepeatsChannels) {
  using std::string_literals::operator""s;
  const std::string file =
      "RIFF\0\0\0\0WAVEfmt \20\0\0\0\1\0\1\0\x40\x1F\0\0\0\0\0\0\2\0\20\0"
      "LIST\1\0\0\0x\0data\4\0\0\0\0\x40\0\x80"s;
  EXPECT_THAT(RunOpForAll("DecodeWav", {Tensor::Scalar(file)},
                          {{"desired_channels", 2}, {"desired_samples", 3}}),
              IsOkAndHolds(ElementsAre(TensorEq(Floats({3, 2}, {0.5, 0.5, -1, -1, 0, 0})),
                                       TensorEq(Int(8000)))));
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT(RunOp("DecodeWav", {Tensor::Scalar(file.substr(0, size))}), FailsWith("WAV"));
  }
}

TEST(AudioSpectrogram, FindsATone) {
  EXPECT_THAT(RunOp("AudioSpectrogram", {Floats({9, 1}, {1, 0, -1, 0, 1, 0, -1, 0, 1})},
                    {{"window_size", 8}, {"stride", 1}}),
              GivesNear(Floats({1, 2, 5}, {0, 1, 2, 1, 0, 0, 1, 2, 1, 0})));
}

TEST(Mfcc, OfSilenceIsTheFloorInItsFirstCoefficient) {
  const Tensor silence = *Tensor::Zeros(DType::kFloat, {1, 1, 65});
  const Attrs attrs = {{"filterbank_channel_count", 8}, {"dct_coefficient_count", 2}};
  EXPECT_THAT(RunOp("Mfcc", {silence, Int(16000)}, attrs),
              GivesNear(Floats({1, 1, 2}, {4 * std::log(1e-12F), 0})));
  EXPECT_THAT(RunOp("Mfcc", {silence, Int(4000)}, attrs), FailsWith("within 0 to 2000"));
}

}  // namespace
}  // namespace sluice::testing
