#include "core/words.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace sluice::internal {

std::string CountOf(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ListOf(absl::Span<const std::string> items, absl::string_view conjunction,
                   size_t limit) {
  if (items.size() <= 1) return absl::StrJoin(items, "");
  const bool is_cut = items.size() > limit;
  const size_t leading = is_cut ? limit : items.size() - 1;
  return absl::StrCat(absl::StrJoin(items.first(leading), ", "), " ", conjunction, " ",
                      is_cut ? absl::StrCat(items.size() - limit, " more") : items.back());
}

std::string Quoted(absl::string_view name) {
  return absl::StrCat("'", absl::Utf8SafeCHexEscape(name), "'");
}

}  // namespace sluice::internal
