// Telling text that white space parts into words from data that would only seem to train.
#pragma once

#include <string>

#include <absl/status/status.h>
#include <absl/strings/string_view.h>

namespace sluice::word2vec {

// Judges a file by its name and its start. Refuses JSON, a table such as CSV, and a script that is
// written without spaces.
absl::Status CheckIsPlainText(const std::string& name, absl::string_view start);

}  // namespace sluice::word2vec
