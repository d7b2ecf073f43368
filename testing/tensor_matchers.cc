// Matchers that say where two tensors differ.
#include <cmath>
#include <ostream>

#include "core/tensor/element_types.h"
#include "core/tensor/print.h"
#include "core/tensor/quantized_types.h"
#include "sluice/testing.h"

namespace sluice::testing {
namespace {

constexpr int64_t kDifferencesShown = 5;
constexpr int64_t kElementsShown = 64;

template <typename T>
bool IsNear(const T& actual, const T& expected, const Tolerance& tolerance) {
  if constexpr (std::is_floating_point_v<internal::Wide<T>>) {
    const auto a = static_cast<double>(static_cast<internal::Wide<T>>(actual));
    const auto e = static_cast<double>(static_cast<internal::Wide<T>>(expected));
    if (!std::isfinite(e)) return a == e || (std::isnan(a) && std::isnan(e));
    return std::abs(a - e) <= tolerance.absolute + (tolerance.relative * std::abs(e));
  } else if constexpr (internal::Complex<T>) {
    return IsNear(actual.real(), expected.real(), tolerance) &&
           IsNear(actual.imag(), expected.imag(), tolerance);
  } else {
    return actual == expected;
  }
}

class TensorMatcher {
 public:
  using is_gtest_matcher = void;

  TensorMatcher(Tensor expected, const Tolerance& tolerance)
      : expected_(std::move(expected)), tolerance_(tolerance) {}

  bool MatchAndExplain(const Tensor& actual, ::testing::MatchResultListener* listener) const {
    if (!expected_.has_value()) {
      *listener << "but the expected tensor has no value: " << expected_.status().message();
      return false;
    }
    if (!actual.has_value()) return false;  // It says why when it is printed.
    if (actual.dtype() != expected_.dtype() || actual.shape() != expected_.shape()) {
      *listener << "which is " << actual.dtype() << actual.shape() << ", not " << expected_.dtype()
                << expected_.shape();
      return false;
    }
    if (actual.dtype() == DType::kResource || actual.dtype() == DType::kVariant) {
      *listener << "which is a handle, and has no elements to compare";
      return false;
    }
    const std::vector<int64_t> wrong = Differences(actual);
    if (wrong.empty()) return true;
    *listener << "in which " << wrong.size() << " of " << actual.size() << " elements differ:";
    for (const int64_t offset : absl::MakeConstSpan(wrong).subspan(0, kDifferencesShown)) {
      *listener << "\n  " << internal::PositionToString(actual.shape(), offset) << " is "
                << internal::ElementToString(actual, offset) << ", not "
                << internal::ElementToString(expected_, offset);
    }
    return false;
  }

  void DescribeTo(std::ostream* out) const { Describe("is ", *out); }
  void DescribeNegationTo(std::ostream* out) const { Describe("is not ", *out); }

 private:
  std::vector<int64_t> Differences(const Tensor& actual) const {
    std::vector<int64_t> offsets;
    internal::VisitDType(internal::StoredAs(actual.dtype()), internal::kDataTypes,
                         [&]<typename T>() {
                           const auto* const given = static_cast<const T*>(actual.data());
                           const auto* const wanted = static_cast<const T*>(expected_.data());
                           for (int64_t i = 0; i < actual.size(); ++i) {
                             if (!IsNear(given[i], wanted[i], tolerance_)) {
                               offsets.push_back(i);
                             }
                           }
                         });
    return offsets;
  }

  void Describe(const char* verb, std::ostream& out) const {
    out << verb;
    if (tolerance_.absolute > 0 || tolerance_.relative > 0) {
      out << "within " << tolerance_.absolute << " + " << tolerance_.relative << " * |x| of ";
    }
    out << expected_.ToString(kElementsShown);
  }

  Tensor expected_;
  Tolerance tolerance_;
};

}  // namespace

::testing::Matcher<const Tensor&> TensorNear(Tensor expected, const Tolerance& tolerance) {
  return TensorMatcher(std::move(expected), tolerance);
}

::testing::Matcher<const Tensor&> TensorEq(Tensor expected) {
  return TensorNear(std::move(expected), {.relative = 0, .absolute = 0});
}

}  // namespace sluice::testing
