// Kernels that tell where elements stand in an order.
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/math/registration.h"
#include "kernels/rows.h"

namespace sluice::internal {
namespace {

// Every number converts to one of these and keeps its place in the order.
constexpr Types<float, double, int64_t, uint64_t> kKeyTypes;

absl::StatusOr<Tensor> AsKeys(const Tensor& x) {
  if (x.dtype() == DType::kDouble || x.dtype() == DType::kUInt64) return x;
  return x.Cast(IsFloating(x.dtype()) ? DType::kFloat : DType::kInt64);
}

// Sets an output to `places`, which are int64 and at most `greatest`.
absl::Status SetPlaces(KernelContext& c, int index, const Tensor& places, int64_t greatest) {
  const DType dtype = OutputType(c, index);
  bool fits = false;
  VisitDType(dtype, kIntegerTypes,
             [&]<typename T>() { fits = std::in_range<T>(std::max(greatest, 0L)); });
  if (!fits) return InvalidArgument("places go up to %d, which %s cannot hold", greatest, dtype);
  return SetOutput(c, index, places.Cast(dtype));
}

// A NaN beats nothing, and anything beats a NaN.
template <typename Beats, typename T>
int64_t PlaceOfBest(const T* line, int64_t count, int64_t stride) {
  int64_t place = 0;
  T best = line[0];
  for (int64_t i = 1; i < count; ++i) {
    const T key = line[i * stride];
    if (Beats()(key, best) || (std::isnan(best) && !std::isnan(key))) {
      best = key;
      place = i;
    }
  }
  return place;
}

// The same along a contiguous line, where `fold` finds the best value of each stretch, or NaN.
template <typename Beats, typename T>
int64_t PlaceOfBestByFolding(const FoldLoop& fold, const T* line, int64_t count) {
  constexpr int64_t kKeysAtOnce = 512;
  int64_t start = 0;
  T best = line[0];
  for (int64_t first = 0; first < count; first += kKeysAtOnce) {
    T key = {};
    fold.run(line + first, std::min(kKeysAtOnce, count - first), &key);
    if (std::isnan(key)) return PlaceOfBest<Beats>(line, count, 1);
    if (Beats()(key, best)) {
      best = key;
      start = first;
    }
  }
  return std::find(line + start, line + count - 1, best) - line;
}

template <typename Beats>
absl::Status FindBest(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor keys, AsKeys(c.input(0)));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(ToInteger(c.input(1)), keys.rank()));
  SLUICE_ASSIGN_OR_RETURN(Tensor places, Tensor::Allocate(DType::kInt64, c.output_shape(0)));
  const Shape::Split split = keys.shape().SplitAround(axis);
  auto* const out = MutableElements<int64_t>(places);
  VisitDType(keys.dtype(), kKeyTypes, [&]<typename T>() {
    static const auto fold = FindLoop<FoldLoop>(Beats()(1, 0) ? "Maximum" : "Minimum", kDTypeOf<T>);
    const bool folds = split.inner == 1 && split.middle >= 32;
    c.ParallelFor(places.size(), split.middle, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t start = (i / split.inner * split.middle * split.inner) + (i % split.inner);
        const T* const line = Elements<T>(keys) + start;
        out[i] = folds ? PlaceOfBestByFolding<Beats>(fold, line, split.middle)
                       : PlaceOfBest<Beats>(line, split.middle, split.inner);
      }
    });
  });
  return SetPlaces(c, 0, places, split.middle - 1);
}

// Puts the places of the k greatest keys first in `order`. NaN is greatest, and of equal keys the
// earlier comes first.
template <typename T>
void RankGreatest(const T* keys, int64_t k, std::vector<int64_t>& order) {
  const auto precedes = [keys](int64_t a, int64_t b) {
    if (keys[a] > keys[b]) return true;
    if (keys[a] < keys[b]) return false;
    return std::isnan(keys[a]) == std::isnan(keys[b]) ? a < b : std::isnan(keys[a]);
  };
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), precedes);
}

// For each row of `keys`, which must hold still, the places of its k greatest.
absl::StatusOr<Tensor> PlacesOfGreatest(const KernelContext& c, const Tensor& keys, int64_t k) {
  Dims dims = keys.shape().dims();
  const int64_t length = std::exchange(dims.back(), k);
  SLUICE_ASSIGN_OR_RETURN(Tensor places, Tensor::Allocate(DType::kInt64, Shape(dims)));
  auto* const out = MutableElements<int64_t>(places);
  c.ParallelFor(k == 0 ? 0 : places.size() / k, length * 8, [&](int64_t begin, int64_t end) {
    std::vector<int64_t> order(length);
    for (int64_t row = begin; row < end; ++row) {
      VisitDType(keys.dtype(), kKeyTypes,
                 [&]<typename T>() { RankGreatest(Elements<T>(keys) + (row * length), k, order); });
      std::copy_n(order.begin(), k, out + (row * k));
    }
  });
  return places;
}

