// Attrs: the settings of a node that are fixed when the graph is built.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <absl/strings/string_view.h>

#include "sluice/dtype.h"
#include "sluice/shape.h"
#include "sluice/tensor.h"

namespace sluice {
namespace internal {

// A value that stays as its file had it: a large tensor that repeats a value, or one that Sluice
// cannot use. The latter is an error only when a run needs its node.
struct OpaqueAttr {
  std::string serialized;
  std::string problem;
};

// Names a function of the graph's library, with the values of that function's own attrs.
struct FunctionAttr {
  std::string name;
  std::string serialized_attrs = {};
};

using AttrVariant =
    std::variant<int64_t, float, bool, std::string, DType, PartialShape, Tensor,
                 std::vector<int64_t>, std::vector<float>, std::vector<bool>,
                 std::vector<std::string>, std::vector<DType>, std::vector<PartialShape>,
                 FunctionAttr, std::vector<FunctionAttr>, OpaqueAttr>;

}  // namespace internal

// One of: int64_t, float, bool, std::string, DType, PartialShape, Tensor, or a std::vector of one
// of those but Tensor.
class AttrValue {
 public:
  // NOLINTBEGIN(*-explicit-constructor): attrs are written as {{"axis", 1}, {"padding", "SAME"}}.
  template <std::convertible_to<internal::AttrVariant> T>
  AttrValue(T value) : value_(std::move(value)) {}
  AttrValue(double value) : value_(static_cast<float>(value)) {}
  AttrValue(absl::string_view value) : value_(std::string(value)) {}
  // NOLINTEND(*-explicit-constructor)

  // Null if the value is of another kind.
  template <typename T>
  const T* get_if() const {
    return std::get_if<T>(&value_);
  }
  const internal::AttrVariant& variant() const { return value_; }

  std::string ToString() const;

 private:
  internal::AttrVariant value_;
};

// Attr values by name, in the order of their names. Copies share them until one is changed.
class Attrs {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  Attrs() = default;
  Attrs(std::initializer_list<Entry> entries);

  void Set(absl::string_view name, AttrValue value);
  const AttrValue* Find(absl::string_view name) const;

  // Null if the attr is absent or of another kind.
  template <typename T>
  const T* get_if(absl::string_view name) const {
    const AttrValue* value = Find(name);
    return value == nullptr ? nullptr : value->get_if<T>();
  }

  // Shape functions, gradients and kernels see every attr that their op declares, already checked
  // and with defaults filled in. Any other name gives `otherwise`.
  template <typename T>
  T get(absl::string_view name, T otherwise = T()) const {
    const T* value = get_if<T>(name);
    if (value == nullptr) return otherwise;
    return *value;
  }

  auto begin() const { return entries().begin(); }
  auto end() const { return entries().end(); }

 private:
  const std::vector<Entry>& entries() const;

  std::shared_ptr<std::vector<Entry>> entries_;  // Null if there are none.
};

}  // namespace sluice
