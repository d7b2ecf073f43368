// The kernel that reads a WAV file.
#include <cstring>

#include "kernels/kernel_kit.h"
#include "kernels/signal/registration.h"

namespace sluice::internal {
namespace {

template <typename T>
T NumberAt(absl::string_view bytes, size_t offset) {
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

// After its header a file is chunks: a name, a size, and that many bytes, padded to an even number.
absl::StatusOr<absl::string_view> FindChunk(absl::string_view file, absl::string_view name) {
  constexpr size_t kFileHeader = 12;
  constexpr size_t kChunkHeader = 8;
  if (file.size() < kFileHeader || file.substr(0, 4) != "RIFF" || file.substr(8, 4) != "WAVE") {
    return InvalidArgument("its input is not a WAV file");
  }
  for (absl::string_view rest = file.substr(kFileHeader); rest.size() >= kChunkHeader;) {
    const size_t size = NumberAt<uint32_t>(rest, 4);
    if (size > rest.size() - kChunkHeader) break;
    if (rest.substr(0, 4) == name) return rest.substr(kChunkHeader, size);
    rest = absl::ClippedSubstr(rest, kChunkHeader + size + (size % 2));
  }
  return InvalidArgument("the WAV file is cut short, or has no '%s' chunk", name);
}

absl::Status DecodeWav(KernelContext& c) {
  const std::string& file = *Elements<std::string>(c.input(0));
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view format, FindChunk(file, "fmt "));
  SLUICE_ASSIGN_OR_RETURN(const absl::string_view data, FindChunk(file, "data"));
  if (format.size() < 16 || NumberAt<uint16_t>(format, 2) == 0) {
    return InvalidArgument("the WAV file's format is damaged");
  }
  if (NumberAt<uint16_t>(format, 0) != 1 || NumberAt<uint16_t>(format, 14) != 16) {
    return Unimplemented("the WAV file is not 16-bit PCM, which is all that is implemented");
  }
  const Dim stored_channels = NumberAt<uint16_t>(format, 2);
  const Dim stored_samples = std::ssize(data) / 2 / stored_channels;
  const auto desired = [&](const char* attr, Dim stored) {
    return AttrOf<int64_t>(c, attr) == kUnknownDim ? stored : AttrOf<int64_t>(c, attr);
  };
  const Dim channels = desired("desired_channels", stored_channels);
  const Dim samples = desired("desired_samples", stored_samples);
  SLUICE_ASSIGN_OR_RETURN(Tensor audio, Tensor::Zeros(DType::kFloat, {samples, channels}));
  auto* out = MutableElements<float>(audio);
  for (Dim sample = 0; sample < std::min(samples, stored_samples); ++sample) {
    for (Dim channel = 0; channel < channels; ++channel) {
      const Dim at = (sample * stored_channels) + std::min(channel, stored_channels - 1);
      *out++ = static_cast<float>(NumberAt<int16_t>(data, 2 * at)) / 32768;
    }
  }
  c.SetOutput(0, std::move(audio));
  return SetOutput(c, 1, Tensor::Scalar(NumberAt<int32_t>(format, 4)));
}

}  // namespace

void RegisterWavKernels(KernelRegistry& kernels) { kernels.Add("DecodeWav", DecodeWav); }

}  // namespace sluice::internal
