#include "sluice/lists.h"

#include <cmath>
#include <numeric>
#include <utility>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/guard.h"
#include "core/tensor/element_types.h"
#include "core/words.h"
#include "sluice/file.h"

namespace sluice {
namespace internal {
namespace {

using Json = nlohmann::json;
using Items = std::vector<const Json*>;

// Lists within lists, taken apart a level at a time.
struct Nesting {
  std::vector<std::vector<int64_t>> lengths;  // Of each list of each level, the outermost first.
  Items items;                                // What the innermost lists hold.
};

// Where all lists are empty, nothing shows how deep they go, so they go `least_depth` deep.
absl::StatusOr<Nesting> NestingOf(const Json& root, size_t least_depth) {
  Nesting nesting = {.lengths = {}, .items = {&root}};
  while (std::ranges::any_of(nesting.items, &Json::is_array) ||
         (nesting.items.empty() && nesting.lengths.size() < least_depth)) {
    if (nesting.lengths.size() == kMaxRank) {
      return InvalidArgument("its lists go more than %d deep", kMaxRank);
    }
    std::vector<int64_t>& lengths = nesting.lengths.emplace_back();
    for (const Json* list : std::exchange(nesting.items, {})) {
      if (!list->is_array()) return InvalidArgument("it has lists and values side by side");
      lengths.push_back(std::ssize(*list));
      for (const Json& item : *list) nesting.items.push_back(&item);
    }
  }
  return nesting;
}

template <typename T>
bool IsA(const Json& item) {
  if constexpr (std::is_same_v<T, std::string>) {
    return item.is_string();
  } else if constexpr (std::is_same_v<T, bool>) {
    return item.is_boolean();
  } else if constexpr (std::is_integral_v<T>) {
    if (item.is_number_unsigned()) return std::in_range<T>(item.get<uint64_t>());
    return item.is_number_integer() && std::in_range<T>(item.get<int64_t>());
  } else {
    return item.is_number();
  }
}

// JSON has no infinity, so one can only come from a number that is too large.
absl::StatusOr<Tensor> Narrowed(const Tensor& doubles, DType dtype) {
  SLUICE_ASSIGN_OR_RETURN(Tensor narrow, doubles.Cast(dtype));
  SLUICE_ASSIGN_OR_RETURN(const Tensor back, narrow.Cast(DType::kDouble));
  const absl::Span<const double> values = back.values<double>();
  const auto* const odd = std::ranges::find_if(values, [](double x) { return std::isinf(x); });
  if (odd == values.end()) return narrow;
  return InvalidArgument("it has %g, which is too large for %s",
                         doubles.values<double>()[odd - values.begin()], dtype);
}

absl::StatusOr<Tensor> TensorOf(const Items& items, DType dtype, const Shape& shape) {
  const DType as_read = IsFloating(dtype) ? DType::kDouble : dtype;
  absl::StatusOr<Tensor> tensor = Unimplemented("JSON cannot hold a tensor of %s", dtype);
  VisitDType(as_read, kIntegerTypes + Types<double, bool, std::string>(), [&]<typename T>() {
    if (const auto odd = std::ranges::find_if_not(items, [](const Json* x) { return IsA<T>(*x); });
        odd != items.end()) {
      tensor = InvalidArgument("it has %s, which is no %s",
                               (*odd)->is_object() ? "an object" : Quoted((*odd)->dump()), dtype);
      return;
    }
    tensor = Tensor::Allocate(as_read, shape);
    if (!tensor.ok()) return;
    std::ranges::transform(items, tensor->mutable_values<T>().begin(),
                           [](const Json* item) { return item->get<T>(); });
  });
  return tensor.ok() && as_read != dtype ? Narrowed(*tensor, dtype) : tensor;
}

// The values, and the row splits of each ragged level. A dense tensor has none.
absl::StatusOr<std::vector<Tensor>> RaggedFrom(const Json& root,
                                               absl::Span<const TensorSpec> parts) {
  const PartialShape& declared = parts[0].shape;
  const size_t num_splits = parts.size() - 1;
  const size_t depth = num_splits + std::max(declared.rank(), num_splits > 0 ? 1 : 0);
  SLUICE_ASSIGN_OR_RETURN(const Nesting nesting, NestingOf(root, depth));
  if (nesting.lengths.size() < depth || (declared.has_rank() && nesting.lengths.size() > depth)) {
    return InvalidArgument("its lists go %d deep, but must go %d deep", nesting.lengths.size(),
                           depth);
  }
  Dims dims;
  for (size_t level = num_splits; level < nesting.lengths.size(); ++level) {
    const std::vector<int64_t>& lengths = nesting.lengths[level];
    if (dims.empty()) {
      dims.push_back(std::reduce(lengths.begin(), lengths.end()));
    } else if (lengths.empty()) {
      dims.push_back(std::max<Dim>(declared.dim(static_cast<int>(dims.size())), 0));
    } else if (const auto [least, most] = std::ranges::minmax(lengths); least != most) {
      return InvalidArgument("it has lists of %d and of %d along axis %d, which is not ragged",
                             least, most, level);
    } else {
      dims.push_back(most);
    }
  }
  std::vector<Tensor> tensors(parts.size());
  SLUICE_ASSIGN_OR_RETURN(tensors[0], TensorOf(nesting.items, parts[0].dtype, Shape(dims)));
  for (size_t level = 1; level <= num_splits; ++level) {
    std::vector<int64_t> splits = {0};
    for (const int64_t length : nesting.lengths[level]) splits.push_back(splits.back() + length);
    SLUICE_ASSIGN_OR_RETURN(tensors[level],
                            Tensor::Vector<int64_t>(splits).Cast(parts[level].dtype));
  }
  return tensors;
}

absl::StatusOr<std::vector<Tensor>> SparseFrom(const Json& root,
                                               absl::Span<const TensorSpec> parts) {
  const Dim declared = parts[0].shape.dim(1);
  SLUICE_ASSIGN_OR_RETURN(const Nesting nesting, NestingOf(root, std::max<Dim>(declared, 0)));
  const int64_t rank = std::ssize(nesting.lengths);
  if (!Compatible(declared, rank)) {
    return InvalidArgument("its lists go %d deep, but must go %d deep", rank, declared);
  }
  std::vector<Dims> points(1);  // Of the lists of one level, and at last of the items.
  Dims shape;
  for (const std::vector<int64_t>& lengths : nesting.lengths) {
    shape.push_back(lengths.empty() ? 0 : std::ranges::max(lengths));
    for (auto length = lengths.begin(); const Dims& list : std::exchange(points, {})) {
      for (int64_t i = 0; i < *length; ++i) points.emplace_back(list).push_back(i);
      ++length;
    }
  }
  Items present;
  std::vector<int64_t> indices;
  for (size_t i = 0; i < points.size(); ++i) {
    if (nesting.items[i]->is_null()) continue;
    present.push_back(nesting.items[i]);
    indices.insert(indices.end(), points[i].begin(), points[i].end());
  }
  const int64_t count = std::ssize(present);
  SLUICE_ASSIGN_OR_RETURN(Tensor values, TensorOf(present, parts[1].dtype, {count}));
  return std::vector{Tensor::Of<int64_t>({count, rank}, indices), std::move(values),
                     Tensor::Vector<int64_t>(shape)};
}

bool AreSparse(absl::Span<const TensorSpec> parts) {
  return parts.size() == 3 && parts[0].dtype == DType::kInt64 && parts[2].dtype == DType::kInt64 &&
         parts[0].shape.rank() == 2 && parts[2].shape == PartialShape{parts[0].shape.dim(1)};
}

absl::StatusOr<std::vector<Tensor>> ParseLists(std::string bytes,
                                               absl::Span<const TensorSpec> parts) {
  if (parts.empty()) return InvalidArgument("there is no tensor to read it for");
  SLUICE_ASSIGN_OR_RETURN(const std::string text, DecodeText(std::move(bytes)));
  Json root;
  try {
    root = Json::parse(text);
  } catch (const Json::exception& error) {
    return InvalidArgument("it is not JSON: %s", error.what());
  }
  if (AreSparse(parts) && parts[1].dtype == DType::kInt64 && parts[0].shape.dim(1) == kUnknownDim) {
    return InvalidArgument(
        "the parts from %s on could be those of a ragged tensor or of a sparse one. Feed each.",
        Quoted(parts[0].name));
  }
  if (AreSparse(parts)) return SparseFrom(root, parts);
  for (const TensorSpec& splits : parts.subspan(1)) {
    const bool are_indices = splits.dtype == DType::kInt32 || splits.dtype == DType::kInt64;
    if (are_indices && Merge(splits.shape, PartialShape{kUnknownDim})) continue;
    return InvalidArgument("%s is %s%s, so it is no part of a ragged or a sparse tensor. Feed it.",
                           Quoted(splits.name), splits.dtype, splits.shape);
  }
  return RaggedFrom(root, parts);
}

}  // namespace
}  // namespace internal

std::vector<std::string> PartsOfInput(const Signature& signature, const std::string& key) {
  if (signature.inputs.contains(key + ".indices")) {
    return {key + ".indices", key + ".values", key + ".dense_shape"};
  }
  const bool is_recorded = signature.inputs.contains(key + ".0");
  std::vector<std::string> keys = {is_recorded ? key + ".0" : key};
  while (true) {
    std::string next = absl::StrCat(key, is_recorded ? "." : "_", keys.size());
    if (!signature.inputs.contains(next)) return keys;
    keys.push_back(std::move(next));
  }
}

absl::StatusOr<std::vector<Tensor>> LoadLists(const std::filesystem::path& path,
                                              absl::Span<const TensorSpec> parts) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::vector<Tensor>> {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
    return WithContext(path.string(), internal::ParseLists(std::move(bytes), parts));
  });
}

}  // namespace sluice
