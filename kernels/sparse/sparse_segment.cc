// Kernels that gather rows and sum them by segment in one step.
#include <limits>

#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/segments.h"
#include "kernels/sparse/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// A tensor of `count` rows, to whose row targets[i] the row sources[i] of `table` has been added.
absl::StatusOr<Tensor> SumOfPickedRows(const BinaryLoop& add, const Tensor& table,
                                       const Indices& sources, const int64_t* targets, Dim count) {
  const Shape shape(JoinDims({{count}, SubDims(table.shape().dims(), 1)}));
  SLUICE_ASSIGN_OR_RETURN(Tensor sums, Tensor::Zeros(table.dtype(), shape));
  const int64_t width = shape.num_elements(1, shape.rank());
  const ConstElementPointer from = Elements(table);
  const ElementPointer to = MutableElements(sums);
  for (int64_t i = 0; i < sources.size(); ++i) {
    void* const sum = to + (targets[i] * width);
    add.run(sum, 1, from + (sources[i] * width), 1, sum, width);
  }
  return sums;
}

class SparseSegmentKernel final : public Kernel {
 public:
  SparseSegmentKernel(SegmentScale scale, const Attrs& attrs)
      : add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))),
        scaler_(scale, attrs.get<DType>("T")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& data = c.input(0);
    const bool is_counted = c.num_inputs() > 3;
    const Dim limit = is_counted ? c.output_shape(0).dim(0) : std::numeric_limits<Dim>::max();
    SLUICE_ASSIGN_OR_RETURN(const Indices rows, Indices::FromInput(c, 1, data.dim(0)));
    SLUICE_ASSIGN_OR_RETURN(const Indices ids, SortedSegmentIds(c, 2, limit));
    SLUICE_ASSIGN_OR_RETURN(Tensor sums, SumOfPickedRows(add_, data, rows, ids.begin(),
                                                         is_counted ? limit : SegmentCount(ids)));
    return SetOutput(c, 0, scaler_.Scale(c, std::move(sums), ids));
  }

 private:
  BinaryLoop add_;
  SegmentScaler scaler_;
};

// With a second output, it leaves out the rows that no index names, and lists the others.
class SparseSegmentGradKernel final : public Kernel {
 public:
  SparseSegmentGradKernel(SegmentScale scale, const Attrs& attrs)
      : add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))),
        scaler_(scale, attrs.get<DType>("T")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Dim all_rows = ToInteger(c.input(3));
    SLUICE_ASSIGN_OR_RETURN(const Indices rows, Indices::FromInput(c, 1, all_rows));
    SLUICE_ASSIGN_OR_RETURN(const Indices ids, Indices::FromInput(c, 2, c.input(0).dim(0)));
    SLUICE_ASSIGN_OR_RETURN(const Tensor shares, scaler_.Scale(c, c.input(0), ids));
    if (c.num_outputs() == 1) {
      return SetOutput(c, 0, SumOfPickedRows(add_, shares, ids, rows.begin(), all_rows));
    }
    std::vector<int64_t> named(rows.begin(), rows.end());
    std::ranges::sort(named);
    named.erase(std::ranges::unique(named).begin(), named.end());
    std::vector<int64_t> places(rows.size());
    std::ranges::transform(rows, places.begin(), [&](int64_t row) {
      return std::ranges::lower_bound(named, row) - named.begin();
    });
    SLUICE_RETURN_IF_ERROR(SetOutput(c, 1, IntegerVector(OutputType(c, 1), named)));
    return SetOutput(c, 0, SumOfPickedRows(add_, shares, ids, places.data(), std::ssize(named)));
  }

 private:
  BinaryLoop add_;
  SegmentScaler scaler_;
};

}  // namespace

void RegisterSparseSegmentKernels(KernelRegistry& kernels) {
  for (const auto& [suffix, scale] : {std::pair{"Sum", SegmentScale::kNone},
                                      {"Mean", SegmentScale::kCount},
                                      {"SqrtN", SegmentScale::kRootOfCount}}) {
    const std::string op = std::string("SparseSegment") + suffix;
    for (const char* form : {"", "WithNumSegments"}) {
      kernels.Add(op + form, {}, ViaFloat(FactoryOf<SparseSegmentKernel>(scale)));
    }
    for (const char* form : {"Grad", "GradV2"}) {
      kernels.Add(op + form, {}, ViaFloat(FactoryOf<SparseSegmentGradKernel>(scale)));
    }
  }
}

}  // namespace sluice::internal
