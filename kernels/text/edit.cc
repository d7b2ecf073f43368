// Kernels that measure or change one string at a time.
#include <unicase.h>

#include <cstdlib>

#include <absl/strings/ascii.h>

#include "core/words.h"
#include "kernels/blocks.h"
#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

bool CountsCharacters(const KernelContext& c) {
  return AttrOf<std::string>(c, "unit") == "UTF8_CHAR";
}
bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

int64_t LengthOf(absl::string_view text, bool in_characters) {
  return in_characters ? std::ranges::count_if(text, StartsCharacter) : std::ssize(text);
}

// The bytes that the first `count` units take, or all of them.
size_t BytesOf(absl::string_view text, int64_t count, bool in_characters) {
  if (!in_characters) return std::min<size_t>(count, text.size());
  size_t end = 0;
  while (end < text.size() && (!StartsCharacter(text[end]) || count-- > 0)) ++end;
  return end;
}

absl::Status MeasureStrings(KernelContext& c) {
  return MapStrings<int32_t>(c, [in_characters = CountsCharacters(c)](const std::string& text) {
    return static_cast<int32_t>(LengthOf(text, in_characters));
  });
}

absl::Status TakeSubstrings(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  std::array<Tensor, 3> inputs;
  for (int i = 0; i < 3; ++i) {
    SLUICE_ASSIGN_OR_RETURN(inputs[i], Broadcast(c, c.input(i), output->shape()));
  }
  const Integers positions(inputs[1]);
  const Integers lengths(inputs[2]);
  const bool in_characters = CountsCharacters(c);
  for (int64_t i = 0; i < output->size(); ++i) {
    absl::string_view text = StringsOf(inputs[0])[i];
    const int64_t size = LengthOf(text, in_characters);
    if (positions[i] < -size || positions[i] > size) {
      return InvalidArgument("position %d is outside %s", positions[i], Quoted(text));
    }
    text.remove_prefix(BytesOf(text, positions[i] + (positions[i] < 0 ? size : 0), in_characters));
    if (lengths[i] >= 0) text = text.substr(0, BytesOf(text, lengths[i], in_characters));
    MutableElements<std::string>(*output)[i] = std::string(text);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> MapUnicode(decltype(u8_tolower)* map, const std::string& text) {
  size_t size = 0;
  const std::unique_ptr<uint8_t, decltype(&std::free)> result(
      map(reinterpret_cast<const uint8_t*>(text.data()), text.size(), nullptr, nullptr, nullptr,
          &size),
      std::free);
  if (result == nullptr) return absl::ResourceExhaustedError("out of memory");
  return std::string(reinterpret_cast<const char*>(result.get()), size);
}

template <bool kToUpper>
absl::Status ChangeCase(KernelContext& c) {
  const bool is_unicode = !AttrOf<std::string>(c, "encoding").empty();
  return MapStrings<std::string>(c, [&](const std::string& text) -> absl::StatusOr<std::string> {
    if (is_unicode) return MapUnicode(kToUpper ? u8_toupper : u8_tolower, text);
    return kToUpper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
  });
}

absl::Status StripStrings(KernelContext& c) {
  return MapStrings<std::string>(
      c, [](const std::string& text) { return std::string(absl::StripAsciiWhitespace(text)); });
}

}  // namespace

void RegisterStringEditKernels(KernelRegistry& kernels) {
  kernels.Add("StringLength", MeasureStrings);
  kernels.Add("Substr", TakeSubstrings);
  kernels.Add("StringLower", ChangeCase<false>);
  kernels.Add("StringUpper", ChangeCase<true>);
  kernels.Add("StringStrip", StripStrings);
}

}  // namespace sluice::internal
