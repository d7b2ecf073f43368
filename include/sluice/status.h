// Making and passing on errors. Every failure in Sluice is an absl::Status.
#pragma once

#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_format.h>
#include <absl/strings/string_view.h>

namespace sluice {

// The input is wrong, whatever state the program is in.
template <typename... Args>
absl::Status InvalidArgument(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::InvalidArgumentError(absl::StrFormat(format, args...));
}

// The input names something that does not exist.
template <typename... Args>
absl::Status NotFound(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::NotFoundError(absl::StrFormat(format, args...));
}

// The input would be right after some other step, such as initialising a variable.
template <typename... Args>
absl::Status FailedPrecondition(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::FailedPreconditionError(absl::StrFormat(format, args...));
}

// The input is valid, but asks for something that Sluice does not do.
template <typename... Args>
absl::Status Unimplemented(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::UnimplementedError(absl::StrFormat(format, args...));
}

// Puts "<context>: " before an error's message. An empty context changes nothing.
absl::Status WithContext(absl::string_view context, const absl::Status& status);

template <typename T>
absl::StatusOr<T> WithContext(absl::string_view context, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return WithContext(context, result.status());
}

namespace internal {

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the caller copies it at once.
inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace internal
}  // namespace sluice

// Returns the error, if any, of a Status or StatusOr.
#define SLUICE_RETURN_IF_ERROR(...)                                                    \
  do {                                                                                 \
    if (const auto& sluice_result = (__VA_ARGS__); !sluice_result.ok()) [[unlikely]] { \
      return ::sluice::internal::StatusOf(sluice_result);                              \
    }                                                                                  \
  } while (false)

// Declares or assigns `target` from a StatusOr, or returns its error.
#define SLUICE_ASSIGN_OR_RETURN(target, ...) \
  SLUICE_INTERNAL_ASSIGN(SLUICE_INTERNAL_JOIN(sluice_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define SLUICE_INTERNAL_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                      \
  if (!result.ok()) [[unlikely]] {                  \
    return result.status();                         \
  }                                                 \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define SLUICE_INTERNAL_JOIN(a, b) SLUICE_INTERNAL_JOIN_EXPANDED(a, b)
#define SLUICE_INTERNAL_JOIN_EXPANDED(a, b) a##b
