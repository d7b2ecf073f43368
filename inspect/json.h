// JSON, for the few files that read or write it: the library is slow to compile.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace sluice::internal {

using Json = nlohmann::json;

// Bytes of a name that are not UTF-8 become U+FFFD. A negative `indent` gives one line.
inline std::string JsonText(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace sluice::internal
