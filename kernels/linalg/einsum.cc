// Sums of products in Einstein's notation. Each operand is seen as a stack of matrices, and the
// stacks are multiplied. A tensor is copied only if the product cannot reach its matrices where
// they lie.
#include "core/geometry/einsum.h"

#include <optional>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/linalg/registration.h"
#include "kernels/math/reducer.h"
#include "kernels/product/multiplier.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

using Term = EinsumLabels::Term;

Term Joined(std::initializer_list<Term> parts) {
  Term whole;
  for (const Term& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

// The axes of a row-major tensor, by label. Those of size 1 are left out, so that broadcasting is
// the same as lacking a label. Axes that share a label are one axis: their diagonal.
class LabelledAxes {
 public:
  LabelledAxes(const Term& term, const Shape& shape) {
    const Dims strides = RowMajorStrides(shape.dims());
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape.dim(axis) == 1) continue;
      if (!Has(term[axis])) {
        labels_.push_back(term[axis]);
        sizes_.push_back(shape.dim(axis));
        strides_.push_back(0);
      }
      strides_[PlaceOf(term[axis])] += strides[axis];
    }
  }

  bool Has(int label) const { return PlaceOf(label) < std::ssize(labels_); }
  // The labels that `other` and `output` have or lack, as asked.
  Term Select(const LabelledAxes& other, bool in_other, const LabelledAxes& output,
              bool in_output) const {
    Term selected = labels_;
    std::erase_if(selected, [&](int label) {
      return other.Has(label) != in_other || output.Has(label) != in_output;
    });
    return selected;
  }

  Dims SizesOf(const Term& labels) const { return Pick(sizes_, labels); }
  Dim CountOf(const Term& labels) const { return Shape(SizesOf(labels)).num_elements(); }
  Layout LayoutOf(const Term& labels) const { return {Pick(strides_, labels)}; }
  // The step from one element to the next, if `labels` together make one evenly spaced axis.
  std::optional<int64_t> StrideOf(const Term& labels) const {
    for (size_t i = 1; i < labels.size(); ++i) {
      const int64_t inner = PlaceOf(labels[i]);
      if (strides_[PlaceOf(labels[i - 1])] != strides_[inner] * sizes_[inner]) return std::nullopt;
    }
    return labels.empty() ? 1 : strides_[PlaceOf(labels.back())];
  }

 private:
  int64_t PlaceOf(int label) const { return std::ranges::find(labels_, label) - labels_.begin(); }
  Dims Pick(const Dims& values, const Term& labels) const {
    Dims picked;
    for (const int label : labels) picked.push_back(values[PlaceOf(label)]);
    return picked;
  }

  Term labels_;
  Dims sizes_;
  Dims strides_;
};

class EinsumKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(const KernelSetup& setup) {
    SLUICE_ASSIGN_OR_RETURN(EinsumEquation equation,
                            EinsumEquation::Parse(setup.attrs.get<std::string>("equation")));
    return std::make_unique<EinsumKernel>(std::move(equation), setup.attrs);
  }

  EinsumKernel(EinsumEquation equation, const Attrs& attrs)
      : equation_(std::move(equation)),
        multiplier_(attrs.get<DType>("T")),
        sum_("Add", attrs.get<DType>("T")) {}

  absl::Status Compute(KernelContext& c) const override {
    const bool is_binary = c.num_inputs() == 2;
    const Tensor& x = c.input(0);
    const Tensor& y = c.input(is_binary ? 1 : 0);
    const Shape& shape = c.output_shape(0);
    if (x.size() == 0 || y.size() == 0) return SetOutput(c, 0, Tensor::Zeros(x.dtype(), shape));

    std::vector<int> ranks = {x.rank(), y.rank()};
    ranks.resize(c.num_inputs());
    SLUICE_ASSIGN_OR_RETURN(const EinsumLabels labels, EinsumLabels::Of(equation_, ranks));
    Operand a = {x, {labels.inputs.front(), x.shape()}};
    Operand b = {y, {labels.inputs.back(), is_binary ? y.shape() : Shape()}};
    const LabelledAxes out(labels.output, shape);
    // The columns are to be what lies side by side in the result.
    if (is_binary && out.StrideOf(b.axes.Select(a.axes, false, out, true)) != 1) std::swap(a, b);
    const Term batch = a.axes.Select(b.axes, true, out, true);
    const Term depth = a.axes.Select(b.axes, true, out, false);
    const Term rows = a.axes.Select(b.axes, false, out, true);
    const Term columns = b.axes.Select(a.axes, false, out, true);
    const Term order = Joined({batch, rows, columns});
    const Dims block = out.SizesOf(order);
    const Term summed = a.axes.Select(b.axes, false, out, false);
    // A label may be repeated in the result, which is then zero off its diagonal.
    const bool fills_result = out.CountOf(order) == shape.num_elements();
    if (!is_binary) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor sums, Gather(c, a, order, summed));
      return SetOutput(c, 0, Spread(c, sums, block, out.LayoutOf(order), shape));
    }

    SLUICE_ASSIGN_OR_RETURN(const Stack left, StackOf(c, a, {batch, rows, depth}, summed));
    SLUICE_ASSIGN_OR_RETURN(const Stack right, StackOf(c, b, {batch, depth, columns},
                                                       b.axes.Select(a.axes, false, out, false)));
    const bool is_in_place = fills_result && out.StrideOf(columns) == 1 && out.StrideOf(rows);
    const MatrixProduct first = {
        .rows = out.CountOf(rows),
        .columns = out.CountOf(columns),
        .depth = a.axes.CountOf(depth),
        .a = left.first,
        .b = right.first,
        .product = nullptr,
        .product_stride = is_in_place ? *out.StrideOf(rows) : out.CountOf(columns)};
    SLUICE_ASSIGN_OR_RETURN(Tensor product,
                            Tensor::Allocate(x.dtype(), is_in_place ? shape : Shape(block)));
    const Layout layout = is_in_place ? out.LayoutOf(order) : BlockOf(block);
    MultiplyEach(c,
                 StridedWalk(out.SizesOf(batch), {left.batch_strides, right.batch_strides,
                                                  SubDims(layout.strides, 0, std::ssize(batch))}),
                 first, product);
    return SetOutput(c, 0,
                     is_in_place ? product : Spread(c, product, block, out.LayoutOf(order), shape));
  }

 private:
  struct Operand {
    Tensor tensor;
    LabelledAxes axes;
  };
  struct Roles {
    Term batch;
    Term rows;
    Term columns;
  };
  struct Stack {
    Tensor holder;
    MatrixView first;
    Dims batch_strides;
  };

  // The operand in the order of `kept`, summed over the labels that it alone has.
  absl::StatusOr<Tensor> Gather(const KernelContext& c, const Operand& x, const Term& kept,
                                const Term& summed) const {
    const Term order = Joined({kept, summed});
    const Shape terms = {x.axes.CountOf(kept), x.axes.CountOf(summed)};
    SLUICE_ASSIGN_OR_RETURN(Tensor laid_out, x.axes.StrideOf(order) == 1
                                                 ? x.tensor.Reshaped(terms)
                                                 : ReadBlock(c, x.axes.SizesOf(order), x.tensor,
                                                             x.axes.LayoutOf(order), terms));
    return sum_.Reduce(c, std::move(laid_out), AxisSet().set(1), {terms.dim(0)});
  }

  // A tensor of `shape` that has `values` where `layout` puts them.
  static absl::StatusOr<Tensor> Spread(const KernelContext& c, const Tensor& values,
                                       const Dims& block, const Layout& layout,
                                       const Shape& shape) {
    if (layout.strides == RowMajorStrides(block)) return values.Reshaped(shape);
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(values.dtype(), shape));
    CopyBlock(c, block, values, BlockOf(block), result, layout);
    return result;
  }

  absl::StatusOr<Stack> StackOf(const KernelContext& c, const Operand& x, const Roles& roles,
                                const Term& summed) const {
    const std::optional<int64_t> down = x.axes.StrideOf(roles.rows);
    const std::optional<int64_t> across = x.axes.StrideOf(roles.columns);
    if (summed.empty() && down && across && (down == 1 || across == 1)) {
      return Stack{x.tensor,
                   {x.tensor.data(), across == 1 ? *down : *across, /*is_transposed=*/across != 1},
                   x.axes.LayoutOf(roles.batch).strides};
    }
    const Term order = Joined({roles.batch, roles.rows, roles.columns});
    SLUICE_ASSIGN_OR_RETURN(const Tensor copy, Gather(c, x, order, summed));
    return Stack{copy,
                 {copy.data(), x.axes.CountOf(roles.columns)},
                 SubDims(RowMajorStrides(x.axes.SizesOf(order)), 0, std::ssize(roles.batch))};
  }

  // `batch` says how far each product's three matrices lie from those of `first`.
  void MultiplyEach(const KernelContext& c, const StridedWalk& batch, const MatrixProduct& first,
                    Tensor& product) const {
    const DType dtype = product.dtype();
    const ElementPointer results = MutableElements(product);
    const auto multiply = [&](const StridedWalk::Offsets& starts, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const auto offset = [&](int array) { return starts[array] + (i * batch.steps()[array]); };
        MatrixProduct p = first;
        p.a.data = ConstElementPointer(first.a.data, dtype) + offset(0);
        p.b.data = ConstElementPointer(first.b.data, dtype) + offset(1);
        p.product = results + offset(2);
        multiplier_.Multiply(c, p);
      }
    };
    c.ParallelFor(batch.size(), Multiplier::CostOf(first.rows, first.columns, first.depth),
                  [&](int64_t begin, int64_t end) { batch.ForEachRun(begin, end, multiply); });
  }

  EinsumEquation equation_;
  Multiplier multiplier_;
  Reducer sum_;
};

}  // namespace

void RegisterEinsumKernels(KernelRegistry& kernels) {
  kernels.Add("Einsum", {}, ViaFloat(EinsumKernel::Create));
}

}  // namespace sluice::internal
