// The ops that speech models start with.
#include <bit>

#include "ops/op_kit.h"
#include "ops/signal/registration.h"

namespace sluice::internal {
namespace {

absl::Status DecodeWavShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
  SLUICE_RETURN_IF_ERROR(
      c.set_output(0, {c.attr<int64_t>("desired_samples"), c.attr<int64_t>("desired_channels")}));
  return c.set_output(1, {});
}

absl::Status SpectrogramShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape audio, c.input(0, Rank::Exactly(2)));
  const auto window = c.attr<int64_t>("window_size");
  if (window > INT32_MAX / 2)
    return InvalidArgument("window_size is %d, which is too large", window);
  Dim frames = audio.dim(0);
  if (frames != kUnknownDim)
    frames = frames < window ? 0 : 1 + ((frames - window) / c.attr<int64_t>("stride"));
  const auto bins = static_cast<Dim>((std::bit_ceil<uint64_t>(window) / 2) + 1);
  return c.set_output(0, {audio.dim(1), frames, bins});
}

absl::Status MfccShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape spectrogram, c.input(0, Rank::Exactly(3)));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 1));
  const auto coefficients = c.attr<int64_t>("dct_coefficient_count");
  if (coefficients > c.attr<int64_t>("filterbank_channel_count")) {
    return InvalidArgument("dct_coefficient_count is more than filterbank_channel_count");
  }
  return c.set_output(0, {spectrogram.dim(0), spectrogram.dim(1), coefficients});
}

}  // namespace

void RegisterAudioOps(OpRegistry& ops) {
  ops.Add({
      .name = "DecodeWav",
      .summary = "The samples of a 16-bit PCM file, from -1 to 1, with a column for each channel.",
      .inputs = {"contents: string"},
      .outputs = {"audio: float", "sample_rate: int32"},
      .attrs = {"desired_channels: int >= -1 = -1", "desired_samples: int >= -1 = -1"},
      .shape = DecodeWavShape,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "AudioSpectrogram",
      .summary = "The strength of each frequency in each Hann window of each channel.",
      .inputs = {"input: float"},
      .outputs = {"spectrogram: float"},
      .attrs = {"window_size: int >= 2", "stride: int >= 1", "magnitude_squared: bool = false"},
      .shape = SpectrogramShape,
  });
  ops.Add({
      .name = "Mfcc",
      .summary = "The mel-frequency cepstral coefficients of a spectrogram of squared magnitudes.",
      .inputs = {"spectrogram: float", "sample_rate: int32"},
      .outputs = {"output: float"},
      .attrs = {"upper_frequency_limit: float = 4000", "lower_frequency_limit: float = 20",
                "filterbank_channel_count: int >= 1 = 40", "dct_coefficient_count: int >= 1 = 13"},
      .shape = MfccShape,
  });
}

}  // namespace sluice::internal
