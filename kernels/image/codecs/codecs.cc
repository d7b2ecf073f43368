#include "kernels/image/codecs/codecs.h"

#include "core/geometry/axes.h"
#include "sluice/status.h"

namespace sluice::internal {

absl::Status CheckPixelCount(int64_t frames, int64_t height, int64_t width) {
  if (MultiplyDims(frames, MultiplyDims(height, width)) <= kMostPixels) return absl::OkStatus();
  const std::string times = frames > 1 ? absl::StrFormat("%d frames of ", frames) : "";
  return InvalidArgument("it has %s%d x %d pixels, but the limit is %d in all", times, width,
                         height, kMostPixels);
}

// NOLINTBEGIN(cert-err52-cpp, modernize-avoid-setjmp-longjmp): an exception may not cross C code.
absl::Status ErrorTrap::Run(absl::FunctionRef<void()> calls) {
  if (setjmp(way_out_) != 0) return absl::InvalidArgumentError(message_);
  calls();
  return absl::OkStatus();
}

void ErrorTrap::Fail(const char* message) {
  message_ = message;
  std::longjmp(way_out_, 1);
}
// NOLINTEND(cert-err52-cpp, modernize-avoid-setjmp-longjmp)

}  // namespace sluice::internal
