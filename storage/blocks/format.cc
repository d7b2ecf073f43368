#include "storage/blocks/format.h"

#include <string>
#include <vector>

#include <absl/strings/match.h>

#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {

absl::StatusOr<BlockFormat> FindBlockFormat(absl::string_view name) {
  std::vector<std::string> names;
  for (const BlockFormat& format : kBlockFormats) {
    if (absl::EqualsIgnoreCase(name, format.name)) return format;
    names.emplace_back(format.name);
  }
  return InvalidArgument("%s is not a block format. Choose from %s.", Quoted(name),
                         ListOf(names, "and", names.size()));
}

namespace codebooks {
namespace {

#include "storage/blocks/grids.inc"

template <size_t kSize>
constexpr Codebook CodebookOf(const std::array<int8_t, kSize>& values, int columns) {
  return {values.data(), static_cast<int>(kSize) / columns, columns};
}

}  // namespace

constinit const Codebook kIq1 = CodebookOf(iq1, 8);
constinit const Codebook kIq2S = CodebookOf(iq2_s, 8);
constinit const Codebook kIq2Xs = CodebookOf(iq2_xs, 8);
constinit const Codebook kIq2Xxs = CodebookOf(iq2_xxs, 8);
constinit const Codebook kIq3S = CodebookOf(iq3_s, 4);
constinit const Codebook kIq3Xxs = CodebookOf(iq3_xxs, 4);
constinit const Codebook kIq4 = CodebookOf(iq4, 1);

}  // namespace codebooks
}  // namespace sluice::internal
