#include "sluice/attrs.h"

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/types/span.h>

#include "core/words.h"

namespace sluice {
namespace {

std::string Describe(int64_t value) { return absl::StrCat(value); }
std::string Describe(float value) { return absl::StrFormat("%#g", value); }
std::string Describe(bool value) { return value ? "true" : "false"; }
std::string Describe(const std::string& value) { return internal::Quoted(value); }
std::string Describe(DType value) { return DTypeName(value); }
std::string Describe(const PartialShape& value) { return value.ToString(); }
std::string Describe(const Tensor& value) { return value.ToString(/*max_elements=*/10); }
std::string Describe(const internal::FunctionAttr& value) { return internal::Quoted(value.name); }
std::string Describe(const internal::OpaqueAttr& value) { return "<" + value.problem + ">"; }

template <typename T>
std::string Describe(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) absl::StrAppend(&text, text.empty() ? "" : ", ", Describe(value));
  return "[" + text + "]";
}

auto LowerBound(auto& entries, absl::string_view name) {
  return std::ranges::partition_point(entries,
                                      [&](const Attrs::Entry& e) { return e.first < name; });
}

void Put(std::vector<Attrs::Entry>& entries, absl::string_view name, AttrValue value) {
  const auto place = LowerBound(entries, name);
  if (place != entries.end() && place->first == name) {
    place->second = std::move(value);
  } else {
    entries.emplace(place, name, std::move(value));
  }
}

}  // namespace

std::string AttrValue::ToString() const {
  return std::visit([](const auto& value) { return Describe(value); }, value_);
}

Attrs::Attrs(std::initializer_list<Entry> entries)
    : entries_(std::make_shared<std::vector<Entry>>()) {
  entries_->reserve(entries.size());
  for (const auto& [name, value] : entries) Put(*entries_, name, value);
}

void Attrs::Set(absl::string_view name, AttrValue value) {
  // `name` may be a view of one of these. Taking a share of them also orders this call after the
  // reads of those who have given theirs up.
  const std::shared_ptr<const std::vector<Entry>> before = entries_;
  if (before.use_count() != 2) entries_ = std::make_shared<std::vector<Entry>>(entries());
  Put(*entries_, name, std::move(value));
}

const AttrValue* Attrs::Find(absl::string_view name) const {
  if (entries_ == nullptr) return nullptr;
  // A few are sooner searched in turn, since most names differ in their length or first letter.
  constexpr size_t kFew = 8;
  absl::Span<const Entry> candidates = *entries_;
  if (candidates.size() > kFew) {
    candidates = candidates.subspan(LowerBound(candidates, name) - candidates.begin(), 1);
  }
  for (const auto& [key, value] : candidates) {
    if (std::ranges::equal(key, name, [](char a, char b) { return a == b; })) return &value;
  }
  return nullptr;
}

const std::vector<Attrs::Entry>& Attrs::entries() const {
  static const auto& none = *new std::vector<Entry>;
  return entries_ != nullptr ? *entries_ : none;
}

}  // namespace sluice
