// What Sluice's own tests are written with.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sluice/kernel.h"
#include "sluice/op.h"
#include "sluice/ops.h"
#include "sluice/session.h"
#include "sluice/testing.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define ASSERT_OK_AND_ASSIGN(target, ...) \
  SLUICE_TEST_ASSIGN(SLUICE_INTERNAL_JOIN(result_, __LINE__), target, __VA_ARGS__)
#define SLUICE_TEST_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                  \
  ASSERT_TRUE(result.ok()) << result.status();  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// Tests live in this namespace, where the public helpers are at hand.
namespace sluice::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// Matches a Status or a StatusOr of any error code.
MATCHER_P(FailsWith, words, "is an error that says " + ::testing::PrintToString(words)) {
  const absl::Status& status = internal::StatusOf(arg);
  *result_listener << "whose status is " << status;
  return !status.ok() && status.message().find(words) != absl::string_view::npos;
}

inline Tensor Floats(const Shape& shape, absl::Span<const float> values) {
  return Tensor::Of(shape, values);
}
inline Tensor Ints(const Shape& shape, absl::Span<const int32_t> values) {
  return Tensor::Of(shape, values);
}
inline Tensor IntVector(absl::Span<const int32_t> values) { return Tensor::Vector(values); }
inline Tensor Int(int32_t value) { return Tensor::Scalar(value); }

// Match a StatusOr<Tensor>.
inline auto Gives(const Tensor& expected) { return IsOkAndHolds(TensorEq(expected)); }
inline auto GivesNear(const Tensor& expected, const Tolerance& tolerance = {}) {
  return IsOkAndHolds(TensorNear(expected, tolerance));
}

// An empty folder that is removed at the end of the test.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  // Writes a file, and returns its path.
  std::filesystem::path Write(const std::string& name, absl::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace sluice::testing
