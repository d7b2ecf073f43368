// Writing what a job has worked for, so that one mishap does not cost all of it.
#pragma once

#include <filesystem>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

namespace sluice::internal::cli {

using WriteTo = absl::FunctionRef<absl::Status(const std::filesystem::path&)>;

// If `path` cannot be written, as when its disk is full, it tries a new folder among the temporary
// files. That is still an error, which says where the result is.
absl::Status WriteOrRescue(const std::filesystem::path& path, WriteTo write);

// `first` with the message of `second` on a line after it, or whichever is an error.
absl::Status BothErrors(const absl::Status& first, const absl::Status& second);

// `error` with another sentence.
absl::Status WithNote(const absl::Status& error, absl::string_view note);

}  // namespace sluice::internal::cli
