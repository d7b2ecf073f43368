// Pieces of messages.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace sluice::internal {

// "1 input", "2 inputs".
std::string CountOf(int64_t count, absl::string_view noun);

// "a, b and c"; past `limit` items, "a, b and 7 more".
std::string ListOf(absl::Span<const std::string> items, absl::string_view conjunction = "and",
                   size_t limit = 12);

// "'name'", with control characters escaped so that a name cannot garble a terminal.
std::string Quoted(absl::string_view name);

// "'a' and 'b'", or "none".
template <typename Map>
std::string ListOfKeys(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.push_back(Quoted(key));
  return keys.empty() ? "none" : ListOf(keys);
}

}  // namespace sluice::internal
