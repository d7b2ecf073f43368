// Writing results, and those that a job has worked for so that one mishap does not cost them all.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

namespace sluice::cli {

// These pass on the error of a report that could not be made.
absl::Status Print(std::ostream& out, const absl::StatusOr<std::string>& report);
absl::Status WriteReport(const std::filesystem::path& path,
                         const absl::StatusOr<std::string>& report);

using WriteTo = absl::FunctionRef<absl::Status(const std::filesystem::path&)>;

// If `path` cannot be written, as when its disk is full, it tries a new folder among the temporary
// files. That is still an error, which says where the result is.
absl::Status WriteOrRescue(const std::filesystem::path& path, WriteTo write);

// `first` with the message of `second` on a line after it, or whichever is an error.
absl::Status BothErrors(const absl::Status& first, const absl::Status& second);

// `error` with another sentence.
absl::Status WithNote(const absl::Status& error, absl::string_view note);

}  // namespace sluice::cli