// The elements of each row of `x` that the same row of `places` names.
absl::StatusOr<Tensor> TakeFromEachRow(const Tensor& x, const Tensor& places) {
  Places sources = ToPlaces(places);
  for (int64_t i = 0; i < places.size(); ++i) sources[i] += i / places.dim(-1) * x.dim(-1);
  SLUICE_ASSIGN_OR_RETURN(const Tensor elements, x.Reshaped({x.size()}));
  SLUICE_ASSIGN_OR_RETURN(const Tensor taken, TakeRows(elements, sources));
  return taken.Reshaped(places.shape());
}

// The result is exact and sorted, whether or not that is asked for.
absl::Status FindTopK(KernelContext& c, int64_t signed_axis, bool wants_greatest) {
  const int last = c.input(0).rank() - 1;
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(signed_axis, last + 1));
  // A copy, since a sort needs keys that hold still, and a variable's may not.
  SLUICE_ASSIGN_OR_RETURN(const Tensor rows, axis == last
                                                 ? c.input(0).Clone()
                                                 : WithAxesSwapped(c, c.input(0), axis, last));
  SLUICE_ASSIGN_OR_RETURN(Tensor keys, AsKeys(rows));
  if (!wants_greatest) {
    SLUICE_ASSIGN_OR_RETURN(keys, keys.Clone());
    for (float& key : keys.mutable_values<float>()) key = -key;  // That op takes no other keys.
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor places, PlacesOfGreatest(c, keys, c.output_shape(0).dim(axis)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, TakeFromEachRow(rows, places));
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, WithAxesSwapped(c, values, axis, last)));
  SLUICE_ASSIGN_OR_RETURN(places, WithAxesSwapped(c, places, axis, last));
  return SetPlaces(c, 1, places, rows.dim(-1) - 1);
}

absl::Status FindNthElement(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor rows, c.input(0).Clone());
  SLUICE_ASSIGN_OR_RETURN(const Tensor keys, AsKeys(rows));
  const int64_t n = ToInteger(c.input(1));
  const int64_t k = AttrOf<bool>(c, "reverse") ? n + 1 : rows.dim(-1) - n;
  SLUICE_ASSIGN_OR_RETURN(const Tensor places, PlacesOfGreatest(c, keys, k));
  SLUICE_ASSIGN_OR_RETURN(const Tensor greatest, TakeFromEachRow(rows, places));
  const Shape& shape = c.output_shape(0);
  return SetOutput(
      c, 0,
      ReadBlock(c, {shape.num_elements()}, greatest, {.strides = {k}, .offset = k - 1}, shape));
}

// A target that is no class, or a row that is not all finite, is never among the best.
class InTopKKernel final : public Kernel {
 public:
  explicit InTopKKernel(const Attrs& attrs) : k_(attrs.get<int64_t>("k")) {}

  absl::Status Compute(KernelContext& c) const override {
    const int64_t k = c.num_inputs() > 2 ? ToInteger(c.input(2)) : k_;
    const int64_t classes = c.input(0).dim(1);
    const Integers targets(c.input(1));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    auto* const is_among = MutableElements<bool>(*output);
    c.ParallelFor(targets.size(), classes, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto row = c.input(0).values<float>().subspan(i * classes, classes);
        const int64_t target = targets[i];
        is_among[i] = target >= 0 && target < classes &&
                      std::ranges::all_of(
                          row, [](float p) { return std::isfinite(p); }) &&
                      std::ranges::count_if(row, [&](float p) { return p > row[target]; }) < k;
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t k_;
};

enum class Side : uint8_t { kLower, kUpper };

// Each row of `sorted` serves an equal share of `values`. Both are keys of one dtype.
absl::Status SearchRows(KernelContext& c, const Tensor& sorted, const Tensor& values, Side side) {
  SLUICE_ASSIGN_OR_RETURN(Tensor places, Tensor::Allocate(DType::kInt64, values.shape()));
  const int64_t length = sorted.dim(1);
  auto* const out = MutableElements<int64_t>(places);
  VisitDType(values.dtype(), kKeyTypes, [&]<typename T>() {
    c.ParallelFor(values.size(), /*cost_per_item=*/32, [&](int64_t begin, int64_t end) {
      const int64_t share = values.size() / std::max<Dim>(sorted.dim(0), 1);
      for (int64_t i = begin; i < end; ++i) {
        const T* row = Elements<T>(sorted) + (i / share * length);
        const T value = Elements<T>(values)[i];
        out[i] = (side == Side::kLower ? std::lower_bound(row, row + length, value)
                                       : std::upper_bound(row, row + length, value)) -
                 row;
      }
    });
  });
  return SetPlaces(c, 0, places, length);
}

template <Side kSide>
absl::Status FindBounds(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor sorted, AsKeys(c.input(0)));
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, AsKeys(c.input(1)));
  return SearchRows(c, sorted, values, kSide);
}

