// JSON lines, in and out.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::word2vec {

// A member is a string, or an array of strings and numbers, or null. A zero byte becomes a space.
struct JsonField {
  std::string text = {};
  std::vector<std::string> items = {};
};

// `name` is that of a member of the object on the line, or a path to one such as "post.body".
absl::StatusOr<JsonField> ReadJsonField(absl::string_view line, const std::string& name);

// With its quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string JsonString(const std::string& text);

}  // namespace sluice::word2vec
