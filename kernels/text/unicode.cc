// Kernels between encoded text and Unicode's code points.
#include <unistr.h>

#include <array>
#include <memory>
#include <optional>

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/uscript.h>
#include <unicode/utf16.h>

#include "core/system/lazy_library.h"
#include "core/words.h"
#include "kernels/ragged/ragged.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

bool IsScalarValue(int64_t code) {
  return code >= 0 && code <= UCHAR_MAX_VALUE && !U_IS_SURROGATE(code);
}

// What the attrs say to do with what is no character.
class FaultPolicy {
 public:
  explicit FaultPolicy(const KernelContext& c)
      : errors_(AttrOf<std::string>(c, "errors")),
        replacement_(static_cast<UChar32>(AttrOf<int64_t>(c, "replacement_char"))) {}

  bool refuses() const { return errors_ == "strict"; }
  std::optional<UChar32> replacement() const {
    return errors_ != "ignore" ? std::optional(replacement_) : std::nullopt;
  }

 private:
  std::string errors_;
  UChar32 replacement_;
};

absl::Status LoadIcu() {
  static const absl::Status& loaded =
      *new absl::Status(LoadSharedLibrary("libicuuc.so." U_ICU_VERSION_SHORT));
  return loaded;
}

// Notes the fault in the bool at `context`, and has the converter go on.
void NoteFault(const void* context, UConverterToUnicodeArgs* arguments, const char* bytes,
               int32_t length, UConverterCallbackReason reason, UErrorCode* error) {
  if (reason <= UCNV_IRREGULAR) *static_cast<bool*>(const_cast<void*>(context)) = true;
  SLUICE_LAZY(UCNV_TO_U_CALLBACK_SUBSTITUTE)(nullptr, arguments, bytes, length, reason, error);
}

// Calls `take(string, code, offset)` for each character of each string of input 0. Even a strict
// op replaces control characters if it is asked to, unless it `takes_controls_for_faults`.
absl::Status DecodeEach(const KernelContext& c, bool takes_controls_for_faults,
                        absl::FunctionRef<void(int64_t, UChar32, int64_t)> take) {
  SLUICE_RETURN_IF_ERROR(LoadIcu());
  const auto encoding = AttrOf<std::string>(c, "input_encoding");
  bool is_faulty = false;
  UErrorCode error = U_ZERO_ERROR;
  // ICU would look for a file of any name that it does not know.
  const bool is_known = SLUICE_LAZY(ucnv_countAliases)(encoding.c_str(), &error) > 0;
  const std::unique_ptr<UConverter, void (*)(UConverter*)> converter(
      is_known ? SLUICE_LAZY(ucnv_open)(encoding.c_str(), &error) : nullptr,
      SLUICE_LAZY(ucnv_close));
  if (converter == nullptr) return InvalidArgument("no encoding is called %s", Quoted(encoding));
  SLUICE_LAZY(ucnv_setToUCallBack)(converter.get(), NoteFault, &is_faulty, nullptr, nullptr,
                                   &error);
  const FaultPolicy policy(c);
  const UChar32 least = AttrOf<bool>(c, "replace_control_characters") ? U' ' : 0;
  for (int64_t i = 0; i < c.input(0).size(); ++i) {
    const std::string& text = StringsOf(c.input(0))[i];
    SLUICE_LAZY(ucnv_reset)(converter.get());
    for (const char* next = text.data();;) {
      const int64_t offset = next - text.data();
      is_faulty = false;
      error = U_ZERO_ERROR;
      const UChar32 code =
          SLUICE_LAZY(ucnv_getNextUChar)(converter.get(), &next, text.data() + text.size(), &error);
      if (error == U_INDEX_OUTOFBOUNDS_ERROR) break;
      const bool is_character = !is_faulty && code >= least;
      const bool is_fault = takes_controls_for_faults ? !is_character : is_faulty;
      if (U_FAILURE(error) != 0 || (is_fault && policy.refuses())) {
        return InvalidArgument("string %d has no valid character of %s at byte %d", i,
                               Quoted(encoding), offset);
      }
      if (const auto kept = is_character ? code : policy.replacement()) take(i, *kept, offset);
    }
  }
  return absl::OkStatus();
}