class BucketizeKernel final : public Kernel {
 public:
  explicit BucketizeKernel(const Attrs& attrs) {
    const auto boundaries = attrs.get<std::vector<float>>("boundaries");
    boundaries_ = Tensor::Of<float>({1, std::ssize(boundaries)}, boundaries);
  }

  // As in TensorFlow, integers are compared as float32.
  absl::Status Compute(KernelContext& c) const override {
    const DType dtype = c.input(0).dtype() == DType::kDouble ? DType::kDouble : DType::kFloat;
    SLUICE_ASSIGN_OR_RETURN(const Tensor sorted, boundaries_.Cast(dtype));
    SLUICE_ASSIGN_OR_RETURN(const Tensor values, c.input(0).Cast(dtype));
    return SearchRows(c, sorted, values, Side::kUpper);
  }

 private:
  Tensor boundaries_;
};

// What lies outside the range counts in the first bin or the last.
absl::Status CountInEqualBins(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, c.input(0).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(const Tensor range, c.input(1).Cast(DType::kDouble));
  const double low = Elements<double>(range)[0];
  const double high = Elements<double>(range)[1];
  const auto count = static_cast<double>(c.output_shape(0).dim(0));
  const double width = (high / count) - (low / count);
  if (!(width > 0) || std::isinf(width)) {
    return InvalidArgument("value_range is [%g, %g], but must be finite and rise", low, high);
  }
  Places bins(values.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    const double place = (Elements<double>(values)[i] - low) / width;
    if (std::isnan(place)) return InvalidArgument("value %d is NaN", i);
    bins[i] = static_cast<int64_t>(std::clamp(place, 0.0, count - 1));
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor one, Tensor::Scalar(1).Cast(OutputType(c, 0)));
  return SetOutput(c, 0, FoldByGroup(GroupFold::kSum, one, bins, c.output_shape(0)));
}

absl::Status CompareWithTolerance(KernelContext& c) {
  const DType dtype = c.input(0).dtype();
  SLUICE_ASSIGN_OR_RETURN(Tensor difference, Tensor::Allocate(dtype, c.output_shape(0)));
  Combine(c, FindLoop<BinaryLoop>("Sub", dtype), c.input(0), c.input(1), difference);
  SLUICE_ASSIGN_OR_RETURN(difference, difference.Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const is_near, c.AllocateOutput(0));
  const double tolerance = AttrOf<float>(c, "tolerance");
  std::ranges::transform(difference.values<double>(), MutableElements<bool>(*is_near),
                         [&](double gap) { return std::abs(gap) < tolerance; });
  return absl::OkStatus();
}

}  // namespace

void RegisterOrderKernels(KernelRegistry& kernels) {
  kernels.Add("ArgMax", FindBest<std::greater<>>);
  kernels.Add("ArgMin", FindBest<std::less<>>);
  for (const char* op : {"TopK", "TopKV2"}) {
    kernels.Add(op, [](KernelContext& c) { return FindTopK(c, -1, /*wants_greatest=*/true); });
  }
  kernels.Add("ApproxTopK", [](KernelContext& c) {
    return FindTopK(c, AttrOf<int64_t>(c, "reduction_dimension"), AttrOf<bool>(c, "is_max_k"));
  });
  kernels.Add("NthElement", FindNthElement);
  kernels.Add("HistogramFixedWidth", CountInEqualBins);
  kernels.Add("ApproximateEqual", CompareWithTolerance);
  kernels.Add<InTopKKernel>("InTopK");
  kernels.Add<InTopKKernel>("InTopKV2");
  kernels.Add("LowerBound", FindBounds<Side::kLower>);
  kernels.Add("UpperBound", FindBounds<Side::kUpper>);
  kernels.Add<BucketizeKernel>("Bucketize");
}

}  // namespace sluice::internal
