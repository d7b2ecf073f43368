// Files of lines of fields.
#pragma once

#include <filesystem>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/strings/string_view.h>

namespace sluice::word2vec {

// Split at spaces and tabs. They point into the line.
using Fields = std::vector<absl::string_view>;
struct Line {
  absl::string_view text;
  Fields fields;
};
using LineReader = absl::FunctionRef<absl::Status(const Line&)>;

// Skips blank lines. An error gets the number of its line, and the name of its file.
absl::Status ForEachLine(absl::string_view text, LineReader read);
absl::Status ForEachLineOf(const std::filesystem::path& path, LineReader read);

}  // namespace sluice::word2vec