class UnicodeWriter {
 public:
  explicit UnicodeWriter(const KernelContext& c) {
    const auto encoding = AttrOf<std::string>(c, "output_encoding");
    if (encoding != "UTF-8") unit_bytes_ = encoding == "UTF-16-BE" ? 2 : 4;
  }

  void Append(UChar32 code, std::string& text) const {
    if (!IsScalarValue(code)) code = U'\uFFFD';
    if (unit_bytes_ == 1) {
      std::array<uint8_t, 4> bytes{};
      text.append(bytes.begin(), bytes.begin() + u8_uctomb(bytes.data(), code, bytes.size()));
    } else if (unit_bytes_ == 2 && !U_IS_BMP(code)) {
      AppendUnit(U16_LEAD(code), text);
      AppendUnit(U16_TRAIL(code), text);
    } else {
      AppendUnit(code, text);
    }
  }

 private:
  void AppendUnit(UChar32 unit, std::string& text) const {
    for (int byte = unit_bytes_ - 1; byte >= 0; --byte)
      text += static_cast<char>(unit >> (8 * byte));
  }

  int unit_bytes_ = 1;
};

absl::Status DecodeUnicode(KernelContext& c) {
  Places rows;
  Places codes;
  Places offsets;
  SLUICE_RETURN_IF_ERROR(DecodeEach(c, /*takes_controls_for_faults=*/false,
                                    [&](int64_t row, UChar32 code, int64_t offset) {
                                      rows.push_back(row);
                                      codes.push_back(code);
                                      offsets.push_back(offset);
                                    }));
  SLUICE_ASSIGN_OR_RETURN(const RowSplits splits,
                          RowSplits::FromRowOfEachItem(rows, c.input(0).size()));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, splits.ToTensor(OutputType(c, 0))));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, IntegerVector(DType::kInt32, codes)));
  if (c.num_outputs() == 2) return absl::OkStatus();
  return SetOutput(c, 2, IntegerVector(DType::kInt64, offsets));
}

absl::Status TranscodeUnicode(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  auto* const texts = MutableElements<std::string>(*output);
  const UnicodeWriter writer(c);
  return DecodeEach(
      c, /*takes_controls_for_faults=*/true,
      [&](int64_t row, UChar32 code, int64_t /*offset*/) { writer.Append(code, texts[row]); });
}

absl::Status EncodeUnicode(KernelContext& c) {
  const absl::Span<const int32_t> codes = c.input(0).values<int32_t>();
  SLUICE_ASSIGN_OR_RETURN(const RowSplits splits, RowSplits::FromInput(c, 1, std::ssize(codes)));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const FaultPolicy policy(c);
  const UnicodeWriter writer(c);
  for (int64_t row = 0; row < splits.rows(); ++row) {
    for (const int32_t code : codes.subspan(splits.start(row), splits.length(row))) {
      const bool is_character = U_IS_UNICODE_CHAR(code);
      if (!is_character && policy.refuses()) {
        return InvalidArgument("row %d has %d, which is no character", row, code);
      }
      // As in TensorFlow, a noncharacter such as U+FFFF may be replaced, but is never dropped.
      const UChar32 kept = is_character ? code : policy.replacement().value_or(code);
      if (kept != code || IsScalarValue(code))
        writer.Append(kept, MutableElements<std::string>(*output)[row]);
    }
  }
  return absl::OkStatus();
}

absl::Status FindScripts(KernelContext& c) {
  SLUICE_RETURN_IF_ERROR(LoadIcu());
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  auto* script = MutableElements<int32_t>(*output);
  for (const int32_t code : c.input(0).values<int32_t>()) {
    UErrorCode error = U_ZERO_ERROR;
    *script++ = SLUICE_LAZY(uscript_getScript)(code, &error);  // -1 for what is no code point.
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterUnicodeKernels(KernelRegistry& kernels) {
  kernels.Add("UnicodeDecode", DecodeUnicode);
  kernels.Add("UnicodeDecodeWithOffsets", DecodeUnicode);
  kernels.Add("UnicodeTranscode", TranscodeUnicode);
  kernels.Add("UnicodeEncode", EncodeUnicode);
  kernels.Add("UnicodeScript", FindScripts);
}

}  // namespace sluice::internal
