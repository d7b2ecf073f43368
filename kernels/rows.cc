#include "kernels/rows.h"

#include <bit>
#include <map>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/combine.h"

namespace sluice::internal {
namespace {

// Calls `copy(first, count)` for each stretch of places that rise by one and are not negative.
void ForEachStretch(absl::Span<const int64_t> places,
                    absl::FunctionRef<void(int64_t, int64_t)> copy) {
  for (int64_t first = 0, end = 0; first < std::ssize(places); first = end) {
    ++end;
    if (places[first] < 0) continue;
    while (end < std::ssize(places) && places[end] == places[end - 1] + 1) ++end;
    copy(first, end - first);
  }
}

Places CodesOfStrings(absl::Span<const std::string> strings) {
  std::map<absl::string_view, int64_t> code_of;
  for (const std::string& text : strings) code_of[text];
  for (int64_t next = 0; auto& [text, code] : code_of) code = next++;
  Places codes(strings.size());
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = code_of[strings[i]];
  return codes;
}

}  // namespace

Places ToPlaces(const Tensor& integers) {
  const Integers values(integers);
  return {values.begin(), values.end()};
}

Places PlacesBetween(int64_t first, int64_t end) {
  Places places(end - first);
  std::iota(places.begin(), places.end(), first);
  return places;
}

absl::StatusOr<Tensor> TakeRows(const Tensor& x, absl::Span<const int64_t> sources) {
  Dims dims = x.shape().dims();
  dims.front() = std::ssize(sources);
  SLUICE_ASSIGN_OR_RETURN(Tensor taken, Tensor::Zeros(x.dtype(), Shape(dims)));
  const int64_t width = x.shape().num_elements(1, x.rank());
  const CopyLoop copy = CopyLoopFor(x.dtype());
  const ConstElementPointer from = Elements(x);
  const ElementPointer to = MutableElements(taken);
  ForEachStretch(sources, [&](int64_t first, int64_t count) {
    copy(from + (sources[first] * width), 1, to + (first * width), 1, count * width);
  });
  return taken;
}

void PutRows(const Tensor& x, absl::Span<const int64_t> targets, Tensor& to) {
  const int64_t width = x.shape().num_elements(1, x.rank());
  const CopyLoop copy = CopyLoopFor(x.dtype());
  const ConstElementPointer from = Elements(x);
  const ElementPointer rows = MutableElements(to);
  ForEachStretch(targets, [&](int64_t first, int64_t count) {
    copy(from + (first * width), 1, rows + (targets[first] * width), 1, count * width);
  });
}

absl::StatusOr<Tensor> WithAxesSwapped(const KernelContext& c, const Tensor& x, int a, int b) {
  if (a == b) return x;
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[a], order[b]);
  return Transposed(c, x, order);
}

absl::StatusOr<Tensor> JoinedAs(DType dtype, const Shape& shape, absl::Span<const Tensor> parts) {
  SLUICE_ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(dtype, shape));
  const CopyLoop copy = CopyLoopFor(dtype);
  const ElementPointer to = MutableElements(whole);
  int64_t done = 0;
  for (const Tensor& part : parts) {
    copy(part.data(), 1, to + done, 1, part.size());
    done += part.size();
  }
  return whole;
}

absl::StatusOr<Tensor> Joined(DType dtype, absl::Span<const Tensor> parts) {
  int64_t size = 0;
  for (const Tensor& part : parts) size += part.size();
  return JoinedAs(dtype, {size}, parts);
}

// NOLINTNEXTLINE(misc-no-recursion): once, for narrow floats.
absl::StatusOr<Tensor> FoldByGroup(GroupFold fold, const Tensor& x,
                                   absl::Span<const int64_t> groups, const Shape& shape) {
  if (IsNarrowFloat(x.dtype())) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor wide, x.Cast(DType::kFloat));
    SLUICE_ASSIGN_OR_RETURN(const Tensor folded, FoldByGroup(fold, wide, groups, shape));
    return folded.Cast(x.dtype());
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor folded, Tensor::Zeros(x.dtype(), shape));
  const ConstElementPointer from = Elements(x);
  const ElementPointer to = MutableElements(folded);
  const auto fold_in = [&](const char* binary_op) {
    const BinaryLoop loop = UpdatingLoop(binary_op, x.dtype());
    for (int64_t i = 0, step = x.size() == 1 ? 0 : 1; i < std::ssize(groups); ++i) {
      if (groups[i] >= 0) loop.run(to + groups[i], 1, from + (i * step), 1, to + groups[i], 1);
    }
  };
  if (fold == GroupFold::kMaximum) fold_in(nullptr);  // It starts from an element of its own.
  fold_in(fold == GroupFold::kMaximum ? "Maximum" : "Add");
  return folded;
}

absl::StatusOr<Places> CodesOf(const Tensor& x) {
  if (x.dtype() == DType::kString) return CodesOfStrings(x.values<std::string>());
  if (!IsFloating(x.dtype())) return ToPlaces(x);
  SLUICE_ASSIGN_OR_RETURN(const Tensor wide, x.Cast(DType::kDouble));
  Places codes(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    codes[i] = std::bit_cast<int64_t>(Elements<double>(wide)[i] + 0.0);  // The sum is never -0.
  }
  return codes;
}

}  // namespace sluice::internal
