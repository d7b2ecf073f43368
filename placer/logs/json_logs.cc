#include "placer/logs/json_logs.h"

#include <algorithm>
#include <array>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

namespace sluice::internal {
namespace {

// Other strings are time stamps, levels and the like, which would look like output between records.
constexpr std::array kKeysOfOutput = {"data", "evalue", "line",       "log",         "message",
                                      "msg",  "text",   "text/plain", "textpayload", "traceback"};

bool IsOutput(const std::string& key, const std::string& text) {
  if (key == "source") return false;  // The code of a notebook's cell.
  return std::ranges::count(kKeysOfOutput, key) > 0 || absl::StrContains(text, "/job:") ||
         absl::StrContains(text, "Cannot assign a device");
}

}  // namespace

std::optional<std::string> UnwrapJson(absl::string_view text) {
  text = absl::StripSuffix(absl::StripPrefix(absl::StripAsciiWhitespace(text), ","), ",");
  if (text.empty() || !absl::StrContains("{[\"", text.front())) return std::nullopt;

  using Event = nlohmann::json::parse_event_t;
  std::string output;
  std::vector<std::string> keys = {
      ""};  // For each open object or list, the key that applies in it.
  const auto read = [&](int depth, Event event, nlohmann::json& parsed) {
    if (event == Event::object_start || event == Event::array_start) {
      keys.resize(depth + 1);
      keys.push_back(keys.back());
      return true;
    }
    if (event == Event::key) {
      keys[depth] = absl::AsciiStrToLower(parsed.get_ref<const std::string&>());
      return true;
    }
    const auto* const value = parsed.get_ptr<const std::string*>();
    if (value != nullptr && IsOutput(keys[depth], *value)) {
      output += *value;
      if (!value->ends_with('\n')) output += '\n';
    }
    return false;  // No part of the document needs to be kept.
  };
  if (nlohmann::json::parse(text.begin(), text.end(), read, /*allow_exceptions=*/false)
          .is_discarded()) {
    return std::nullopt;
  }
  return output;
}

}  // namespace sluice::internal
