// Kernels that show tensors as TensorFlow does, in a string or on a stream.
#include "core/tensor/print.h"

#include <atomic>
#include <cstdio>
#include <limits>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "kernels/text/convert.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

// The digits that any T holds, or, if those would not read back as `value`, enough for any T.
template <typename T>
std::string ShowFloat(T value) {
  std::string text = absl::StrFormat("%.*g", std::numeric_limits<T>::digits10, value);
  if (T again = 0; ReadNumber(text, kDTypeOf<T>, &again).ok() && again == value) return text;
  return absl::StrFormat("%.*g", std::numeric_limits<T>::max_digits10, value);
}

// Narrow floats must have been widened.
std::string ShowElement(const Tensor& x, int64_t offset) {
  switch (x.dtype()) {
    case DType::kFloat:
      return ShowFloat(Elements<float>(x)[offset]);
    case DType::kDouble:
      return ShowFloat(Elements<double>(x)[offset]);
    case DType::kBool:
      return Elements<bool>(x)[offset] ? "1" : "0";
    case DType::kString:
      return absl::StrCat("\"", absl::Utf8SafeCEscape(StringsOf(x)[offset]), "\"");
    default:
      return ElementToString(x, offset);
  }
}

// Appends the block that starts at `offset` and spans the axes from `axis` on, as NumPy lays it
// out, with `edge` entries at each end of an axis.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than kMaxRank.
void ShowBlock(const Tensor& x, int axis, int64_t offset, int64_t edge, std::string& text) {
  if (axis == x.rank()) {
    text += edge > 0 ? ShowElement(x, offset) : "...";
    return;
  }
  const auto [outer, size, stride] = x.shape().SplitAround(axis);
  const int lines = x.rank() - axis - 1;
  const std::string gap = std::string(lines, '\n') + std::string(lines > 0 ? axis + 1 : 1, ' ');
  text += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i == edge && size - edge > edge) {
      text += gap + "...";
      i = size - edge;
    }
    if (i == size) break;
    if (i > 0) text += gap;
    ShowBlock(x, axis + 1, offset + (i * stride), edge, text);
  }
  text += ']';
}

absl::StatusOr<Tensor> Showable(const Tensor& x) {
  return IsNarrowFloat(x.dtype()) ? x.Cast(DType::kFloat) : x;
}

int64_t CountShown(const KernelContext& c, const Tensor& x) {
  const auto most = AttrOf<int64_t>(c, "summarize");
  return most < 0 ? x.size() : std::min(most, x.size());
}

absl::Status FormatTensors(KernelContext& c) {
  const std::vector<std::string> pieces =
      absl::StrSplit(AttrOf<std::string>(c, "template"), AttrOf<std::string>(c, "placeholder"));
  if (std::ssize(pieces) != c.num_inputs() + 1) {
    return InvalidArgument("its template has %d placeholders for %d tensors", pieces.size() - 1,
                           c.num_inputs());
  }
  std::string text = pieces.front();
  for (int i = 0; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, Showable(c.input(i)));
    ShowBlock(x, 0, 0, CountShown(c, x), text);
    text += pieces[i + 1];
  }
  return SetOutput(c, 0, Tensor::Scalar(text));
}

// One call, so that the lines of two threads do not mix. A stream that fails does not end the run.
void WriteWhole(const std::string& text, std::FILE* stream) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stream);
  std::ignore = std::fflush(stream);
}

absl::Status PrintString(KernelContext& c) {
  WriteWhole(c.input(0).scalar<std::string>() + AttrOf<std::string>(c, "end"),
             AttrOf<std::string>(c, "output_stream") == "stdout" ? stdout : stderr);
  return absl::OkStatus();
}

class PrintKernel final : public Kernel {
 public:
  absl::Status Compute(KernelContext& c) const override {
    if (const auto most = AttrOf<int64_t>(c, "first_n"); most < 0 || calls_++ < most) {
      auto text = AttrOf<std::string>(c, "message");
      for (int i = 1; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(ShowStart(c, i, text));
      WriteWhole(text + "\n", stderr);
    }
    return SetOutput(c, 0, c.TakeInput(0));
  }

 private:
  static absl::Status ShowStart(const KernelContext& c, int input, std::string& text) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, Showable(c.input(input)));
    const int64_t count = CountShown(c, x);
    text += '[';
    for (int64_t i = 0; i < count; ++i) text += (i > 0 ? " " : "") + ShowElement(x, i);
    text += count < x.size() ? "...]" : "]";
    return absl::OkStatus();
  }

  mutable std::atomic<int64_t> calls_ = 0;
};

}  // namespace

void RegisterPrintKernels(KernelRegistry& kernels) {
  kernels.Add("StringFormat", FormatTensors);
  kernels.Add("PrintV2", PrintString);
  kernels.Add<PrintKernel>("Print");
}

}  // namespace sluice::internal
